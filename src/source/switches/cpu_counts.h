/*
 * Charges the counts of a CPU's perf groups, in the system and cgroup scopes. Each group gets a
 * member that samples it at every context switch, so what it gained since belongs to one thread.
 */
#pragma once

#include "sampled_group.h"

struct cpu_counts {
    const struct rings *rings;
    struct sampled_group *groups;
    size_t group_count;
    bool are_sampled; /* at each switch */
};

/* Charges the rest of the groups that are not in the list, and lets go of them. */
void cpu_counts_leave(struct cpu_counts *counts, struct accounting *accounting,
                      struct cpu_account *cpu, const struct perf_tap_list *staying);

/* Follows a group, unless it does already. Nothing may have been charged yet. */
void cpu_counts_add(struct cpu_counts *counts, struct accounting *accounting,
                    const struct perf_tap *tap, const struct schema *schema);

void cpu_counts_free(struct cpu_counts *counts);

/* Turns the samples off for a storm, or on again. */
void cpu_counts_set_sampled(struct cpu_counts *counts, bool are_sampled);

/* In a storm, samples the groups at as many switches as cost little. */
void cpu_counts_start_burst(const struct cpu_counts *counts, const struct cpu_account *cpu);

/* The held values of the groups end this interval. Records up to them have yet to come. */
void cpu_counts_expect_end(const struct cpu_counts *counts, uint64_t clock_ns);

/* Takes a record that `task` wrote, after the schedule has followed it. */
void cpu_counts_follow(const struct cpu_counts *counts, struct accounting *accounting,
                       struct cpu_account *cpu, struct task *task, const struct record *record);

/* Charges up to the held values, once all records before the sampler's read have been followed. */
void cpu_counts_end(const struct cpu_counts *counts, struct accounting *accounting,
                    struct cpu_account *cpu, uint64_t clock_ns);

/* Keeps the tasks that the groups point to from the next sweep. */
void cpu_counts_keep_tasks(const struct cpu_counts *counts);
