/* Binds the groups of a live run to channels, and makes its schemas. Main thread only. */
#pragma once

#include "percore/source/source.h"

/* A group's since_ns has this value until the sampler takes the group's first snapshot. */
#define SINCE_NEXT_SNAPSHOT UINT64_MAX

/* The planner remembers all channels of a run, so a channel that is used again keeps its totals. */
struct planner;

/* The catalog and the target must outlive the planner. What it returns lives as long as it does. */
struct planner *planner_new(struct catalog *catalog, const struct machine *machine,
                            const struct target *target, const struct cpu_list *measured);
void planner_free(struct planner *planner);

void planner_set_cpus(struct planner *planner, const struct machine *machine,
                      const struct cpu_list *measured);

/* Counts a task's own events on these further CPUs. Each gets a column once the task ran there. */
void planner_follow_task(struct planner *planner, const struct cpuset *cpus);

/* Calls bind_group with the sources as its resolver. Events are probed, but nothing stays open. */
bool planner_bind(struct planner *planner, const struct group *group, struct bound_group *bound,
                  struct error *error);

/* After CPUs have come online, binds the core types that are new or had no online CPU. */
void planner_bind_new_core_types(struct planner *planner, struct bound_group *bound,
                                 size_t earlier_type_count);

/* These call bind_availability and bind_require for the measured CPUs. */
struct availability planner_availability(const struct planner *planner,
                                         const struct bound_group *bound,
                                         const struct bound_metric *metric);
bool planner_require(const struct planner *planner, const struct bound_group *bound,
                     struct error *error);

/* Copies a schema that has only its groups, and adds the machine, CPUs, channels and readings. */
struct schema *planner_make_schema(struct planner *planner, const struct schema *partial);

/* Only the collector can look into the result. */
struct channel_table *planner_channels(struct planner *planner);
