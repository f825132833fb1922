/*
 * Pairs the entries and exits of one CPU's interrupts, and sums the time of each source. The time
 * of an interrupt that comes within another counts only for itself.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NESTING_LIMIT = 8,
    TIMED_SOURCE_LIMIT = 1024, /* on one CPU */
};

/* How the tracepoints tell a source. */
enum site_kind {
    SITE_HANDLER, /* by the number of its row */
    SITE_SOFTIRQ, /* by its place in /proc/softirqs */
    SITE_VECTOR,  /* on x86, by its own tracepoints */
    SITE_IPI,     /* on Arm, by the address of its row's text */
};

struct site {
    enum site_kind kind;
    uint64_t number;
};

struct duration_sum {
    struct site site;
    uint64_t count, total_ns;
    double weight, weighted_ns; /* the same, with each counted as often as it stands for */
};

/* It starts zeroed. */
struct durations {
    struct open_interrupt {
        struct site site;
        uint64_t entry_ns, nested_ns;
        bool is_spoilt;
    } stack[NESTING_LIMIT];
    size_t depth;
    uint64_t latest_ns;
    struct duration_sum *sums;
    size_t sum_count;
};

void durations_free(struct durations *durations);
void durations_enter(struct durations *durations, struct site site, uint64_t time_ns);

/* `weight` is how many interrupts this one stands for, when only a share of them is timed. */
void durations_exit(struct durations *durations, struct site site, uint64_t time_ns, double weight);

/* Forgets the interrupts that have not ended. Call it where records are missing. */
void durations_break(struct durations *durations);

/* Returns a source's sum, which is zeroed if it has none, and starts it anew. */
struct duration_sum durations_take(struct durations *durations, struct site site);
