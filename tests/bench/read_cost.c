/* Prints the median time of one read of a counter on this CPU, and on another that is asleep. */
#include <err.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    READS = 501,
    PAUSE_US = 1000,
};

static double now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

static double median_read_us(int cpu)
{
    struct perf_event_attr attr = {.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE};
    const int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
    double times_us[READS];
    uint64_t count;

    if (fd < 0)
        err(1, "cannot count on CPU %d", cpu);
    for (size_t i = 0; i < READS; i++) {
        usleep(PAUSE_US);
        times_us[i] = -now_us();
        if (read(fd, &count, sizeof(count)) < 0)
            err(1, "cannot read");
        times_us[i] += now_us();
    }
    close(fd);
    qsort(times_us, READS, sizeof(*times_us), ascending);
    return times_us[READS / 2];
}

int main(void)
{
    cpu_set_t first;

    CPU_ZERO(&first);
    CPU_SET(0, &first);
    if (sched_setaffinity(0, sizeof(first), &first) != 0)
        err(1, "cannot run on CPU 0");
    printf("local %.1f us, ", median_read_us(0));
    printf("remote %.1f us\n", median_read_us(1));
    return 0;
}
