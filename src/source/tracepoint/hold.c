#include "hold.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    HOLD_LIMIT = 1024,
    FEWEST_FOR_A_CHILD = 5, /* Fewer close too quickly to be worth a process. */
};

static struct {
    uint64_t id;
    int fd;
} holds[HOLD_LIMIT];
static size_t hold_count;

static bool is_held(long fd)
{
    for (size_t i = 0; i < hold_count; i++)
        if (holds[i].fd == fd)
            return true;
    return false;
}

/* Whoever waits for a pipe or a lock of percore's would otherwise wait for the child too. */
static void close_other_files(int kept_fd, int other_kept_fd)
{
    DIR *const folder = opendir("/proc/self/fd");

    if (!folder)
        _exit(EXIT_FAILURE);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const long fd = strtol(entry->d_name, NULL, 10);

        if (entry->d_name[0] != '.' && fd != kept_fd && fd != other_kept_fd &&
            fd != dirfd(folder) && !is_held(fd))
            close((int)fd);
    }
    closedir(folder);
}

static void await_end_of_pipe(int fd)
{
    char byte;

    while (read(fd, &byte, 1) < 0 && errno == EINTR)
        continue;
}

/*
 * percore ends only after the child has let go of everything else. The child ends only after
 * percore has closed its own descriptors, since the last to close an event is the one that waits.
 */
static void hand_over(void)
{
    int to_child[2], to_parent[2];

    if (hold_count < FEWEST_FOR_A_CHILD || pipe2(to_child, O_CLOEXEC) != 0 ||
        pipe2(to_parent, O_CLOEXEC) != 0)
        return;
    if (fork() == 0) {
        if (setsid() < 0 || chdir("/") != 0)
            _exit(EXIT_FAILURE);
        close_other_files(to_child[0], to_parent[1]);
        close(to_parent[1]);
        await_end_of_pipe(to_child[0]);
        _exit(EXIT_SUCCESS);
    }
    close(to_parent[1]);
    await_end_of_pipe(to_parent[0]);
    for (size_t i = 0; i < hold_count; i++)
        close(holds[i].fd);
    close(to_parent[0]);
    close(to_child[0]);
    close(to_child[1]);
}

void tracepoint_hold(uint64_t id)
{
    struct perf_event_attr attr = {.size = sizeof(attr),
                                   .type = PERF_TYPE_TRACEPOINT,
                                   .config = id,
                                   .disabled = 1,
                                   .exclude_kernel = 1};

    for (size_t i = 0; i < hold_count; i++)
        if (holds[i].id == id)
            return;
    if (hold_count == HOLD_LIMIT)
        return;

    const int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (fd < 0)
        return;
    if (!hold_count)
        atexit(hand_over);
    holds[hold_count].id = id;
    holds[hold_count++].fd = fd;
}
