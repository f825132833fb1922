/*
 * Two processes take turns, by passing a byte through pipes.
 *
 *   turns DURATION_MS TURN_US NAME NAME
 *
 * Each takes one of the names, and computes for TURN_US in each turn. With 0 they switch as fast as
 * they can. If a file has that name, the process first copies it to a guest's /proc/simpmu, and so
 * gets rates of its own. At the end each prints its name, its CPU time in ns and its turns.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    STATUS_FAILED = 99,
};

static uint64_t now_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void take_turns(const char *name, int from_fd, int to_fd, uint64_t end_ns, uint64_t turn_ns)
{
    char rates[4096], token;
    const int file_fd = open(name, O_RDONLY);
    const ssize_t length = file_fd < 0 ? 0 : read(file_fd, rates, sizeof(rates));
    const int model_fd = length > 0 ? open("/proc/simpmu", O_WRONLY) : -1;
    uint64_t turns = 0;

    prctl(PR_SET_NAME, basename(name));
    for (uint64_t start_ns; read(from_fd, &token, 1) == 1; turns++) {
        if (model_fd >= 0 && write(model_fd, rates, (size_t)length) != length)
            err(STATUS_FAILED, "/proc/simpmu");
        start_ns = now_ns(CLOCK_MONOTONIC);
        while (turn_ns && now_ns(CLOCK_MONOTONIC) < start_ns + turn_ns)
            continue;
        if (start_ns >= end_ns || write(to_fd, &token, 1) != 1)
            break;
    }
    close(to_fd);
    fprintf(stderr, "%s %ju %ju\n", basename(name), (uintmax_t)now_ns(CLOCK_THREAD_CPUTIME_ID),
            (uintmax_t)turns);
}

int main(int argc, char **argv)
{
    int pipes[2][2];

    if (argc != 5)
        errx(STATUS_FAILED, "usage: turns DURATION_MS TURN_US NAME NAME");
    if (pipe(pipes[0]) || pipe(pipes[1]) || write(pipes[0][1], "", 1) != 1)
        err(STATUS_FAILED, "pipe");
    signal(SIGPIPE, SIG_IGN);

    const uint64_t end_ns = now_ns(CLOCK_MONOTONIC) + strtoull(argv[1], NULL, 10) * 1000000;
    const bool is_child = fork() == 0;

    close(pipes[is_child][1]);
    take_turns(argv[3 + is_child], pipes[is_child][0], pipes[!is_child][1], end_ns,
               strtoull(argv[2], NULL, 10) * 1000);
    wait(NULL);
    return 0;
}
