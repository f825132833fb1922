#include "allowance.h"

#include <sys/param.h>

/* These keep an hour of an idle machine with 8 CPUs under 5 MB. */
enum {
    BYTES_PER_CPU = 82,      /* for each interval, or for each second of a longer one */
    BYTES_PER_BUSY_S = 2048, /* for each second of CPU time */
    FEWEST_CPUS = 8,         /* A smaller machine has about as many threads. */
    USUAL_COUNTERS = 12,     /* Entries with more earn more. */
    BURST_INTERVALS = 200,
};

/* Whoever asks for shorter intervals wants to see them. */
#define SHORTEST_JOINED_INTERVAL_NS (2 * NS_PER_S / 3)

static double total_of(const struct breakdown *breakdown, enum key_quantity quantity)
{
    double total = 0;

    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct breakdown_item *const item = &breakdown->items[i];

        for (size_t j = 0; item->key.kind != KEY_IDLE && j < item->entry_count; j++)
            total += (double)breakdown_entry_count(&item->entries[j], quantity);
    }
    return total;
}

/* Findings cannot use a long joined interval, so one that they may need is not quiet. */
static bool is_quiet(const struct breakdown *interval)
{
    static const struct {
        enum breakdown_kind kind;
        enum key_quantity quantity;
        double most_per_s;
    } limits[] = {
        {BREAKDOWN_TASKS, KEY_TIME_NS, NS_PER_S / 10.0},
        {BREAKDOWN_TASKS, KEY_WAIT_NS, NS_PER_S / 10.0},
        {BREAKDOWN_CGROUPS, KEY_THROTTLED_PERIODS, 0},
        {BREAKDOWN_IRQS, KEY_INTERRUPTS, 10000},
    };
    const double seconds = seconds_from_ns(interval->period.to_ns - interval->period.from_ns);

    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i].kind == interval->kind &&
            total_of(interval, limits[i].quantity) > limits[i].most_per_s * seconds)
            return false;
    return true;
}

void allowance_earn(struct allowance *allowance, const struct breakdown *tasks, size_t cpu_count)
{
    const double seconds = seconds_from_ns(tasks->period.to_ns - tasks->period.from_ns);
    size_t counters = USUAL_COUNTERS;

    for (size_t i = 0; i < tasks->item_count; i++)
        for (size_t j = 0; j < tasks->items[i].entry_count; j++)
            counters = MAX(counters, tasks->items[i].entries[j].counter_count);

    const double width = (double)counters / USUAL_COUNTERS;
    const double per_interval = width * BYTES_PER_CPU * (double)MAX(cpu_count, FEWEST_CPUS);

    allowance->is_idle = is_quiet(tasks);
    allowance->most_debt_bytes = BURST_INTERVALS * per_interval;
    /* What could not be saved is forgiven, so that the largest keys always have room. */
    allowance->debt_bytes = MIN(allowance->debt_bytes, allowance->most_debt_bytes) -
                            per_interval * MAX(seconds, 1) -
                            width * BYTES_PER_BUSY_S * total_of(tasks, KEY_TIME_NS) / NS_PER_S;
}

void allowance_spend(struct allowance *allowance, size_t bytes)
{
    allowance->debt_bytes = MAX(allowance->debt_bytes + (double)bytes, 0);
}

size_t allowance_free_bytes(const struct allowance *allowance)
{
    return (size_t)MAX(allowance->most_debt_bytes - allowance->debt_bytes, 0);
}

/* The time doubles with each eighth of the debt, so it settles at the shortest that fits. */
uint64_t allowance_join_ns(const struct allowance *allowance, const struct breakdown *interval)
{
    static const uint64_t by_eighth[] = {
        0, 0, 0, LONGEST_JOIN_NS / 8, LONGEST_JOIN_NS / 4, LONGEST_JOIN_NS / 2, LONGEST_JOIN_NS};

    if (!allowance->is_idle || !is_quiet(interval) ||
        interval->period.to_ns - interval->period.from_ns < SHORTEST_JOINED_INTERVAL_NS)
        return 0;

    const size_t eighths = (size_t)(8 * MAX(allowance->debt_bytes, 0) / allowance->most_debt_bytes);

    return by_eighth[MIN(eighths, COUNT_OF(by_eighth) - 1)];
}
