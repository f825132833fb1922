#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/number.h"
#include "publish.h"

#define LARGEST_COUNT 4e18
#define COVERAGE_STEPS 10000 /* tools print it as a percentage with two decimals */

/* A reading's total from the end of an interval on. */
struct point {
    size_t interval;
    struct reading total;
};

struct curve {
    const struct point *points;
    size_t count;
};

struct timeline {
    struct history history; /* first, so that it converts */
    struct schema *schema;
    uint64_t *times_ns; /* the start, then the end of each interval */
    size_t interval_count;
    struct curve *curves; /* by reading */
};

static struct history_span span(const struct history *history)
{
    const struct timeline *const timeline = (const struct timeline *)history;

    return (struct history_span){0, timeline->times_ns[timeline->interval_count]};
}

static size_t intervals_ended_by(const struct timeline *timeline, uint64_t time_ns)
{
    size_t low = 0, high = timeline->interval_count;

    while (low < high) {
        const size_t middle = high - (high - low) / 2;

        if (timeline->times_ns[middle] <= time_ns)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static struct reading total_after(const struct curve *curve, size_t interval_count)
{
    size_t low = 0, high = curve->count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (curve->points[middle].interval < interval_count)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? curve->points[low - 1].total : (struct reading){0};
}

static void take(const struct timeline *timeline, size_t interval_count, struct snapshot *snapshot)
{
    snapshot_set_schema(snapshot, timeline->schema);
    snapshot->time_ns = timeline->times_ns[interval_count];
    snapshot->readings[0] = (struct reading){.watched_ns = snapshot->time_ns};
    for (size_t i = 1; i < timeline->schema->reading_count; i++)
        snapshot->readings[i] = total_after(&timeline->curves[i], interval_count);
}

static void at(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct timeline *const timeline = (const struct timeline *)history;

    take(timeline, intervals_ended_by(timeline, time_ns), snapshot);
}

static bool next(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct timeline *const timeline = (const struct timeline *)history;
    const size_t ended = intervals_ended_by(timeline, time_ns);

    if (ended < timeline->interval_count)
        take(timeline, ended + 1, snapshot);
    return ended < timeline->interval_count;
}

bool publish_has_time(const struct draft *draft)
{
    for (size_t i = 0; i < draft->interval_count; i++)
        if (draft->ends_ns[i] <= (i ? draft->ends_ns[i - 1] : 0))
            return false;
    return true;
}

struct timeline *timeline_new(const struct draft *draft, struct schema *schema)
{
    struct arena *const arena = &draft->import->store->arena;
    struct timeline *const timeline = ARENA_NEW(arena, struct timeline, 1);
    const bool has_time = publish_has_time(draft);

    *timeline = (struct timeline){
        .history = {.span = span, .at = at, .next = next},
        .schema = schema,
        .times_ns = ARENA_NEW(arena, uint64_t, draft->interval_count + 1),
        .interval_count = draft->interval_count,
    };
    for (size_t i = 0; i < draft->interval_count; i++)
        timeline->times_ns[i + 1] = has_time ? draft->ends_ns[i] : (i + 1) * NS_PER_S;
    *ARENA_PUSH(arena, timeline->curves, schema->reading_count) = (struct curve){0};
    schema->presence_of_cpu = ARENA_NEW(arena, uint32_t, schema->machine->cpu_limit);
    return timeline;
}

static uint64_t watched_ns(const struct timeline *timeline, const struct sample *sample)
{
    return sample->watched_ns
               ?: timeline->times_ns[sample->interval + 1] - timeline->times_ns[sample->interval];
}

/* What a value is multiplied by. A lone interval needs no weight, which leaves room for digits. */
static uint64_t weight_us(const struct timeline *timeline, const struct event *event,
                          const struct sample *sample)
{
    return event->level && timeline->interval_count > 1
               ? watched_ns(timeline, sample) / NS_PER_US + 1
               : 1;
}

/* Totals are whole numbers, so values are kept in units of their last decimal, if that fits. */
static int choose_decimals(const struct timeline *timeline, const struct event *event)
{
    double largest = 1;

    for (size_t place = 0; place < event->track_count; place++) {
        const struct track *const track = &event->tracks[place];
        double sum = 0;

        for (size_t i = 0; i < track->count; i++)
            if (!isnan(track->samples[i].value))
                sum += fabs(track->samples[i].value) *
                       (double)weight_us(timeline, event, &track->samples[i]);
        largest = fmax(largest, sum);
    }
    return MIN(event->decimals, (int)floor(log10(LARGEST_COUNT / largest)));
}

static void add_sample(const struct timeline *timeline, const struct event *event,
                       const struct sample *sample, double factor, struct reading *total)
{
    const uint64_t weight = weight_us(timeline, event, sample);
    const uint64_t step_ns = watched_ns(timeline, sample) / COVERAGE_STEPS + 1;
    const uint64_t enabled_ns = event->level ? weight * NS_PER_US : step_ns * COVERAGE_STEPS;

    total->watched_ns += watched_ns(timeline, sample);
    if (isnan(sample->value)) {
        total->enabled_ns += sample->coverage < 1 ? enabled_ns : 0;
        return;
    }
    total->count += (uint64_t)llround(sample->value * factor) * weight;
    total->enabled_ns += enabled_ns;
    total->counted_ns += enabled_ns;
    total->running_ns += (uint64_t)llround(sample->coverage * (double)enabled_ns);
}

static uint32_t add_curve(struct timeline *timeline, struct arena *arena, const struct event *event,
                          const struct track *track, double factor)
{
    struct point *const points = ARENA_NEW(arena, struct point, track->count);
    struct reading total = {0};

    for (size_t i = 0; i < track->count; i++) {
        add_sample(timeline, event, &track->samples[i], factor, &total);
        points[i] = (struct point){track->samples[i].interval, total};
    }
    *ARENA_PUSH(arena, timeline->curves, timeline->schema->reading_count) =
        (struct curve){points, track->count};
    return (uint32_t)timeline->schema->reading_count - 1;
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

void timeline_add(struct timeline *timeline, const struct draft *draft, const struct event *event,
                  struct channel *channel)
{
    struct arena *const arena = &draft->import->store->arena;
    const uint32_t cpu_limit = timeline->schema->machine->cpu_limit;
    uint32_t *const readings = ARENA_NEW(arena, uint32_t, cpu_limit);
    const double factor = pow(10, choose_decimals(timeline, event));

    memset(readings, 0xff, cpu_limit * sizeof(*readings)); /* NO_READING */
    for (size_t i = 0; i < event->track_count; i++)
        if (event->tracks[i].count)
            readings[draft->places[i]->number] =
                add_curve(timeline, arena, event, &event->tracks[i], factor);
    share_readings(timeline->schema, event->domain, readings);
    channel->reading_of_cpu = readings;
    channel->scale = event->scale / factor;
}

const struct history *timeline_history(const struct timeline *timeline)
{
    return &timeline->history;
}
