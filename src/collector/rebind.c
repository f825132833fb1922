/* Changes to a group's bindings after its formulas have been settled. */
#include "planner.h"

/* The first of a metric's events that is absent; NULL if the metric can be measured. */
static const struct binding *find_obstacle(const struct bound_group *bound,
                                           const struct bound_metric *metric, size_t type)
{
    for (size_t i = 0; i < metric->event_count; i++)
        if (bound->events[metric->events[i]].bindings[type].absence)
            return &bound->events[metric->events[i]].bindings[type];
    return NULL;
}

/* If metrics use the event, yet each of them lacks another: one that is lacking. Else NULL. */
static const struct binding *why_useless(const struct bound_group *bound, size_t event, size_t type)
{
    const struct binding *obstacle = NULL;

    for (const struct bound_metric *metric = bound->metrics;
         metric < bound->metrics + bound->metric_count; metric++)
        for (size_t i = 0; i < metric->event_count; i++)
            if (metric->events[i] == event && !(obstacle = find_obstacle(bound, metric, type)))
                return NULL;
    return obstacle;
}

static bool takes_core_counter(const struct planner *planner, const struct binding *binding)
{
    const struct request *const request =
        binding->term_count ? &planner->entries[binding->terms[0].channel]->request : NULL;

    return request && request->source == &perf_source &&
           request->encoding.pmus[0]->kind == PMU_CORE;
}

/* Earlier schemas may point to the events, so changes go to a copy. */
static struct bound_event *copy_events(struct planner *planner, struct bound_group *bound)
{
    struct bound_event *const events =
        ARENA_COPY(&planner->arena, bound->events, bound->event_count);

    bound->events = events;
    return events;
}

void rebind_without_useless_events(struct planner *planner, struct bound_group *bound)
{
    const size_t type_count = planner->machine->core_type_count;
    const struct bound_group before = *bound;

    if (bound->group->custom || bound->group->path)
        return;

    struct bound_event *const events = copy_events(planner, bound);

    for (size_t i = 0; i < bound->event_count; i++) {
        struct binding *const bindings =
            ARENA_COPY(&planner->arena, events[i].bindings, type_count);

        events[i].bindings = bindings;
        for (size_t type = 0; type < type_count; type++)
            if (takes_core_counter(planner, &bindings[type]))
                bindings[type] = *(why_useless(&before, i, type) ?: &bindings[type]);
    }
}

static const struct binding *bind_anew(struct planner *planner, const struct bound_group *bound,
                                       size_t index)
{
    const struct group_event unlisted = {bound->events[index].name, "", .options = ""};
    struct group_event wanted =
        index < bound->group->event_count ? bound->group->events[index] : unlisted;
    struct named_event named;
    struct error error;

    wanted.lenient = true; /* the name has been understood before, so nothing is bad input */
    event_resolve(planner, &wanted, &(struct suggestion){.wanted = wanted.name}, &named, &error);
    event_probe(planner, &named);
    return named.bindings;
}

/* What counts already keeps its channels, and so its totals. */
void planner_bind_newcomers(struct planner *planner, struct bound_group *bound,
                            size_t earlier_type_count)
{
    const size_t type_count = planner->machine->core_type_count;
    struct bound_event *const events = copy_events(planner, bound);

    for (size_t i = 0; i < bound->event_count; i++) {
        struct binding *const bindings = ARENA_NEW(&planner->arena, struct binding, type_count);
        const struct binding *fresh = NULL;

        for (size_t type = 0; type < type_count; type++) {
            const bool is_bound =
                type < earlier_type_count && events[i].bindings[type].absence != ABSENT_OFFLINE;

            if (!is_bound && !fresh)
                fresh = bind_anew(planner, bound, i);
            bindings[type] = is_bound ? events[i].bindings[type] : fresh[type];
        }
        events[i].bindings = bindings;
    }
    rebind_without_useless_events(planner, bound);
}
