#include "attached.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "percore/base/sysfs.h"

/* Returns the process that a thread belongs to, or 0 if /proc does not tell. */
static pid_t process_of_thread(pid_t thread)
{
    struct arena arena = {0};
    const char *const status = sysfs_text(&arena, "/proc/%d/status", thread);
    const char *const field = sysfs_field(status, "Tgid");
    const pid_t process = field ? (pid_t)strtol(field, NULL, 10) : 0;

    arena_free(&arena);
    return process;
}

/* Opens the stat file, outside any sysroot. It stays with the process even if the PID is reused. */
static int open_main_thread(pid_t pid, struct error *error)
{
    const pid_t process = process_of_thread(pid);
    char path[64];

    if (process && process != pid) {
        error_set(error, STATUS_BAD_INPUT, "%d is a thread of process %d; use -p %d", pid, process,
                  process);
        return -1;
    }
    snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, pid);

    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0 && (errno == ENOENT || errno == ESRCH))
        error_set(error, STATUS_BAD_INPUT, "there is no process %d", pid);
    else if (fd < 0)
        error_set(error, STATUS_UNMEASURABLE, "cannot watch process %d: %s: %m", pid, path);
    return fd;
}

/* A main thread that has ended is a zombie, though the other threads may run on. */
static bool has_ended(int stat_fd)
{
    struct process_stat stat;

    errno = 0;
    if (!process_reread_stat(stat_fd, &stat))
        return errno == ESRCH;
    return (stat.state == 'Z' || stat.state == 'X') && stat.thread_count <= 1;
}

bool attached_add(struct arena *arena, struct attached *attached, pid_t pid, struct error *error)
{
    const int fd = open_main_thread(pid, error);

    if (fd < 0)
        return false;
    *ARENA_PUSH(arena, attached->processes, attached->count) = (struct attached_process){pid, fd};
    return !has_ended(fd) ||
           error_set(error, STATUS_BAD_INPUT, "process %d has already ended", pid);
}

pid_t attached_first_living(const struct attached *attached)
{
    for (size_t i = 0; i < attached->count; i++)
        if (!has_ended(attached->processes[i].stat_fd))
            return attached->processes[i].pid;
    return 0;
}

void attached_close(const struct attached *attached)
{
    for (size_t i = 0; i < attached->count; i++)
        close(attached->processes[i].stat_fd);
}
