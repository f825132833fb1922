/*
 * A tap lets a tracker see one open perf group of a CPU. The tracker may add members of its own to
 * the group, which sample it, and gets the very values from which the sampler made its totals.
 */
#pragma once

#include "percore/source/perf/event.h"
#include "percore/source/tracker.h"

/* How many members a tracker may add to a group. Their values follow those of the others. */
#define TAP_SPARE_MEMBERS 2

struct perf_tap {
    struct perf_location where;
    const int *fds;           /* by member; the leader comes first */
    const uint32_t *readings; /* by member; NO_READING for a helper or a level */
    /* By member: it counts on while the CPU is paused, as hardware and clocks may. */
    const bool *counts_in_pause;
    size_t member_count;
    size_t switch_member; /* the one that counts context switches, or `member_count` */
    bool multiplexed;
    const struct perf_values *held; /* what had last been read at perf_reader_hold */
};

/* These take a reader of perf_source. A tap lasts as long as any plan has its group. */
void perf_reader_list_taps(const struct reader *base, struct arena *arena,
                           struct perf_tap_list *list);

/* Copies the latest values of each group to its tap. It does not allocate. */
void perf_reader_hold(const struct reader *base);
