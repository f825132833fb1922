#include "causes.h"

#include "percore/snapshot/breakdown_sum.h"

struct causes *causes_new(struct arena *arena, const struct history *history,
                          const struct schema *schema, struct period step)
{
    const struct causes causes = {arena,
                                  history,
                                  schema,
                                  step,
                                  .step_ns = step.to_ns - step.from_ns,
                                  .cpu_limit = schema->machine->cpu_limit};

    return ARENA_COPY(arena, &causes, 1);
}

/*
 * Tracking may start late, so a part of the step will do. But a live run keeps only long sums of
 * its distant past, which say nothing of one step.
 */
static bool covers_step(const struct causes *causes, const struct breakdown *breakdown)
{
    const struct period period = breakdown->period;

    return period.to_ns >= causes->period.from_ns + causes->step_ns / 4 &&
           breakdown->watched_ns >= causes->step_ns / 4 &&
           period.to_ns - period.from_ns <= 2 * causes->step_ns + BREAKDOWN_PERIOD_NS;
}

const struct breakdown *causes_breakdown(struct causes *causes, enum breakdown_kind kind)
{
    static const struct breakdown empty = {0};

    if (!causes->breakdowns[kind]) {
        const struct breakdown *const found =
            breakdown_of_window(causes->arena, causes->history, kind, causes->period);

        causes->breakdowns[kind] = found && covers_step(causes, found) ? found : &empty;
    }
    return causes->breakdowns[kind];
}

struct culprits *causes_select(const struct causes *causes, struct suspects *suspects,
                               const struct breakdown *breakdown, double effect_percent)
{
    return suspects_select(suspects, effect_percent / 100 * (double)breakdown->watched_ns,
                           causes->step_ns);
}

bool entry_is_on(const struct breakdown_entry *entry, const struct cpuset *cpus)
{
    return entry->cpu < CPU_LIMIT && cpuset_has(cpus, entry->cpu);
}

double entry_amount(const struct breakdown_entry *entry, enum key_quantity quantity)
{
    return (double)breakdown_entry_count(entry, quantity);
}

double item_amount(const struct breakdown_item *item, enum key_quantity quantity,
                   const struct cpuset *cpus)
{
    double sum = 0;

    EACH_ENTRY(entry, item)
        if (!cpus || entry_is_on(entry, cpus))
            sum += entry_amount(entry, quantity);
    return sum;
}

double percent_of_breakdown(double time_ns, const struct breakdown *breakdown)
{
    return 100 * time_ns / (double)breakdown->watched_ns;
}
