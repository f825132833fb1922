#include "measurement.h"

#include <math.h>

#include "percore/base/number.h"

/* In a shorter window, one tick more or less changes a share of the time by over a quarter. */
#define SHORTEST_TICKED_NS (4 * TICK_NS)
/* In a window of this length, rounding to ticks changes a share by at most 2 percentage points. */
#define SHORTEST_UNROUNDED_NS (50 * TICK_NS)
/* A share that lay further outside 0 to 100 % than this is marked as an estimate. */
#define MOST_UNMARKED_POINTS 1

/* A time that is counted in ticks is assumed to miss one tick, which marks it as an estimate. */
static double tick_coverage(const struct channel *channel, const struct reading *gain)
{
    const bool is_estimate = channel->ticks == TICKS_SAMPLED ||
                             (channel->ticks && gain->watched_ns < SHORTEST_UNROUNDED_NS);

    return is_estimate ? 1 - (double)TICK_NS / (double)gain->watched_ns : 1;
}

static enum absence absence_of(const struct schema *schema, const struct channel *channel,
                               const struct reading *gain, bool online)
{
    /* An imported file may round the time for which an event ran down to 0. */
    const bool had_turn = schema->origin ? gain->counted_ns : gain->running_ns;

    /* What a CPU counted before it went offline is not lost. */
    if (!online && (channel->domain != DOMAIN_CPU || gain->counted_ns == 0))
        return ABSENT_OFFLINE;
    if (gain->watched_ns == 0 || (gain->enabled_ns > 0 && !had_turn) ||
        (channel->ticks && gain->watched_ns < SHORTEST_TICKED_NS) ||
        (channel->has_blind_spells && gain->watched_ns != gain->enabled_ns))
        return ABSENT_NOT_COUNTED;
    if (gain->counted_ns)
        return PRESENT;
    /* Where a task did not run, it had no level, but its counts are a measured 0. */
    if (channel->level)
        return ABSENT_UNDEFINED;
    /* An imported file states its zeros, so what it leaves out is unknown. */
    return schema->origin ? ABSENT_NOT_COUNTED : PRESENT;
}

/* Dividing by 100 gives the nearest number to a decimal fraction; multiplying by 0.01 may not. */
double measurement_scaled(double count, double scale)
{
    const double divisor = round(1 / scale);

    return 1 / divisor == scale ? count / divisor : count * scale;
}

static double value_of(const struct schema *schema, const struct channel *channel,
                       const struct reading *gain)
{
    /* Only another tool's file may give a negative value. */
    const double count = schema->origin ? (double)(__int128)gain->count : (double)gain->count;

    if (channel->level)
        return measurement_scaled(count / ((double)gain->counted_ns / NS_PER_US), channel->scale);
    if (gain->counted_ns == gain->enabled_ns)
        return measurement_scaled(count, channel->scale);
    /* Reads in which the counter never ran are filled in from those in which it did. */
    return measurement_scaled(round(count * (double)gain->enabled_ns / (double)gain->counted_ns),
                              channel->scale);
}

/* The sum gets the times of the term that has the lowest coverage. */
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

/* Tells why a CPU has no reading. A pinned task may move to a CPU that is not measured, where only
 * its own events are counted. */
static enum absence why_unread(const struct schema *schema, uint32_t cpu)
{
    for (size_t i = 0; i < schema->measured.count; i++)
        if (schema->measured.cpus[i] == cpu)
            return ABSENT_UNSUPPORTED;
    return schema->origin ? ABSENT_UNSUPPORTED : ABSENT_NOT_COUNTED;
}

static struct measurement take_presence(const struct snapshot *from, const struct snapshot *to,
                                        uint32_t cpu)
{
    const uint64_t window_ns = to->time_ns - from->time_ns;
    const uint64_t online_ns =
        snapshot_difference(from, to, to->schema->presence_of_cpu[cpu]).watched_ns;

    return (struct measurement){
        .absence = window_ns && !online_ns ? ABSENT_OFFLINE : PRESENT,
        .value = window_ns ? (double)online_ns / (double)window_ns : 1,
        .watched_s = seconds_from_ns(window_ns),
    };
}

