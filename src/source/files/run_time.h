/*
 * Corrects the busy time of /proc/stat where the kernel samples idle time at its ticks. Linux does
 * so with nohz=off, and from 7.2 on whenever a CPU idles without stopping its tick. A load that
 * runs between the ticks then looks idle, and one that runs across them looks fully busy.
 *
 * The scheduler knows exactly how long tasks ran, except for the current time slice and the
 * interrupts of an idle CPU. Its figure gives a lower and an upper bound for the sampled time.
 */
#pragma once

#include "source/polled_value.h"

/* What /proc/stat says of one CPU. All are running totals. */
struct sampled_times {
    uint64_t wall_ns; /* Without stolen time. */
    uint64_t busy_ns;
    uint64_t irq_ns;
};

struct run_time;

/* Returns NULL if the kernel measures idle time, so that nothing needs correcting. */
struct run_time *run_time_new(struct arena *arena, const struct machine *machine);

/* Returns the scheduler's file, which the caller must read together with /proc/stat, and close. */
const struct polled_file *run_time_file(const struct run_time *run_time);

/* Returns whether the bounds are at most a tick apart. If not, busy time is an estimate. */
bool run_time_is_exact(const struct run_time *run_time);

/* Goes on from where an earlier reader stopped. */
void run_time_take_over(struct run_time *run_time, const struct run_time *previous);

/* Takes the run times from that file, after it has been read. */
void run_time_parse(struct run_time *run_time);

/* Call it for each CPU after each parse. Returns the running total to add to its busy time. */
int64_t run_time_correction_ns(struct run_time *run_time, uint32_t cpu, struct sampled_times now);
