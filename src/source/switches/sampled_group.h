/* A CPU's perf group, with the members that sample it at each context switch. */
#pragma once

#include "gains/pause.h"
#include "percore/source/perf/tap.h"
#include "rings.h"

/* The members that are added to a group. */
enum {
    CLOCK,   /* It counts the time for which the group runs. */
    SAMPLER, /* Its count orders the samples and the sampler thread's reads, and shows gaps. */
};

struct sampled_group {
    const struct perf_tap *tap;
    uint32_t serial;
    size_t *places; /* by member */
    int fds[TAP_SPARE_MEMBERS];
    uint64_t sampler_id;
    uint64_t replaced_ns; /* when the sampler was last opened anew */
    uint64_t *last;       /* the values that have been charged, with the added members */
    /* Enabled less running time at the last held values, and at the last sample */
    uint64_t shortfall_ns, sample_shortfall_ns;
    bool takes_turns;
    enum interval interval; /* to which its samples are being charged */
    bool awaits_end, saw_storm;
    struct task *last_sampled;
    uint64_t *gains; /* room for those of one step */
    struct pause pause;

    uint64_t *burst_last; /* the values of the last sample in a storm */
    uint64_t burst_ns, burst_start_ns, burst_left;
    bool is_burst_paused; /* at its last sample */

    /* While a multiplexed group is off the counters, it misses switches. */
    bool is_sampled_now;
    uint64_t missed_ns, switch_ns; /* of the last switch that it missed, and of the last one */
    struct task *first;            /* who ran at its last values, once it has missed a switch */
    bool is_mixed;                 /* It may have had a whole turn within another's slice. */
};

static inline size_t group_value_count(const struct sampled_group *group)
{
    return group->tap->member_count + TAP_SPARE_MEMBERS;
}

/* Finds where each member's count lies in the CPU's charges. One without a channel gets 0. */
void tap_place_members(const struct perf_tap *tap, const struct schema *schema,
                       struct cpu_account *cpu, size_t *places);

bool tap_list_has(const struct perf_tap_list *list, const struct perf_tap *tap);

/* If the members cannot be added, their descriptors are -1 and the group still counts. */
void sampled_group_open(struct sampled_group *group, const struct rings *rings,
                        const struct perf_tap *tap, uint32_t serial, bool is_enabled);
void sampled_group_close(const struct sampled_group *group);

void sampled_group_enable(struct sampled_group *group, const struct rings *rings, bool is_enabled);

/* Enables the sampler for as many switches as cost little. The kernel then disables it again. */
void sampled_group_start_burst(struct sampled_group *group, uint64_t sample_cost_ns);
