/* Reduces one CPU's power:pstate_sample records to counts and a level. */
#pragma once

#include "percore/snapshot/snapshot.h"

/* These are in the order of pstate_source's quantities, which give their names and scales. */
enum pstate_total {
    PSTATE_RECORDS,
    PSTATE_LOST,
    PSTATE_CHANGES,
    PSTATE_MPERF,
    PSTATE_TSC,
    PSTATE_WEIGHT,       /* busy time, in coarse steps */
    PSTATE_WEIGHTED_KHZ, /* Divided by the weight, it is the mean clock while busy. */
    PSTATE_STATE,        /* a level */
    PSTATE_TOTAL_COUNT,
};

struct pstate_record {
    uint64_t time_ns;
    bool has_from; /* Linux 3.14 reports only the new state, and no TSC. */
    uint64_t from, to;
    uint64_t mperf, tsc, khz;
};

/* To begin, zero the sums and set `time_ns` to the start. */
struct pstate_sums {
    struct reading totals[PSTATE_TOTAL_COUNT];
    uint64_t time_ns;
    bool has_state;
    uint64_t state;
};

/* Adds the time up to `time_ns`, spent in the present state. An earlier time is ignored. */
void pstate_advance(struct pstate_sums *sums, uint64_t time_ns);
void pstate_add(struct pstate_sums *sums, const struct pstate_record *record);
