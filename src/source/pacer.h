/*
 * What ends between two reads of /proc is lost, so a tracker also reads within a long interval.
 * A pacer times those reads, so that they take only a small share of one CPU.
 */
#pragma once

#include "percore/snapshot/breakdown.h"

struct pacer {
    int fd; /* It is readable when a read is due. It is -1 if there was no descriptor. */
    uint64_t shortest_period_ns;
    uint64_t period_per_cost;
    uint64_t cost_ns; /* the recent CPU time of a read */
};

/* It reads more often for a breakdown that the user has named. */
struct pacer pacer_new(enum tracking_level level);
void pacer_close(const struct pacer *pacer);

/* Returns the CPU time of the calling thread. */
uint64_t pacer_cpu_time_ns(void);

/* Puts off the next read by a whole period. */
void pacer_postpone(const struct pacer *pacer);

/* Sets the time of the next read, after one that began at that CPU time. */
void pacer_rearm(struct pacer *pacer, uint64_t began_cpu_ns);
