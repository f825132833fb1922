#include "percore/bind/availability.h"

#include <string.h>

static struct availability formula_availability(const struct resolver *resolver,
                                                const struct bound_group *bound,
                                                const struct bound_metric *metric)
{
    struct availability availability = {.absence = PRESENT};

    for (size_t type = 0; type < resolver->machine->core_type_count; type++) {
        const struct binding *absent = NULL;
        struct availability present = {.absence = PRESENT};

        if (!resolver->type_is_measured[type])
            continue;
        for (size_t i = 0; i < metric->event_count; i++) {
            const struct binding *const binding = &bound->events[metric->events[i]].bindings[type];

            /* More rights would not help a metric that also lacks an event. */
            if (binding->absence && (!absent || (absent->absence == ABSENT_DENIED &&
                                                 binding->absence != ABSENT_DENIED)))
                absent = binding;
            if (!present.cause)
                present = binding_availability(binding);
        }
        if (!absent)
            return present;
        availability = availability_prefer_denied(availability, binding_availability(absent));
    }
    return availability;
}

struct availability bind_availability(const struct resolver *resolver,
                                      const struct bound_group *bound,
                                      const struct bound_metric *metric)
{
    const struct group *const group = bound->group;
    const struct availability availability = formula_availability(resolver, bound, metric);

    for (size_t i = group_metric_rows(group); availability.absence && i < group->metric_count;
         i++) {
        if (strcmp(group->metrics[i].name, metric->name) != 0)
            continue;

        const struct availability variant =
            formula_availability(resolver, bound, &bound->metrics[i]);

        if (!variant.absence)
            return variant;
    }
    return availability;
}

struct availability bind_row_availability(const struct resolver *resolver,
                                          const struct bound_group *bound, size_t row,
                                          const char **name)
{
    const struct bound_metric metric =
        row < bound->event_count
            ? (struct bound_metric){bound->events[row].name, .events = &row, .event_count = 1}
            : bound->metrics[row - bound->event_count];

    *name = metric.name;
    return bind_availability(resolver, bound, &metric);
}

/*
 * Most runs have no quota, and some do not track tasks, by choice. Neither is a fault, so a
 * built-in group drops those metrics without a warning. Its table still lists them as left out.
 */
static bool is_often_absent(const struct bound_group *bound, size_t row)
{
    static const char *const names[] = {"cgroup.periods", "proc.wait", "task.wait",
                                        "task.preemptions"};

    if (bound->group->path || bound->group->custom || row < bound->event_count)
        return false;

    const struct bound_metric *const metric = &bound->metrics[row - bound->event_count];

    for (size_t i = 0; i < metric->event_count; i++)
        for (size_t j = 0; j < COUNT_OF(names); j++)
            if (strcmp(bound->events[metric->events[i]].name, names[j]) == 0)
                return true;
    return false;
}

const char *bind_describe_missing(const struct resolver *resolver, const struct bound_group *bound)
{
    struct arena *const arena = resolver->arena;
    struct missing_rows {
        const char *names, *cause;
    } *missing = NULL;
    size_t count = 0;
    const char *text = NULL;

    for (size_t row = bound->metric_count ? bound->event_count : 0;
         row < bound->event_count + bound->metric_count - bound->group->variant_count; row++) {
        const char *name;
        const char *const cause =
            availability_text(arena, bind_row_availability(resolver, bound, row, &name));
        size_t i = 0;

        if (!cause || is_often_absent(bound, row))
            continue;
        while (i < count && strcmp(missing[i].cause, cause) != 0)
            i++;
        if (i == count)
            *ARENA_PUSH(arena, missing, count) = (struct missing_rows){NULL, cause};
        missing[i].names = text_join(arena, missing[i].names, ", ", name);
    }
    for (size_t i = 0; i < count; i++)
        text = text_join(arena, text, ". ",
                         arena_printf(arena, "No %s: %s", missing[i].names, missing[i].cause));
    for (size_t i = 0; i < bound->group->metric_count; i++) {
        const struct group_metric *const metric = &bound->group->metrics[i];

        if (metric->fault)
            text = text_join(arena, text, ". ",
                             arena_printf(arena, "No %s: %s:%u: %s", metric->name,
                                          bound->group->path ?: bound->group->name, metric->line,
                                          metric->fault));
    }
    return text;
}

size_t bind_first_own_metric(const struct bound_group *bound)
{
    static const char *const preamble[] = {"Runtime (RDTSC) [s]", "Runtime unhalted [s]",
                                           "Clock [MHz]", "Uncore Clock [MHz]", "CPI"};
    size_t count = 0;

    if (!bound->metric_count || strcmp(bound->metrics[0].name, preamble[0]) != 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(preamble) && count < bound->metric_count; i++)
        count += strcmp(bound->metrics[count].name, preamble[i]) == 0;
    return count < bound->metric_count ? count : 0;
}

/* Time and the base clock alone are no measurement, and nor is the preamble of LIKWID's groups. */
static bool measures_something(const struct bound_group *bound, size_t row)
{
    const size_t preamble_count = bind_first_own_metric(bound);

    if (row < bound->event_count + preamble_count)
        return row < bound->group->event_count && !preamble_count;

    const struct bound_metric *const metric = &bound->metrics[row - bound->event_count];

    for (size_t i = 0; i < metric->event_count; i++)
        if (!bound->events[metric->events[i]].constant)
            return true;
    return false;
}

/* An event that a wildcard brought in was not asked for by name, and nor was its metric. */
static bool is_optional(const struct bound_group *bound, size_t row)
{
    if (row < bound->event_count)
        return row < bound->group->event_count && bound->group->events[row].optional;
    return bound->group->metrics[row - bound->event_count].optional;
}

bool bind_require(const struct resolver *resolver, const struct bound_group *bound,
                  struct error *error)
{
    struct availability reason = {.absence = PRESENT};
    bool any_present = false;

    if (bound->group->needs_smt_off && resolver->machine->smt)
        return error_set(error, STATUS_UNMEASURABLE,
                         "the group %s needs SMT off (REQUIRE_NOHT), and it is on",
                         bound->group->name);
    for (size_t row = 0; row < bound->event_count + bound->metric_count; row++) {
        const char *name;
        const struct availability availability = bind_row_availability(resolver, bound, row, &name);

        if (availability.absence && bound->group->custom && !is_optional(bound, row))
            return error_set(error, STATUS_UNMEASURABLE, "cannot measure '%s' (%s): %s", name,
                             absence_names[availability.absence],
                             availability_text(resolver->arena, availability));
        if (measures_something(bound, row)) {
            any_present |= !availability.absence;
            reason = availability_prefer_denied(reason, availability);
        }
    }
    return any_present || !reason.cause ||
           error_set(error, STATUS_UNMEASURABLE, "nothing of the group %s can be measured: %s",
                     bound->group->name, availability_text(resolver->arena, reason));
}
