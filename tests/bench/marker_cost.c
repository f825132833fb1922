/*
 * Prints the CPU time in ns that each of some threads takes for a begin and an end, or for two bare
 * reads of a perf group like that of `-e page-faults,context-switches`.
 *
 *   marker_cost markers|reads THREADS PAIRS
 */
#include <err.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "percore/marker.h"

enum {
    MOST_THREADS = 256,
};

static pthread_barrier_t barrier;
static long pair_count;
static _Atomic uint64_t total_ns;

static uint64_t cpu_time_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static int open_event(uint64_t config, int leader_fd)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
    const int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader_fd, 0);

    if (fd < 0)
        err(1, "cannot count");
    return fd;
}

static void *time_reads(void *unused)
{
    const int fd = open_event(PERF_COUNT_SW_PAGE_FAULTS, -1);
    uint64_t values[5];

    open_event(PERF_COUNT_SW_CONTEXT_SWITCHES, fd);
    pthread_barrier_wait(&barrier);
    const uint64_t start_ns = cpu_time_ns();

    for (long i = 0; i < 2 * pair_count; i++)
        syscall(SYS_read, fd, values, sizeof(values));
    total_ns += cpu_time_ns() - start_ns;
    return unused;
}

static void *time_markers(void *unused)
{
    percore_region_begin("solve");
    percore_region_end("solve");
    pthread_barrier_wait(&barrier);
    const uint64_t start_ns = cpu_time_ns();

    for (long i = 0; i < pair_count; i++) {
        percore_region_begin("solve");
        percore_region_end("solve");
    }
    total_ns += cpu_time_ns() - start_ns;
    return unused;
}

int main(int argc, char **argv)
{
    const long thread_count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    pthread_t threads[MOST_THREADS];

    if (thread_count < 1 || thread_count > MOST_THREADS)
        errx(2, "usage: marker_cost markers|reads THREADS PAIRS");
    pair_count = strtol(argv[3], NULL, 10);
    pthread_barrier_init(&barrier, NULL, (unsigned)thread_count);
    for (long i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, strcmp(argv[1], "reads") ? time_markers : time_reads,
                       NULL);
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    printf("%f\n", (double)total_ns / (double)(pair_count * thread_count));
    return 0;
}
