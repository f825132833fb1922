/*
 * Spins on the clock, and prints the nanoseconds for which it was kept from running.
 *
 *   lost_time MILLISECONDS
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SHORTEST_GAP_NS = 500,   /* A round of the loop takes a tenth of this. */
    LONGEST_GAP_NS = 200000, /* A longer one is another program's turn, or the hypervisor's. */
};

static int64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: lost_time MILLISECONDS\n", stderr);
        return 2;
    }

    int64_t last_ns = now_ns(), lost_ns = 0;
    const int64_t end_ns = last_ns + strtol(argv[1], NULL, 10) * 1000000;

    while (last_ns < end_ns) {
        const int64_t gap_ns = now_ns() - last_ns;

        last_ns += gap_ns;
        lost_ns += gap_ns >= SHORTEST_GAP_NS && gap_ns <= LONGEST_GAP_NS ? gap_ns : 0;
    }
    printf("%" PRId64 "\n", lost_ns);
    return 0;
}
