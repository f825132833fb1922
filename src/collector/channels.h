/* Resolves event names to the channels of a live run, and probes each channel once. */
#pragma once

#include "percore/bind/resolver.h"
#include "percore/source/source.h"

struct run_channel {
    struct request request;
    struct availability availabilities[CORE_TYPE_LIMIT];
    bool probed[CORE_TYPE_LIMIT];
};

struct channel_table {
    struct arena arena;
    struct catalog *catalog;
    const struct target *target;
    const struct machine *machine;
    struct cpu_list measured;
    struct cpuset followed;       /* see planner_follow_task */
    struct resolver resolver;     /* It adds the channels that it finds to this table. */
    struct run_channel **entries; /* A channel has the same index here and in every schema. */
    size_t entry_count;
    const struct encoding *cycles[CORE_TYPE_LIMIT];
    size_t cycles_count; /* the core types for which `cycles` has been looked up */
};

void channel_table_set_cpus(struct channel_table *table, const struct machine *machine,
                            const struct cpu_list *measured);

struct source_context channel_table_context(struct channel_table *table,
                                            const struct cpuset *online);

/* Returns the encodings for open_context.cycles. */
const struct encoding *const *channel_table_cycles(struct channel_table *table);