struct measurement measurement_take(const struct snapshot *from, const struct snapshot *to,
                                    const struct bound_event *event, uint32_t cpu)
{
    const struct schema *const schema = to->schema;
    const bool online = !take_presence(from, to, cpu).absence;
    const struct binding *const binding = &event->bindings[schema->machine->cpus[cpu].type];
    struct measurement sum = {.absence = binding->absence};

    if (binding->absence && !online)
        sum.absence = ABSENT_OFFLINE;

    for (size_t i = 0; i < binding->term_count && !sum.absence; i++) {
        const struct channel *const channel = &schema->channels[binding->terms[i].channel];
        const uint32_t reading = channel->reading_of_cpu[cpu];

        if (reading == NO_READING)
            return (struct measurement){.absence =
                                            online ? why_unread(schema, cpu) : ABSENT_OFFLINE};

        const struct reading gain = snapshot_difference(from, to, reading);

        sum.absence = absence_of(schema, channel, &gain, online);
        if (sum.absence)
            sum.enabled_s = seconds_from_ns(gain.enabled_ns);
        else
            add_term(&sum, channel, &gain,
                     binding->terms[i].weight * value_of(schema, channel, &gain));
    }
    return sum;
}

/* A task's counters give the nominal clock only where the task ran. This copies it to the rest. */
static void copy_constant(struct measurement *measurements, size_t count)
{
    const struct measurement *best = NULL;

    for (const struct measurement *it = measurements; it < measurements + count; it++)
        if (!it->absence && (!best || it->running_s > best->running_s))
            best = it;
    for (size_t i = 0; best && i < count; i++)
        if (measurements[i].absence == ABSENT_UNDEFINED)
            measurements[i] = *best;
}

struct measurements *measurements_take(struct arena *arena, const struct snapshot *from,
                                       const struct snapshot *to, const struct bound_group *group,
                                       struct cpu_list cpus)
{
    const struct measurements all = {
        .schema = to->schema,
        .group = group,
        .cpus = cpus,
        .of_event = ARENA_NEW(arena, struct measurement *, group->event_count),
        .presence = ARENA_NEW(arena, struct measurement, cpus.count),
        .column_of = ARENA_NEW(arena, size_t, cpus.count),
    };

    for (size_t i = 0; i < cpus.count; i++)
        all.presence[i] = take_presence(from, to, cpus.cpus[i]);
    for (size_t event = 0; event < group->event_count; event++) {
        all.of_event[event] = ARENA_NEW(arena, struct measurement, cpus.count);
        for (size_t i = 0; i < cpus.count; i++)
            all.of_event[event][i] =
                measurement_take(from, to, &group->events[event], cpus.cpus[i]);
        if (group->events[event].constant && !to->schema->origin)
            copy_constant(all.of_event[event], cpus.count);
    }
    return ARENA_COPY(arena, &all, 1);
}

struct bound_metric measurement_metric_of(const struct bound_group *group, const size_t *event,
                                          struct formula *formula)
{
    const struct bound_event *const bound = &group->events[*event];

    *formula = (struct formula){.kind = FORMULA_INPUT, .input = INPUT_FIRST_EVENT + *event};
    return (struct bound_metric){bound->name, formula, event, 1, {bound->name, bound->unit}};
}

struct cell measurement_apply(const struct formula *formula, const double *inputs, double coverage)
{
    const double value = formula_evaluate(formula, inputs);
    const double clamped_by = formula_clamped_by(formula, inputs, value);

    if (clamped_by > MOST_UNMARKED_POINTS)
        coverage = fmin(coverage, 1 - clamped_by / 100);
    if (isfinite(value))
        return (struct cell){.value = value, .coverage = coverage};
    return (struct cell){.absence = formula_rejects_counts(formula, inputs) ? ABSENT_NOT_COUNTED
                                                                            : ABSENT_UNDEFINED};
}
