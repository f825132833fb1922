#include "interrupts.h"

#include <math.h>
#include <string.h>

/* The kernel ticks, and percore reads, at most 1000 times a second. */
#define ROUTINE_PER_S 1200
/* A rarer source would need milliseconds for each interrupt to take much of a CPU. */
#define RARE_PER_S 100
/* Without durations, sources are compared as if each interrupt took this long. */
#define NOMINAL_INTERRUPT_NS 1000

/* These come with each tick of a busy CPU's timer, or with each read of its counters. */
static bool comes_regularly(const struct key *key)
{
    static const char *const names[] = {"LOC", "arch_timer", "TIMER", "SCHED",
                                        "RCU", "CAL",        "IPI1"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(key->name, names[i]) == 0)
            return true;
    return false;
}

/* Returns the time that a source took on a CPU, or a guess at it; but 0 if it is routine. */
static double unusual_ns(const struct key *key, const struct breakdown_entry *entry,
                         const struct breakdown *irqs)
{
    const double count = entry_amount(entry, KEY_INTERRUPTS);
    const double per_s = count / seconds_from_ns(irqs->watched_ns);

    if (comes_regularly(key) && per_s <= ROUTINE_PER_S)
        return 0;
    if (breakdown_entry_find(entry, KEY_INTERRUPT_NS))
        return entry_amount(entry, KEY_INTERRUPT_NS);
    return per_s >= RARE_PER_S ? count * NOMINAL_INTERRUPT_NS : 0;
}

static const struct cpu_interrupts *sum_by_cpu(struct causes *causes)
{
    const struct breakdown *const irqs = causes_breakdown(causes, BREAKDOWN_IRQS);
    struct cpu_interrupts *const cpus =
        ARENA_NEW(causes->arena, struct cpu_interrupts, causes->cpu_limit);
    double *const unusual_percent = ARENA_NEW(causes->arena, double, causes->cpu_limit);

    for (uint32_t cpu = 0; cpu < causes->cpu_limit; cpu++)
        cpus[cpu].timed_percent = NAN;
    EACH_ITEM(item, irqs) {
        EACH_ENTRY(entry, item) {
            if (entry->cpu >= causes->cpu_limit)
                continue;

            double *const timed = &cpus[entry->cpu].timed_percent;

            unusual_percent[entry->cpu] +=
                percent_of_breakdown(unusual_ns(&item->key, entry, irqs), irqs);
            if (breakdown_entry_find(entry, KEY_INTERRUPT_NS))
                *timed = fmax(*timed, 0) +
                         percent_of_breakdown(entry_amount(entry, KEY_INTERRUPT_NS), irqs);
        }
    }
    for (uint32_t cpu = 0; irqs->item_count && cpu < causes->cpu_limit; cpu++) {
        cpus[cpu].are_known = true;
        cpus[cpu].are_unusual = unusual_percent[cpu] > fmax(cpus[cpu].timed_percent / 2, 0);
    }
    return cpus;
}

struct cpu_interrupts interrupts_of_cpu(struct causes *causes, uint32_t cpu)
{
    causes->interrupts = causes->interrupts ?: sum_by_cpu(causes);
    return causes->interrupts[cpu];
}

static bool last_interval_has_durations(const struct causes *causes)
{
    struct breakdown_store *const store = causes->history->breakdowns;
    const uint64_t time_ns = causes->period.to_ns - BREAKDOWN_PERIOD_NS;
    const struct breakdown *const last =
        store ? store->find(store, causes->arena, BREAKDOWN_IRQS, (struct period){time_ns, time_ns})
              : NULL;

    for (size_t i = 0; last && i < last->item_count; i++)
        if (item_amount(&last->items[i], KEY_INTERRUPT_NS, NULL) > 0)
            return true;
    return false;
}

bool interrupts_have_durations(struct causes *causes)
{
    if (!causes->has_durations)
        causes->has_durations =
            ARENA_COPY(causes->arena, &(bool){last_interval_has_durations(causes)}, 1);
    return *causes->has_durations;
}

struct culprits *blame_interrupts(struct causes *causes, const struct cpuset *cpus)
{
    const struct breakdown *const irqs = causes_breakdown(causes, BREAKDOWN_IRQS);
    struct suspects suspects = {.arena = causes->arena};

    EACH_ITEM(item, irqs) {
        const double time_ns = item_amount(item, KEY_INTERRUPT_NS, cpus);
        const double values[] = {item_amount(item, KEY_INTERRUPTS, cpus) /
                                     seconds_from_ns(irqs->watched_ns),
                                 time_ns > 0 ? percent_of_breakdown(time_ns, irqs) : NAN};
        double weight_ns = 0;

        EACH_ENTRY(entry, item)
            if (entry_is_on(entry, cpus))
                weight_ns += unusual_ns(&item->key, entry, irqs);
        suspects_add(&suspects, &item->key, weight_ns, values);
    }
    return causes_select(causes, &suspects, irqs, 0);
}
