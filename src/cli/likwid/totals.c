#include "totals.h"

#include <math.h>

#include "percore/base/number.h"
#include "percore/metric/table.h"

struct likwid_totals likwid_totals_new(struct arena *arena, const struct schema *schema,
                                       const struct bound_group *group, size_t number)
{
    return (struct likwid_totals){
        .group = group,
        .number = number,
        .machine = schema->machine,
        .cpus = schema->measured,
        .coverage = 1,
        .counts =
            ARENA_NEW(arena, struct likwid_count, group->event_count * schema->measured.count),
    };
}

static bool is_level(const struct schema *schema, const struct bound_event *event, uint32_t cpu)
{
    const struct binding *const binding = &event->bindings[schema->machine->cpus[cpu].type];

    return binding->term_count && schema->channels[binding->terms[0].channel].level;
}

void likwid_totals_add(struct likwid_totals *totals, const struct snapshot *from,
                       const struct snapshot *to)
{
    const double seconds = seconds_from_ns(to->time_ns - from->time_ns);
    struct bound_group events = *totals->group;
    struct arena arena = {0};

    events.shown_event_count = events.event_count;
    events.metric_count = 0;

    const struct table *const table = table_build(&arena, from, to, &events, BY_CPU);

    totals->seconds += seconds;
    for (size_t event = 0; event < events.event_count; event++) {
        for (size_t column = 0; column < totals->cpus.count; column++) {
            const struct cell *const cell = &table->rows[ROW_EVENT][event].cells[column];
            struct likwid_count *const count = &totals->counts[event * totals->cpus.count + column];

            count->level = is_level(to->schema, &events.events[event], totals->cpus.cpus[column]);
            count->shared |= cell->absence == ABSENT_SHARED;
            count->missed_s += cell->absence == ABSENT_NOT_COUNTED ? seconds : 0;
            if (cell->absence)
                continue;
            count->sum += cell->value * (count->level ? seconds : 1);
            count->counted_s += seconds;
            totals->coverage = fmin(totals->coverage, cell->coverage);
        }
    }
    arena_free(&arena);
}

double likwid_seconds(const struct likwid_totals *totals, size_t column)
{
    return totals->region ? totals->calls[column].seconds : totals->seconds;
}

double likwid_event(const struct likwid_totals *totals, size_t event, size_t column)
{
    const struct likwid_count *const count = &totals->counts[event * totals->cpus.count + column];

    if (count->counted_s == 0)
        return count->shared ? 0 : NAN;
    if (count->level)
        return count->sum / count->counted_s;
    return count->sum + round(count->sum * count->missed_s / count->counted_s);
}

static double domain_value(const struct likwid_totals *totals, size_t event, size_t column)
{
    const enum domain domain = totals->group->events[event].domain;
    const struct cpu *const cpus = totals->machine->cpus;
    double sum = 0;

    if (domain == DOMAIN_CPU || totals->group->events[event].constant)
        return likwid_event(totals, event, column);
    for (size_t other = 0; other < totals->cpus.count; other++)
        if (cpus[totals->cpus.cpus[other]].instance[domain] ==
            cpus[totals->cpus.cpus[column]].instance[domain])
            sum += likwid_event(totals, event, other);
    return sum;
}

/* If a formula uses any event of a single CPU, its shared events, such as a socket's, have their
 * full count on every CPU and not only on the first. */
double likwid_metric(const struct likwid_totals *totals, size_t metric, size_t column)
{
    const struct bound_group *const group = totals->group;
    const struct bound_metric *const bound = &group->metrics[metric];
    struct arena arena = {0};
    double *const inputs = ARENA_NEW(&arena, double, INPUT_FIRST_EVENT + group->event_count);
    bool mixed = false, complete = true;

    for (size_t i = 0; i < bound->event_count; i++)
        mixed |= group->events[bound->events[i]].domain == DOMAIN_CPU &&
                 !group->events[bound->events[i]].constant;
    inputs[INPUT_TIME] = likwid_seconds(totals, column);
    inputs[INPUT_CPUS] = 1;
    for (size_t i = 0; i < bound->event_count; i++) {
        const double value =
            (mixed ? domain_value : likwid_event)(totals, bound->events[i], column);

        inputs[INPUT_FIRST_EVENT + bound->events[i]] = value;
        complete &= !isnan(value);
    }

    const double value = complete ? formula_evaluate(bound->formula, inputs) : NAN;

    arena_free(&arena);
    return value;
}
