#include "history.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/number.h"

#define LARGEST_COUNT 1e37

enum {
    CHECKPOINT_SAMPLES = 32, /* Fewer would take more memory, and more would take more time. */
};

/* The total of a series up to some sample, and the position after that sample. */
struct checkpoint {
    struct series_reader reader;
    struct reading total;
};

/* How the samples of an event become the whole numbers of a reading. */
struct scaling {
    const struct imported_history *history;
    const struct import_event *event;
    double factor;       /* a power of ten that turns the decimals into whole digits */
    double weight_limit; /* No sample has a larger weight. */
};

/* A series with checkpoints. A total is added up on demand, from the checkpoint before it. */
struct indexed_series {
    const struct scaling *scaling;
    const struct series *series;
    const struct checkpoint *checkpoints; /* The start of the series needs none. */
    size_t checkpoint_count;
};

/* Returns when that many intervals have ended. In a run without times, each lasts a second. */
static uint64_t time_after(const struct imported_history *history, size_t interval_count)
{
    if (!history->has_time)
        return interval_count * NS_PER_S;
    return interval_count ? history->run->ends_ns[interval_count - 1] : history->run->start_ns;
}

static uint64_t watched_ns(const struct imported_history *history,
                           const struct import_sample *sample)
{
    return sample->watched_ns
               ?: time_after(history, sample->interval + 1) - time_after(history, sample->interval);
}

/* Returns what a value is multiplied by. A level is kept as its integral over microseconds. */
static uint64_t weight_us(const struct scaling *scaling, const struct import_sample *sample)
{
    if (!scaling->event->level)
        return 1;
    /* A single interval needs no mean, so its weight only has to resolve the coverage. */
    if (scaling->history->run->interval_count == 1)
        return IMPORT_COVERAGE_STEPS / NS_PER_US;

    const double share = sample->weight / scaling->weight_limit;
    const double length_ns = (double)watched_ns(scaling->history, sample);

    return (uint64_t)llround(fmax(1, share * length_ns / NS_PER_US));
}

static void add_sample(const struct scaling *scaling, const struct import_sample *sample,
                       struct reading *total)
{
    const uint64_t weight = weight_us(scaling, sample);
    const uint64_t length_ns = watched_ns(scaling->history, sample);
    const uint64_t step_ns = length_ns / IMPORT_COVERAGE_STEPS + 1;
    const uint64_t enabled_ns =
        scaling->event->level ? weight * NS_PER_US : step_ns * IMPORT_COVERAGE_STEPS;

    total->watched_ns += length_ns;
    if (isnan(sample->value)) {
        total->enabled_ns += sample->coverage < 1 ? enabled_ns : 0;
        return;
    }

    /* A negative value becomes its two's complement, which is how tables read it. */
    const uint128 weighted = (uint128)(__int128)round(sample->value * scaling->factor) * weight;

    total->count += weighted;
    total->enabled_ns += enabled_ns;
    total->counted_ns += enabled_ns;
    total->running_ns += (uint64_t)llround(sample->coverage * (double)enabled_ns);
}

