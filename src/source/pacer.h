/*
 * What ends between two reads of /proc is lost, and shared memory fills up, so a tracker also reads
 * within a long interval. A pacer times those reads, so that they take only a small share of one
 * CPU.
 */
#pragma once

#include "percore/source/source.h"

struct pacer {
    int fd;        /* It is readable when a read is due. It is -1 if there was no descriptor. */
    bool is_eager; /* It reads more often. Its owner may change this at any time. */
    uint64_t shortest_period_ns; /* Its owner may set this too. */
    uint64_t cost_ns;            /* the recent CPU time of a read */
};

/* It is eager if the user has named the breakdown, and measures a command, process or cgroup. */
struct pacer pacer_new(enum tracking_level level, const struct target *target);
void pacer_close(const struct pacer *pacer);

/* Returns the CPU time of the calling thread. */
uint64_t pacer_cpu_time_ns(void);

/* Makes the next read due after this time. */
void pacer_arm(const struct pacer *pacer, uint64_t period_ns);

/* Puts off the next read by a whole period. */
void pacer_postpone(const struct pacer *pacer);

/* Sets the time of the next read, after one that began at that CPU time. */
void pacer_rearm(struct pacer *pacer, uint64_t began_cpu_ns);
