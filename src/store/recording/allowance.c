#include "allowance.h"

#include <sys/param.h>

enum {
    FEWEST_CPUS = 8,     /* A smaller machine has about as many threads. */
    USUAL_COUNTERS = 12, /* Entries with more earn more. */
    BURST_INTERVALS = 200,
};

/* These keep an hour of an idle machine with 8 CPUs under 5 MB. */
static const struct rate {
    double per_cpu;    /* bytes for each interval, or for each second of a longer one */
    double per_busy_s; /* bytes for each second of CPU time */
} rates[BREAKDOWN_KIND_COUNT] = {
    [BREAKDOWN_TASKS] = {72, 1024},
    [BREAKDOWN_CGROUPS] = {16, 0},
    [BREAKDOWN_IRQS] = {32, 0},
};

size_t allowance_earn(struct allowance *allowance, const struct breakdown *breakdown,
                      size_t cpu_count)
{
    const struct rate *const rate = &rates[breakdown->kind];
    const double seconds = seconds_from_ns(breakdown->period.to_ns - breakdown->period.from_ns);
    size_t counters = USUAL_COUNTERS;
    uint64_t busy_ns = 0;

    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct breakdown_item *const item = &breakdown->items[i];

        for (size_t j = 0; j < item->entry_count; j++) {
            counters = MAX(counters, item->entries[j].counter_count);
            if (item->key.kind != KEY_IDLE)
                busy_ns += breakdown_entry_count(&item->entries[j], KEY_TIME_NS);
        }
    }

    const double width = (double)counters / USUAL_COUNTERS;
    const double per_interval = width * rate->per_cpu * (double)MAX(cpu_count, FEWEST_CPUS);
    const double for_time = per_interval * MAX(seconds, 1);
    const double for_work = width * rate->per_busy_s * seconds_from_ns(busy_ns);

    allowance->earned_bytes = for_time + for_work;
    allowance->is_idle = for_work < for_time;
    allowance->most_debt_bytes = BURST_INTERVALS * per_interval;
    allowance->debt_bytes -= allowance->earned_bytes;
    return (size_t)MAX(allowance->most_debt_bytes - allowance->debt_bytes, 0);
}

void allowance_spend(struct allowance *allowance, size_t bytes)
{
    /* `other` and `idle` cannot be folded, so what they take too much is soon forgiven. */
    const double limit_bytes = allowance->most_debt_bytes + allowance->earned_bytes;

    allowance->debt_bytes = MAX(MIN(allowance->debt_bytes + (double)bytes, limit_bytes), 0);
}

bool allowance_is_short_while_idle(const struct allowance *allowance)
{
    return allowance->is_idle && allowance->debt_bytes > allowance->most_debt_bytes / 2;
}
