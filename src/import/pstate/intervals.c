#include "intervals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/number.h"
#include "percore/source/sources.h"

#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS) /* the period at which the driver samples */

enum {
    MOST_CELLS = 500000, /* intervals times CPUs */
};

struct traced_cpu {
    struct pstate_sums sums; /* of the current interval */
    bool has_record;
    uint64_t last_record_ns;
};

static int order_entries(const void *left, const void *right)
{
    const struct trace_entry *const a = left, *const b = right;

    if (a->record.time_ns != b->record.time_ns)
        return a->record.time_ns < b->record.time_ns ? -1 : 1;
    return a->line_number < b->line_number ? -1 : 1;
}

/* A record of Linux 3.14 has no TSC, so that is computed from the time since the last record. */
static void add_record(struct traced_cpu *cpu, struct pstate_record record, double base_khz)
{
    if (!record.tsc && cpu->has_record)
        record.tsc =
            (uint64_t)fmin(base_khz * (double)(record.time_ns - cpu->last_record_ns) / NS_PER_MS,
                           TRACE_FIELD_LIMIT);
    pstate_add(&cpu->sums, &record);
    if (!record.tsc)
        cpu->sums.totals[PSTATE_MPERF].count -= record.mperf;
    cpu->has_record = true;
    cpu->last_record_ns = record.time_ns;
}

/* Moves the sums of a CPU into the latest interval. */
static void put_sums(struct run_builder *builder, struct pstate_sums *sums,
                     const struct import_column *cpu, double base_khz)
{
    for (enum pstate_total total = 0; total < PSTATE_TOTAL_COUNT; total++) {
        const struct quantity *const quantity = &pstate_source.quantities[total];
        const double count = (double)sums->totals[total].count;
        const double mean = count / ((double)sums->totals[total].counted_ns / NS_PER_US);

        if (total == PSTATE_LOST)
            continue;

        struct import_event *const event =
            run_builder_event(builder, EVENT_SHOWN, quantity->name, "");

        event->scale = quantity->scale;
        event->aggregation = quantity->aggregation;
        event->level = quantity->level;
        run_builder_put(builder, event, cpu,
                        quantity->level
                            ? (struct parsed_number){isinf(mean) ? NAN : mean, .decimals = 6}
                            : (struct parsed_number){.value = count});
    }
    memset(sums->totals, 0, sizeof(sums->totals));

    struct import_event *const base =
        run_builder_event(builder, EVENT_HIDDEN, "cpufreq.nominal", "");

    base->aggregation = AGGREGATE_MEAN;
    base->level = true;
    run_builder_put(builder, base, cpu,
                    (struct parsed_number){.value = base_khz > 0 ? round(base_khz / 1000) : NAN});
}

/* Returns the driver's period times a power of ten, so that the run stays near the file's size. */
static uint64_t choose_interval_ns(uint64_t length_ns, size_t record_count, size_t cpu_count)
{
    const size_t most_intervals = MIN(2 * record_count + 1000, MOST_CELLS) / cpu_count + 1;
    uint64_t interval_ns = SHORTEST_INTERVAL_NS;

    while (length_ns / interval_ns > most_intervals)
        interval_ns *= 10;
    return interval_ns;
}

void trace_add_intervals(struct run_builder *builder, struct trace_entry *entries, size_t count,
                         double base_khz)
{
    qsort(entries, count, sizeof(*entries), order_entries);

    struct traced_cpu *const cpus =
        ARENA_NEW(&builder->arena, struct traced_cpu, builder->column_count);
    const struct trace_entry *next = entries, *const end = entries + count;
    /* A record covers the time before it, so the run starts before its first record. */
    const double lead_ns = base_khz > 0 ? (double)next->record.tsc / base_khz * NS_PER_MS : 0;
    const uint64_t start_ns =
        next->record.time_ns - (uint64_t)fmin(lead_ns, (double)next->record.time_ns);
    const uint64_t length_ns = end[-1].record.time_ns - start_ns;
    const uint64_t interval_ns = choose_interval_ns(length_ns, count, builder->column_count);

    /* Each CPU starts in the state that its first record comes from. */
    for (const struct trace_entry *entry = end; entry-- > entries;)
        cpus[entry->cpu->index].sums = (struct pstate_sums){
            .time_ns = start_ns, .has_state = entry->record.has_from, .state = entry->record.from};
    for (uint64_t time_ns = 0; next < end;) {
        time_ns = MIN(time_ns + interval_ns, length_ns);
        run_builder_add_interval(builder, seconds_from_ns(time_ns));
        for (; next < end && next->record.time_ns - start_ns <= time_ns; next++)
            add_record(&cpus[next->cpu->index], next->record, base_khz);
        for (size_t i = 0; i < builder->column_count; i++) {
            pstate_advance(&cpus[i].sums, start_ns + time_ns);
            put_sums(builder, &cpus[i].sums, builder->columns[i], base_khz);
        }
    }
}
