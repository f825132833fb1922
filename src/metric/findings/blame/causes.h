/*
 * The causes of a step are what its breakdowns tell the rules: who ran and waited (tasks.h), which
 * cgroups were throttled (quotas.h), and which interrupts came (interrupts.h). A long file has many
 * steps, so a breakdown is fetched only when a rule first asks about it.
 */
#pragma once

#include "percore/snapshot/breakdown.h"
#include "percore/snapshot/history.h"
#include "suspects.h"

/* An empty array may be NULL, to which nothing may be added. */
#define EACH_OF(type, it, items, count) \
    for (const type *(it) = (items); (count) && (it) < (items) + (count); (it)++)
#define EACH_ITEM(item, of) EACH_OF(struct breakdown_item, item, (of)->items, (of)->item_count)
#define EACH_ENTRY(entry, of) \
    EACH_OF(struct breakdown_entry, entry, (of)->entries, (of)->entry_count)

struct causes {
    struct arena *arena;
    const struct history *history;
    const struct schema *schema;
    struct period period;
    uint64_t step_ns;
    uint32_t cpu_limit;

    /* These are NULL until they are asked for. */
    const struct breakdown *breakdowns[BREAKDOWN_KIND_COUNT];
    const struct cpu_tasks *tasks; /* By CPU number. */
    const struct throttling *throttling;
    const struct cpu_interrupts *interrupts; /* By CPU number. */
    const bool *has_durations;
};

/* An effect on some CPUs, whose culprits are sought. */
struct effect {
    struct cpuset cpus;
    double percent; /* Of one CPU's time, summed over the CPUs. */
};

struct causes *causes_new(struct arena *arena, const struct history *history,
                          const struct schema *schema, struct period step);

/* Returns a breakdown without items if the history has none that covers this step. */
const struct breakdown *causes_breakdown(struct causes *causes, enum breakdown_kind kind);

/* Calls suspects_select for suspects that come from this breakdown. */
struct culprits *causes_select(const struct causes *causes, struct suspects *suspects,
                               const struct breakdown *breakdown, double effect_percent);

bool entry_is_on(const struct breakdown_entry *entry, const struct cpuset *cpus);
double entry_amount(const struct breakdown_entry *entry, enum key_quantity quantity);

/* Sums a quantity over some CPUs, or over all entries if `cpus` is NULL. */
double item_amount(const struct breakdown_item *item, enum key_quantity quantity,
                   const struct cpuset *cpus);

double percent_of_breakdown(double time_ns, const struct breakdown *breakdown);
