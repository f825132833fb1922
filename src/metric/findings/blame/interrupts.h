/* Finds the sources of the interrupts that took the time of some CPUs in a step. */
#pragma once

#include "causes.h"

struct cpu_interrupts {
    double timed_percent; /* The sum of their durations; NaN if that is not known. */
    bool are_known;
    bool are_unusual; /* They are not just ticks, percore's reads, and rare ones. */
};

struct cpu_interrupts interrupts_of_cpu(struct causes *causes, uint32_t cpu);

/* Tells cheaply whether durations are known. */
bool interrupts_have_durations(struct causes *causes);

/* The values are a source's interrupts a second, and their time in percent of a CPU. */
struct culprits *blame_interrupts(struct causes *causes, const struct cpuset *cpus);
