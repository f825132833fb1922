/* Gathers the records of power:pstate_sample into intervals. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "intervals.h"
#include "percore/base/number.h"
#include "percore/source/sources.h"

#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS) /* the driver's own */

enum {
    MOST_CELLS = 500000, /* intervals times CPUs */
};

/* One CPU, while its records are reduced. */
struct cpu_state {
    struct pstate_sums tally;
    bool has_record;
    uint64_t last_record_ns;
};

static int order_entries(const void *left, const void *right)
{
    const struct entry *const a = left, *const b = right;

    if (a->record.time_ns != b->record.time_ns)
        return a->record.time_ns < b->record.time_ns ? -1 : 1;
    return a->line_number < b->line_number ? -1 : 1;
}

/* A record of Linux 3.14 has no TSC, but the time since the one before it gives that. */
static void reduce(struct cpu_state *cpu, struct pstate_record record, double base_khz)
{
    if (!record.tsc && cpu->has_record)
        record.tsc = (uint64_t)fmin(
            base_khz * (double)(record.time_ns - cpu->last_record_ns) / NS_PER_MS, LARGEST_FIELD);
    pstate_add(&cpu->tally, &record);
    if (!record.tsc)
        cpu->tally.totals[PSTATE_MPERF].count -= record.mperf;
    cpu->has_record = true;
    cpu->last_record_ns = record.time_ns;
}

/* Moves what a CPU has gained into the latest interval. */
static bool put_gains(struct run_builder *draft, struct cpu_state *cpu,
                      const struct import_column *place, double base_khz)
{
    for (enum pstate_total total = 0; total < PSTATE_TOTAL_COUNT; total++) {
        const struct quantity *const quantity = &pstate_source.quantities[total];
        const struct reading gain = cpu->tally.totals[total];
        struct parsed_number figure = {.value = (double)gain.count};

        if (total == PSTATE_LOST)
            continue;

        struct import_event *const event =
            run_builder_event(draft, EVENT_SHOWN, quantity->name, "");

        if (quantity->level)
            figure =
                (struct parsed_number){figure.value / ((double)gain.counted_ns / NS_PER_US), 6};
        event->scale = quantity->scale;
        event->aggregation = quantity->aggregation;
        event->level = quantity->level;
        if (!run_builder_put(draft, event, place,
                             isinf(figure.value) ? (struct parsed_number){.value = NAN} : figure))
            return false;
    }
    memset(cpu->tally.totals, 0, sizeof(cpu->tally.totals));

    struct import_event *const base = run_builder_event(draft, EVENT_HIDDEN, "cpufreq.nominal", "");

    base->aggregation = AGGREGATE_MEAN;
    base->level = true;
    return run_builder_put(
        draft, base, place,
        (struct parsed_number){.value = base_khz > 0 ? round(base_khz / 1000) : NAN});
}

/* The driver's own pace, or a tenth of it and so on, so that the history stays near the file's
 * size. */
static uint64_t choose_interval(const struct trace *trace, uint64_t length_ns)
{
    const size_t most_intervals =
        MIN(2 * trace->count + 1000, MOST_CELLS) / trace->draft->place_count + 1;
    uint64_t interval_ns = SHORTEST_INTERVAL_NS;

    while (length_ns / interval_ns > most_intervals)
        interval_ns *= 10;
    return interval_ns;
}

static bool add_intervals(struct trace *trace, double base_khz)
{
    struct run_builder *const draft = trace->draft;
    struct cpu_state *const cpus = ARENA_NEW(&draft->arena, struct cpu_state, draft->place_count);
    const struct entry *next = trace->entries, *const end = next + trace->count;
    /* A record tells of the time before it. */
    const double lead_ns = base_khz > 0 ? (double)next->record.tsc / base_khz * NS_PER_MS : 0;
    const uint64_t start_ns =
        next->record.time_ns - (uint64_t)fmin(lead_ns, (double)next->record.time_ns);
    const uint64_t length_ns = end[-1].record.time_ns - start_ns;
    const uint64_t interval_ns = choose_interval(trace, length_ns);

    for (const struct entry *entry = end; entry-- > next;)
        cpus[entry->place->index].tally = (struct pstate_sums){
            .time_ns = start_ns, .has_state = entry->record.has_from, .state = entry->record.from};
    for (uint64_t time_ns = 0; next < end;) {
        time_ns = MIN(time_ns + interval_ns, length_ns);
        run_builder_add_interval(draft, seconds_from_ns(time_ns));
        for (; next < end && next->record.time_ns - start_ns <= time_ns; next++)
            reduce(&cpus[next->place->index], next->record, base_khz);
        for (size_t i = 0; i < draft->place_count; i++) {
            pstate_advance(&cpus[i].tally, start_ns + time_ns);
            if (!put_gains(draft, &cpus[i], draft->places[i], base_khz))
                return false;
        }
    }
    return true;
}

static void add_metrics(struct run_builder *draft)
{
    const struct group *const group = run_builder_built_in_group(draft);

    draft->groups->summary = group->summary;
    draft->groups->help = group->help;
    for (size_t i = 0; i < group->metric_count; i++) {
        const struct formula *const bound = run_builder_bind(draft, group->metrics[i].formula);

        if (bound)
            run_builder_add_metric(draft, group->metrics[i].name, bound);
    }
    run_builder_add_evidence(draft, "Busy [%]", "min(100,100*pstate.mperf/pstate.tsc)");
    run_builder_add_evidence(draft, "Clock [MHz]", "pstate.weighted_mhz/pstate.weight");
    run_builder_add_evidence(draft, "Base clock [MHz]", "cpufreq.nominal");
}

bool trace_reduce(struct trace *trace)
{
    const double learnt_khz = trace->weight > 0 ? trace->base_khz / trace->weight : 0;

    qsort(trace->entries, trace->count, sizeof(*trace->entries), order_entries);
    if (!add_intervals(trace, trace->named_base_khz > 0 ? trace->named_base_khz : learnt_khz))
        return false;
    add_metrics(trace->draft);
    return true;
}
