/* Reduces one CPU's power:pstate_sample records to counts and a level. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "percore/snapshot/snapshot.h"

/* In the order of pstate_source's quantities, which give their names and scales. */
enum pstate_total {
    PSTATE_RECORDS,
    PSTATE_LOST,
    PSTATE_CHANGES,
    PSTATE_MPERF,
    PSTATE_TSC,
    PSTATE_WEIGHT,       /* busy time, in coarse steps */
    PSTATE_WEIGHTED_KHZ, /* over the weight, the mean clock while busy */
    PSTATE_STATE,        /* a level */
    PSTATE_TOTAL_COUNT,
};

struct pstate_record {
    uint64_t time_ns;
    bool has_from; /* Linux 3.14 tells only the new state, and no TSC */
    uint64_t from, to;
    uint64_t mperf, tsc, khz;
};

/* Zeroed, with `time_ns` set to the start. */
struct pstate_sums {
    struct reading totals[PSTATE_TOTAL_COUNT];
    uint64_t time_ns;
    bool has_state;
    uint64_t state;
};

/* Lets time pass, in the present state. A time that has passed already changes nothing. */
void pstate_advance(struct pstate_sums *sums, uint64_t time_ns);
void pstate_add(struct pstate_sums *sums, const struct pstate_record *record);
