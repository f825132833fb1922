#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "history.h"
#include "percore/base/number.h"

#define LARGEST_COUNT 4e18
#define COVERAGE_STEPS 10000 /* tools print it as a percentage with two decimals */

enum {
    SAMPLES_FOR_A_POINT = 32, /* fewer would take more memory, and more would take more time */
};

/* A reading's total up to some sample of its track. */
struct point {
    struct series_reader reader;
    struct reading total;
};

/* How the samples of an event become whole counts. */
struct scaling {
    const struct import_event *event;
    double factor;
    double weight_limit;
};

/* Totals between two points are added up anew whenever they are asked for. */
struct curve {
    const struct scaling *scaling;
    const struct series *track;
    const struct point *points; /* none is needed for the start */
    size_t count;
};

struct timeline {
    struct history history; /* first, so that it converts */
    struct arena *arena;
    struct schema *schema;
    uint64_t start_ns;
    const uint64_t *ends_ns; /* NULL without times */
    size_t interval_count;
    struct curve *curves; /* by reading */
};

static uint64_t time_after(const struct timeline *timeline, size_t interval_count)
{
    if (!timeline->ends_ns)
        return interval_count * NS_PER_S;
    return interval_count ? timeline->ends_ns[interval_count - 1] : timeline->start_ns;
}

static uint64_t watched_ns(const struct timeline *timeline, const struct import_sample *sample)
{
    return sample->watched_ns
               ?: time_after(timeline, sample->interval + 1) -
                      time_after(timeline, sample->interval);
}

/* What a value is multiplied by. A lone interval has only enough weight to hold its coverage. */
static uint64_t weight_us(const struct timeline *timeline, const struct scaling *scaling,
                          const struct import_sample *sample)
{
    if (!scaling->event->level)
        return 1;
    if (timeline->interval_count == 1)
        return COVERAGE_STEPS / NS_PER_US;

    const double share = sample->weight / scaling->weight_limit;

    return (uint64_t)llround(fmax(1, share * (double)watched_ns(timeline, sample) / NS_PER_US));
}

static void add_sample(const struct timeline *timeline, const struct scaling *scaling,
                       const struct import_sample *sample, struct reading *total)
{
    const uint64_t weight = weight_us(timeline, scaling, sample);
    const uint64_t step_ns = watched_ns(timeline, sample) / COVERAGE_STEPS + 1;
    const uint64_t enabled_ns =
        scaling->event->level ? weight * NS_PER_US : step_ns * COVERAGE_STEPS;

    total->watched_ns += watched_ns(timeline, sample);
    if (isnan(sample->value)) {
        total->enabled_ns += sample->coverage < 1 ? enabled_ns : 0;
        return;
    }

    /* A negative value is its complement in 64 bits, as tables read it. */
    const uint64_t weighted = (uint64_t)llround(sample->value * scaling->factor) * weight;

    total->count += weighted;
    total->enabled_ns += enabled_ns;
    total->counted_ns += enabled_ns;
    total->running_ns += (uint64_t)llround(sample->coverage * (double)enabled_ns);
}

static struct history_span span(const struct history *history)
{
    const struct timeline *const timeline = (const struct timeline *)history;

    return (struct history_span){time_after(timeline, 0),
                                 time_after(timeline, timeline->interval_count)};
}

