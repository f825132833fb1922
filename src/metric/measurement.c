#include "measurement.h"

#include <math.h>

#include "percore/base/number.h"

/* With fewer ticks, one more or less changes a share by over a quarter. */
#define SHORTEST_TICKED_NS (4 * TICK_NS)
/* From here on, rounding changes a share by 2 points at most. */
#define SHORTEST_UNROUNDED_NS (50 * TICK_NS)

static bool is_too_coarse(const struct channel *channel, const struct reading *gain)
{
    return channel->ticks && gain->watched_ns < SHORTEST_TICKED_NS;
}

/* A time that rests on ticks is taken to miss one, which marks it as an estimate. */
static double tick_coverage(const struct channel *channel, const struct reading *gain)
{
    const bool is_estimate = channel->ticks == TICKS_SAMPLED ||
                             (channel->ticks && gain->watched_ns < SHORTEST_UNROUNDED_NS);

    return is_estimate ? 1 - (double)TICK_NS / (double)gain->watched_ns : 1;
}

static enum absence absence_of(const struct schema *schema, const struct channel *channel,
                               const struct reading *gain, bool online)
{
    /* A file may round the time for which an event ran down to 0. */
    const bool had_turn = schema->origin ? gain->counted_ns : gain->running_ns;

    /* What a CPU counted before it went offline is not lost. */
    if (!online && (channel->domain != DOMAIN_CPU || gain->counted_ns == 0))
        return ABSENT_OFFLINE;
    if (gain->watched_ns == 0 || (gain->enabled_ns > 0 && !had_turn) ||
        is_too_coarse(channel, gain) ||
        (channel->has_blind_spells && gain->watched_ns != gain->enabled_ns))
        return ABSENT_NOT_COUNTED;
    /* Where a task did not run, its counts are a measured 0, but it had no level. */
    return channel->level && gain->counted_ns == 0 ? ABSENT_UNDEFINED : PRESENT;
}

/* Dividing by 100 gives the nearest number to a decimal fraction; multiplying by 0.01 may not. */
static double scaled(double count, double scale)
{
    const double divisor = round(1 / scale);

    return 1 / divisor == scale ? count / divisor : count * scale;
}

static double value_of(const struct schema *schema, const struct channel *channel,
                       const struct reading *gain)
{
    /* Only another tool's file may give a negative value. */
    const double count = schema->origin ? (double)(int64_t)gain->count : (double)gain->count;

    if (channel->level)
        return scaled(count / ((double)gain->counted_ns / NS_PER_US), channel->scale);
    if (gain->counted_ns == gain->enabled_ns)
        return scaled(count, channel->scale);
    /* Reads in which the counter never ran are filled in from those in which it did. */
    return scaled(round(count * (double)gain->enabled_ns / (double)gain->counted_ns),
                  channel->scale);
}

static void add_term(struct measurement *sum, const struct channel *channel,
                     const struct reading *gain, double value)
{
    const double enabled_s = seconds_from_ns(gain->enabled_ns);
    const double running_s = seconds_from_ns(gain->running_ns) * tick_coverage(channel, gain);

    sum->value += value;
    sum->watched_s = fmax(sum->watched_s, seconds_from_ns(gain->watched_ns));
    sum->level = channel->level;
    if (sum->enabled_s == 0 || running_s * sum->enabled_s < sum->running_s * enabled_s) {
        sum->enabled_s = enabled_s;
        sum->running_s = running_s;
    }
}

/* Where a task has left its CPUs, only its own events are counted. */
static enum absence why_unread(const struct schema *schema, uint32_t cpu)
{
    for (size_t i = 0; i < schema->measured.count && !schema->origin; i++)
        if (schema->measured.cpus[i] == cpu)
            return ABSENT_UNSUPPORTED;
    return schema->origin ? ABSENT_UNSUPPORTED : ABSENT_NOT_COUNTED;
}

struct measurement measurement_take(const struct snapshot *from, const struct snapshot *to,
                                    const struct bound_event *event, uint32_t cpu)
{
    const struct schema *const schema = to->schema;
    const uint64_t window_ns = to->time_ns - from->time_ns;
    const uint64_t online_ns =
        snapshot_difference(from, to, schema->presence_of_cpu[cpu]).watched_ns;
    const bool online = window_ns == 0 || online_ns > 0;

    if (!event)
        return (struct measurement){
            .absence = online ? PRESENT : ABSENT_OFFLINE,
            .value = window_ns && !schema->origin ? (double)online_ns / (double)window_ns : 1,
            .watched_s = seconds_from_ns(window_ns),
        };

    const struct binding *const binding = &event->bindings[schema->machine->cpus[cpu].type];
    struct measurement sum = {.absence =
                                  binding->absence && !online ? ABSENT_OFFLINE : binding->absence};

    for (size_t i = 0; i < binding->term_count && !sum.absence; i++) {
        const struct channel *const channel = &schema->channels[binding->terms[i].channel];
        const uint32_t reading = channel->reading_of_cpu[cpu];

        if (reading == NO_READING)
            return (struct measurement){.absence =
                                            online ? why_unread(schema, cpu) : ABSENT_OFFLINE};

        const struct reading gain = snapshot_difference(from, to, reading);

        sum.absence = absence_of(schema, channel, &gain, online);
        /* A file gives its zeros; where it gives nothing, nothing is known. */
        if (!sum.absence && schema->origin && gain.counted_ns == 0)
            sum.absence = ABSENT_NOT_COUNTED;
        if (sum.absence)
            sum.enabled_s = seconds_from_ns(gain.enabled_ns);
        else
            add_term(&sum, channel, &gain,
                     binding->terms[i].weight * value_of(schema, channel, &gain));
    }
    return sum;
}

/* A task's counter gives the nominal clock only where the task ran, but it holds everywhere. */
static void spread_constant(struct measurement *measurements, size_t count)
{
    const struct measurement *best = NULL;

    for (const struct measurement *it = measurements; it < measurements + count; it++)
        if (!it->absence && (!best || it->running_s > best->running_s))
            best = it;
    for (size_t i = 0; best && i < count; i++)
        if (measurements[i].absence == ABSENT_UNDEFINED)
            measurements[i] = *best;
}

struct measurement *measurements_take(struct arena *arena, const struct snapshot *from,
                                      const struct snapshot *to, const struct cpu_list *cpus,
                                      const struct bound_event *event)
{
    struct measurement *const measurements = ARENA_NEW(arena, struct measurement, cpus->count);

    for (size_t i = 0; i < cpus->count; i++)
        measurements[i] = measurement_take(from, to, event, cpus->cpus[i]);
    if (event && event->constant && !to->schema->origin)
        spread_constant(measurements, cpus->count);
    return measurements;
}
