#include "measurement.h"

#include <math.h>

#include "percore/base/number.h"

static enum absence absence_of(const struct channel *channel, const struct reading *gain,
                               bool online)
{
    /* What a CPU counted before it went offline is not lost. */
    if (!online && (channel->domain != DOMAIN_CPU || gain->counted_ns == 0))
        return ABSENT_OFFLINE;
    if (gain->watched_ns == 0 || (gain->enabled_ns > 0 && gain->counted_ns == 0))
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
    const double running_s = seconds_from_ns(gain->running_ns);

    sum->value += value;
    sum->watched_s = fmax(sum->watched_s, seconds_from_ns(gain->watched_ns));
    sum->level = channel->level;
    if (sum->enabled_s == 0 || running_s * sum->enabled_s < sum->running_s * enabled_s) {
        sum->enabled_s = enabled_s;
        sum->running_s = running_s;
    }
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
            return (struct measurement){.absence = online ? ABSENT_UNSUPPORTED : ABSENT_OFFLINE};

        const struct reading gain = snapshot_difference(from, to, reading);

        sum.absence = absence_of(channel, &gain, online);
        /* A file gives its zeros; where it gives nothing, nothing is known. */
        if (!sum.absence && schema->origin && gain.counted_ns == 0)
            sum.absence = ABSENT_NOT_COUNTED;
        if (!sum.absence)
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
