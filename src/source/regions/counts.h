/* Turns what a record has gained into the counts of a key. */
#pragma once

#include "event_set.h"

/* A checked copy of a record, with its gains in place of its totals. */
struct record_gain {
    struct key key;
    const struct event_set *set;
    uint32_t cpu, begin_cpu; /* either may be NO_CPU */
    bool is_whole_thread, is_left_open;
    const uint64_t *values;
    uint64_t end_ms; /* of the last call, since the start; 0 unless LIKWID's tables need it */
};

/* Adds an entry for each core type on which the calls ran, under a CPU that tables show. */
void record_gain_add(const struct record_gain *gain, const struct machine *machine,
                     const struct cpuset *shown_cpus, struct breakdown_sum *sum);
