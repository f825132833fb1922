/*
 * The kernel reads a group's members one after another. If an SMI, a hypervisor or an emulator
 * pauses the CPU in between, some members have the pause's counts before the sample, and some after
 * it. Their ratios hold only for the gains on both sides together, so those are joined.
 */
#pragma once

#include "percore/source/perf/tap.h"
#include "storm_counts.h"

struct pause {
    const struct perf_tap *tap;
    bool has_lag;   /* The sampler has run ever since the last sample. */
    int64_t lag_ns; /* the clock less the running time, at that sample */

    bool is_open;         /* The last values were read with a pause. */
    uint64_t *joined;     /* as in struct group_gain, up to the clock */
    size_t *places;       /* room for those of the joined members, and then of the rest */
    struct task *longest; /* who had most of the joined time in one piece, or NULL */
    uint64_t longest_ns;
};

void pause_init(struct pause *pause, const struct perf_tap *tap);
void pause_free(const struct pause *pause);

/* Returns for how long the CPU was paused in this sample's read, or 0. It must see every sample. */
uint64_t pause_detect(struct pause *pause, const struct perf_values *sample);

/*
 * Takes the members that count in a pause out of `gain`, and returns all that they have gained
 * since before it. `own_ns` of the gain's time were surely the task's.
 */
struct group_gain pause_join(struct pause *pause, struct group_gain *gain, struct task *task,
                             uint64_t own_ns);

/* Forgets the joined gains, once they have been charged. */
void pause_close(struct pause *pause);