static size_t intervals_ended_by(const struct imported_history *history, uint64_t time_ns)
{
    size_t low = 0, high = history->run->interval_count;

    while (low < high) {
        const size_t middle = high - (high - low) / 2;

        if (time_after(history, middle) <= time_ns)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static struct reading total_after(const struct indexed_series *source, size_t interval_count)
{
    struct checkpoint from = {.reader = series_start(source->series)};
    struct import_sample sample;

    for (size_t low = 0, high = source->checkpoint_count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (source->checkpoints[middle].reader.next_interval <= interval_count) {
            from = source->checkpoints[middle];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    while (series_next(&from.reader, &sample) && sample.interval < interval_count)
        add_sample(source->scaling, &sample, &from.total);
    if (source->scaling->event->omits_zeros)
        from.total.watched_ns = time_after(source->scaling->history, interval_count);
    return from.total;
}

static void take_snapshot(const struct imported_history *history, size_t interval_count,
                          struct snapshot *snapshot)
{
    snapshot_set_schema(snapshot, history->schema);
    snapshot->time_ns = time_after(history, interval_count);
    snapshot->readings[0] =
        (struct reading){.count = interval_count, .watched_ns = snapshot->time_ns};
    for (size_t i = 1; i < history->schema->reading_count; i++)
        snapshot->readings[i] = total_after(&history->sources[i], interval_count);
}

static struct history_span span(const struct history *base)
{
    const struct imported_history *const history = (const struct imported_history *)base;

    return (struct history_span){time_after(history, 0),
                                 time_after(history, history->run->interval_count)};
}

static void at(const struct history *base, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct imported_history *const history = (const struct imported_history *)base;

    take_snapshot(history, intervals_ended_by(history, time_ns), snapshot);
}

static bool next(const struct history *base, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct imported_history *const history = (const struct imported_history *)base;
    const size_t ended =
        time_ns < time_after(history, 0) ? 0 : intervals_ended_by(history, time_ns) + 1;

    if (ended <= history->run->interval_count)
        take_snapshot(history, ended, snapshot);
    return ended <= history->run->interval_count;
}

struct imported_history *imported_history_new(struct arena *arena, const struct run_builder *run,
                                              struct schema *schema)
{
    struct imported_history history = {
        .history = {.span = span, .at = at, .next = next},
        .arena = arena,
        .run = run,
        .schema = schema,
        .has_time = true,
        .sources = ARENA_NEW(arena, struct indexed_series, 1 + run->series_count),
    };

    for (size_t i = 0; i < run->interval_count && history.has_time; i++)
        history.has_time = run->ends_ns[i] > time_after(&history, i);
    schema->reading_count = 1;
    return ARENA_COPY(arena, &history, 1);
}

/* The limit is a power of ten, so that weights with few decimals stay exact. */
static double find_weight_limit(const struct import_event *event)
{
    double largest = 0;
    struct import_sample sample;

    for (size_t i = 0; event->level && i < event->series_count; i++)
        for (struct series_reader it = series_start(event->series[i]); series_next(&it, &sample);)
            largest = fmax(largest, sample.weight);
    return largest > 0 ? pow(10, ceil(log10(largest))) : 1;
}

/* Returns how many decimals the event can keep without overflowing its largest total. */
static int choose_decimals(const struct scaling *scaling)
{
    const struct import_event *const event = scaling->event;
    double largest = 1;
    struct import_sample sample;

    for (size_t i = 0; i < event->series_count; i++) {
        double sum = 0;

        for (struct series_reader it = series_start(event->series[i]); series_next(&it, &sample);)
            if (!isnan(sample.value))
                sum += fabs(sample.value) * (double)weight_us(scaling, &sample);
        largest = fmax(largest, sum);
    }
    return MIN(event->decimals, (int)floor(log10(LARGEST_COUNT / largest)));
}

static uint32_t add_reading(struct imported_history *history, const struct scaling *scaling,
                            const struct series *series)
{
    struct checkpoint now = {.reader = series_start(series)};
    struct import_sample sample;
    size_t sample_count = 0;

    for (struct series_reader it = now.reader; series_next(&it, &sample);)
        sample_count++;

    const size_t count = sample_count / CHECKPOINT_SAMPLES;
    struct checkpoint *const checkpoints = ARENA_NEW(history->arena, struct checkpoint, count);

    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < CHECKPOINT_SAMPLES && series_next(&now.reader, &sample); j++)
            add_sample(scaling, &sample, &now.total);
        checkpoints[i] = now;
    }
    history->sources[history->schema->reading_count] =
        (struct indexed_series){scaling, series, checkpoints, count};
    return (uint32_t)history->schema->reading_count++;
}

/* A file has the value of a core or package on only one of its CPUs. This gives it to all. */
static void share_readings(const struct schema *schema, enum domain domain, uint32_t *readings)
{
    const struct cpu_list *const measured = &schema->measured;
    uint32_t of_instance[CPU_LIMIT];

    memset(of_instance, 0xff, schema->machine->cpu_limit * sizeof(*of_instance));
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < measured->count; i++) {
            const uint32_t cpu = measured->cpus[i];
            uint32_t *const shared = &of_instance[schema->machine->cpus[cpu].instance[domain]];

            readings[cpu] = *shared = MIN(*shared, readings[cpu]);
        }
    }
}

void imported_history_add(struct imported_history *history, const struct import_event *event,
                          struct channel *channel)
{
    const uint32_t cpu_limit = history->schema->machine->cpu_limit;
    uint32_t *const readings = ARENA_NEW(history->arena, uint32_t, cpu_limit);
    struct scaling *const scaling = ARENA_NEW(history->arena, struct scaling, 1);

    *scaling = (struct scaling){history, event, .weight_limit = find_weight_limit(event)};
    scaling->factor = pow(10, choose_decimals(scaling));
    memset(readings, 0xff, cpu_limit * sizeof(*readings)); /* Each is now NO_READING. */
    for (size_t i = 0; i < event->series_count; i++)
        if (event->series[i])
            readings[history->run->columns[i]->number] =
                add_reading(history, scaling, event->series[i]);
    share_readings(history->schema, event->domain, readings);
    channel->reading_of_cpu = readings;
    channel->scale = event->scale / scaling->factor;
}
