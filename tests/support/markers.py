"""Programs with markers, and the rows of a table by region."""

from .host import LIBRARY, TOP

TIME, CALLS, ELAPSED = "CPU time [s]", "Calls", "Elapsed [s]"
FAULTS = ("-e", "page-faults")
# For a compiler, after the source.
OUR_FLAGS = (f"-I{TOP / 'include'}", LIBRARY.with_suffix(".a"), "-pthread")

# Two threads call "solve" three times each for 50 ms, and then the first calls "my io" with the next group.
LIKWID_PROGRAM = r"""
#include <likwid-marker.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void work(int pages)
{
    volatile char *memory = malloc(1 << 20);
    struct timespec start, now;

    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 1; i <= pages; i++)
        memory[i * 4096] = 1;
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while (now.tv_sec - start.tv_sec + (now.tv_nsec - start.tv_nsec) * 1e-9 < 0.05);
}

static void *solve(void *unused)
{
    LIKWID_MARKER_THREADINIT;
    LIKWID_MARKER_REGISTER("solve");
    for (int i = 0; i < 3; i++) {
        LIKWID_MARKER_START("solve");
        work(200);
        LIKWID_MARKER_STOP("solve");
    }
    return unused;
}

int main(void)
{
    int event_count = 10, calls = 0;
    double events[10] = {0}, seconds = 0;
    pthread_t thread;

    LIKWID_MARKER_INIT;
    pthread_create(&thread, NULL, solve, NULL);
    pthread_join(thread, NULL);
    solve(NULL);
    LIKWID_MARKER_GET("solve", &event_count, events, &seconds, &calls);
    fprintf(stderr, "got %d %.0f %f %d\n", event_count, events[0], seconds, calls);
    LIKWID_MARKER_SWITCH;
    LIKWID_MARKER_START("my io");
    work(0);
    LIKWID_MARKER_STOP("my io");
    LIKWID_MARKER_CLOSE;
}
"""
