/*
 * phases MICROSECONDS FILE...: writes the files to /proc/simpmu in turn, one after each such time,
 * until it is killed. So a guest's counters see a load that has phases.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    STATUS_FAILED = 99,
    MOST_PHASES = 8,
    NS_PER_S = 1000000000,
};

static struct phase {
    char lines[4096];
    size_t bytes;
} phases[MOST_PHASES];

static void read_phase(const char *path, struct phase *phase)
{
    const int fd = open(path, O_RDONLY);
    const ssize_t bytes = fd < 0 ? -1 : read(fd, phase->lines, sizeof(phase->lines));

    if (bytes < 0)
        err(STATUS_FAILED, "%s", path);
    phase->bytes = (size_t)bytes;
    close(fd);
}

int main(int argc, char **argv)
{
    const int count = argc - 2;
    const int fd = open("/proc/simpmu", O_WRONLY);
    struct timespec next;

    if (count < 1 || count > MOST_PHASES || fd < 0)
        errx(STATUS_FAILED, "usage, in a guest: phases MICROSECONDS FILE...");
    for (int i = 0; i < count; i++)
        read_phase(argv[2 + i], &phases[i]);
    clock_gettime(CLOCK_MONOTONIC, &next);
    for (int i = 0; write(fd, phases[i].lines, phases[i].bytes) >= 0; i = (i + 1) % count) {
        const long end_ns = next.tv_nsec + 1000 * strtol(argv[1], NULL, 10);

        next = (struct timespec){next.tv_sec + end_ns / NS_PER_S, end_ns % NS_PER_S};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
    err(STATUS_FAILED, "/proc/simpmu");
}
