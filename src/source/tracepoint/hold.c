#include "hold.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HOLD_LIMIT 1024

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

/* The child must not keep a pipe open, or whoever reads percore's output would wait for it. */
static void close_other_files(int kept_fd)
{
    DIR *const folder = opendir("/proc/self/fd");

    if (!folder)
        _exit(EXIT_FAILURE);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const long fd = strtol(entry->d_name, NULL, 10);

        if (entry->d_name[0] != '.' && fd != kept_fd && fd != dirfd(folder) && !is_held(fd))
            close((int)fd);
    }
    closedir(folder);
}

/* The child ends once the pipe tells it that its descriptors are the last. */
static void hand_over(void)
{
    int ends[2];
    char byte;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    if (fork() == 0) {
        close_other_files(ends[0]);
        _exit(chdir("/") != 0 || read(ends[0], &byte, 1) != 0);
    }
    for (size_t i = 0; i < hold_count; i++)
        close(holds[i].fd);
    close(ends[0]);
    close(ends[1]);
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
