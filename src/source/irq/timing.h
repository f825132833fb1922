/*
 * Times interrupts with tracepoints. Each record costs the interrupted CPU time, so on a CPU with
 * many interrupts the tracepoints are switched off for much of the time.
 */
#pragma once

#include "counts.h"
#include "percore/source/tracker.h"

/* Starts timing on the watched CPUs. A failure gives NULL, and says why in `availability`. */
struct irq_timing *irq_timing_open(const struct tracker_context *context,
                                   struct availability *availability);
void irq_timing_close(struct irq_timing *timing);

/* Follows a change of CPUs. Returns the last failure, if there was one. */
struct availability irq_timing_follow(struct irq_timing *timing,
                                      const struct tracker_context *context);

/* Returns a descriptor that is readable when irq_timing_drain should be called. */
int irq_timing_fd(const struct irq_timing *timing);

/* Takes the records of the CPUs that need it or, at the end of an interval, of all. */
void irq_timing_drain(struct irq_timing *timing, bool ends_interval);

/*
 * Takes the time of the `count` interrupts that a source had on a CPU since the last call. It
 * leaves `time` as it is if none of them was timed.
 */
void irq_timing_take(struct irq_timing *timing, const struct irq_source *source, uint32_t cpu,
                     uint32_t count, struct key_count *time);
