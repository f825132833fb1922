/* Gives a tracker the times of /proc/stat, with the corrections that `proc.busy` has. */
#pragma once

#include "percore/machine/machine.h"

/* These are running totals, which rounding may make fall by two ticks. */
struct cpu_times {
    uint64_t busy_ns, idle_ns;
};

struct stat_reader *stat_reader_open(struct arena *arena, const struct machine *machine);
void stat_reader_close(const struct stat_reader *reader);

/* Reads the file again. Returns the CPUs that it tells of. */
struct cpuset stat_reader_refresh(struct stat_reader *reader);
struct cpu_times stat_reader_times(const struct stat_reader *reader, uint32_t cpu);

/* Returns the context switches of the whole machine, or 0 if the file does not tell them. */
uint64_t stat_reader_switches(const struct stat_reader *reader);