static size_t intervals_ended_by(const struct timeline *timeline, uint64_t time_ns)
{
    size_t low = 0, high = timeline->interval_count;

    while (low < high) {
        const size_t middle = high - (high - low) / 2;

        if (time_after(timeline, middle) <= time_ns)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static struct reading total_after(const struct timeline *timeline, const struct curve *curve,
                                  size_t interval_count)
{
    size_t low = 0, high = curve->count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (curve->points[middle].reader.next_interval <= interval_count)
            low = middle + 1;
        else
            high = middle;
    }

    struct point point =
        low ? curve->points[low - 1] : (struct point){.reader = series_start(curve->track)};
    struct import_sample sample;

    while (series_next(&point.reader, &sample) && sample.interval < interval_count)
        add_sample(timeline, curve->scaling, &sample, &point.total);
    if (curve->scaling->event->omits_zeros)
        point.total.watched_ns = time_after(timeline, interval_count);
    return point.total;
}

static void take(const struct timeline *timeline, size_t interval_count, struct snapshot *snapshot)
{
    snapshot_set_schema(snapshot, timeline->schema);
    snapshot->time_ns = time_after(timeline, interval_count);
    snapshot->readings[0] =
        (struct reading){.count = interval_count, .watched_ns = snapshot->time_ns};
    for (size_t i = 1; i < timeline->schema->reading_count; i++)
        snapshot->readings[i] = total_after(timeline, &timeline->curves[i], interval_count);
}

static void at(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct timeline *const timeline = (const struct timeline *)history;

    take(timeline, intervals_ended_by(timeline, time_ns), snapshot);
}

static bool next(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct timeline *const timeline = (const struct timeline *)history;
    const size_t ended =
        time_ns < time_after(timeline, 0) ? 0 : intervals_ended_by(timeline, time_ns) + 1;

    if (ended <= timeline->interval_count)
        take(timeline, ended, snapshot);
    return ended <= timeline->interval_count;
}

bool run_builder_has_time(const struct run_builder *draft)
{
    for (size_t i = 0; i < draft->interval_count; i++)
        if (draft->ends_ns[i] <= (i ? draft->ends_ns[i - 1] : draft->start_ns))
            return false;
    return true;
}

struct timeline *timeline_new(struct arena *arena, const struct run_builder *draft,
                              struct schema *schema)
{
    struct timeline *const timeline = ARENA_NEW(arena, struct timeline, 1);

    *timeline = (struct timeline){
        .history = {.span = span, .at = at, .next = next},
        .arena = arena,
        .schema = schema,
        .start_ns = draft->start_ns,
        .ends_ns = run_builder_has_time(draft) ? draft->ends_ns : NULL,
        .interval_count = draft->interval_count,
        .curves = ARENA_NEW(arena, struct curve, 1 + draft->track_count),
    };
    schema->reading_count = 1;
    schema->presence_of_cpu = ARENA_NEW(arena, uint32_t, schema->machine->cpu_limit);
    return timeline;
}

/* A power of ten, so that weights with few decimals stay exact. */
static double find_weight_limit(const struct import_event *event)
{
    double largest = 0;
    struct import_sample sample;

    for (size_t place = 0; event->level && place < event->track_count; place++)
        for (struct series_reader reader = series_start(event->tracks[place]);
             series_next(&reader, &sample);)
            largest = fmax(largest, sample.weight);
    return largest > 0 ? pow(10, ceil(log10(largest))) : 1;
}

/* Totals are whole numbers, so values are kept in units of their last decimal, if that fits. */
static int choose_decimals(const struct timeline *timeline, const struct scaling *scaling)
{
    const struct import_event *const event = scaling->event;
    double largest = 1;
    struct import_sample sample;

    for (size_t place = 0; place < event->track_count; place++) {
        double sum = 0;

        for (struct series_reader reader = series_start(event->tracks[place]);
             series_next(&reader, &sample);)
            if (!isnan(sample.value))
                sum += fabs(sample.value) * (double)weight_us(timeline, scaling, &sample);
        largest = fmax(largest, sum);
    }
    return MIN(event->decimals, (int)floor(log10(LARGEST_COUNT / largest)));
}

static uint32_t add_curve(struct timeline *timeline, const struct scaling *scaling,
                          const struct series *track)
{
    struct point point = {.reader = series_start(track)};
    struct import_sample sample;
    size_t sample_count = 0;

    for (struct series_reader reader = point.reader; series_next(&reader, &sample);)
        sample_count++;

    const size_t count = sample_count / SAMPLES_FOR_A_POINT;
    struct point *const points = ARENA_NEW(timeline->arena, struct point, count);

    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < SAMPLES_FOR_A_POINT && series_next(&point.reader, &sample); j++)
            add_sample(timeline, scaling, &sample, &point.total);
        points[i] = point;
    }
    timeline->curves[timeline->schema->reading_count] =
        (struct curve){scaling, track, points, count};
    return (uint32_t)timeline->schema->reading_count++;
}

/* The file gives a value of a core or a package on one of its CPUs. It holds for them all. */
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

void timeline_add(struct timeline *timeline, const struct run_builder *draft,
                  const struct import_event *event, struct channel *channel)
{
    const uint32_t cpu_limit = timeline->schema->machine->cpu_limit;
    uint32_t *const readings = ARENA_NEW(timeline->arena, uint32_t, cpu_limit);
    struct scaling *const scaling = ARENA_NEW(timeline->arena, struct scaling, 1);

    *scaling = (struct scaling){.event = event, .weight_limit = find_weight_limit(event)};
    scaling->factor = pow(10, choose_decimals(timeline, scaling));
    memset(readings, 0xff, cpu_limit * sizeof(*readings)); /* NO_READING */
    for (size_t i = 0; i < event->track_count; i++)
        if (event->tracks[i])
            readings[draft->places[i]->number] = add_curve(timeline, scaling, event->tracks[i]);
    share_readings(timeline->schema, event->domain, readings);
    channel->reading_of_cpu = readings;
    channel->scale = event->scale / scaling->factor;
}

const struct history *timeline_history(const struct timeline *timeline)
{
    return &timeline->history;
}
