#include "percore/collector/planner.h"

#include <stdlib.h>
#include <string.h>

#include "channels.h"
#include "percore/bind/bind.h"
#include "percore/source/sources.h"

struct planner {
    struct channel_table table;
    struct channel *channels; /* of the newest schema */
    size_t channel_count;
    const uint32_t *no_readings, *presence_of_cpu; /* by CPU number */
    size_t reading_count;
};

struct planner *planner_new(struct catalog *catalog, const struct machine *machine,
                            const struct target *target, const struct cpu_list *measured)
{
    struct planner *const planner = must_have(calloc(1, sizeof(*planner)));

    planner->table.catalog = catalog;
    planner->table.target = target;
    planner_set_cpus(planner, machine, measured);
    return planner;
}

void planner_free(struct planner *planner)
{
    if (planner)
        arena_free(&planner->table.arena);
    free(planner);
}

void planner_set_cpus(struct planner *planner, const struct machine *machine,
                      const struct cpu_list *measured)
{
    channel_table_set_cpus(&planner->table, machine, measured);
}

void planner_follow_task(struct planner *planner, const struct cpuset *cpus)
{
    planner->table.followed = *cpus;
}

struct channel_table *planner_channels(struct planner *planner)
{
    return &planner->table;
}

/*
 * Gives a reading to each measured CPU of a type that lacks one. The CPUs of one domain share it.
 * The map is copied before it changes, since earlier schemas point to it.
 */
static void place_readings(struct planner *planner, const uint32_t **map, enum domain domain,
                           size_t type, bool follows_task)
{
    const struct machine *const machine = planner->table.machine;
    const struct cpuset measured = cpuset_from_list(&planner->table.measured);
    const struct cpuset cpus =
        follows_task ? cpuset_union(&measured, &planner->table.followed) : measured;
    uint32_t *grown = NULL;

    CPUSET_EACH(cpu, &cpus) {
        const uint32_t instance = machine->cpus[cpu].instance[domain];

        if (machine->cpus[cpu].type != type || (*map)[cpu] != NO_READING ||
            (!machine->cpus[cpu].known && map != &planner->presence_of_cpu))
            continue;
        if (!grown)
            *map = grown = ARENA_COPY(&planner->table.arena, *map, machine->cpu_limit);
        if (grown[instance] == NO_READING)
            grown[instance] = (uint32_t)planner->reading_count++;
        grown[cpu] = grown[instance];
    }
}

static void place_group(struct planner *planner, const struct bound_group *group)
{
    for (size_t i = 0; i < group->event_count; i++) {
        for (size_t type = 0; type < planner->table.machine->core_type_count; type++) {
            const struct binding *const binding = &group->events[i].bindings[type];

            for (size_t j = 0; j < binding->term_count; j++) {
                struct channel *const channel =
                    &planner->table.entries[binding->terms[j].channel]->request.channel;

                place_readings(planner, &channel->reading_of_cpu, channel->domain, type,
                               channel->scope == SCOPE_TASK && channel->domain == DOMAIN_CPU);
            }
        }
    }
}

/* Schemas share the list for as long as no channel gains a reading. */
static const struct channel *list_channels(struct planner *planner)
{
    bool same = planner->channel_count == planner->table.entry_count;

    for (size_t i = 0; same && i < planner->table.entry_count; i++)
        same = planner->channels[i].reading_of_cpu ==
               planner->table.entries[i]->request.channel.reading_of_cpu;
    if (same)
        return planner->channels;
    planner->channel_count = planner->table.entry_count;
    planner->channels =
        ARENA_NEW(&planner->table.arena, struct channel, planner->table.entry_count);
    for (size_t i = 0; i < planner->table.entry_count; i++)
        planner->channels[i] = planner->table.entries[i]->request.channel;
    return planner->channels;
}

struct schema *planner_make_schema(struct planner *planner, const struct schema *partial)
{
    struct arena *const arena = &planner->table.arena;
    struct schema *const schema = ARENA_COPY(arena, partial, 1);

    if (!planner->presence_of_cpu) {
        const size_t bytes = planner->table.machine->cpu_limit * sizeof(uint32_t);

        planner->no_readings = memset(arena_alloc(arena, bytes, 1), 0xff, bytes);
        planner->presence_of_cpu = planner->no_readings;
    }
    for (size_t i = 0; i < planner->table.entry_count; i++)
        if (!planner->table.entries[i]->request.channel.reading_of_cpu)
            planner->table.entries[i]->request.channel.reading_of_cpu = planner->no_readings;
    for (size_t type = 0; type < planner->table.machine->core_type_count; type++)
        place_readings(planner, &planner->presence_of_cpu, DOMAIN_CPU, type, true);
    for (size_t i = 0; i < partial->group_count; i++)
        place_group(planner, &partial->groups[i]);
    if (partial->evidence)
        place_group(planner, partial->evidence);
    schema->machine = planner->table.machine;
    schema->measured = planner->table.measured;
    schema->presence_of_cpu = planner->presence_of_cpu;
    schema->channels = list_channels(planner);
    schema->channel_count = planner->table.entry_count;
    schema->groups = ARENA_COPY(arena, partial->groups, partial->group_count);
    schema->reading_count = planner->reading_count;
    return schema;
}

/* If every metric that uses the event lacks another event, returns such a binding, else NULL. */
static const struct binding *why_useless(const struct bound_group *bound, size_t event, size_t type)
{
    const struct binding *obstacle = NULL;

    for (const struct bound_metric *metric = bound->metrics;
         metric < bound->metrics + bound->metric_count; metric++)
        for (size_t i = 0; i < metric->event_count; i++)
            if (metric->events[i] == event &&
                !(obstacle = bound_metric_obstacle(bound, metric, type)))
                return NULL;
    return obstacle;
}

static bool takes_core_counter(const struct channel_table *table, const struct binding *binding)
{
    const struct request *const request =
        binding->term_count ? &table->entries[binding->terms[0].channel]->request : NULL;

    return request && request->source == &perf_source &&
           request->encoding.pmus[0]->kind == PMU_CORE;
}

/* Keeps a built-in group from spending a counter on an event that none of its metrics can use. */
static void drop_useless_events(struct channel_table *table, struct bound_group *bound)
{
    const size_t type_count = table->machine->core_type_count;

    if (bound->group->custom || bound->group->path)
        return;

    struct bound_event *const events = ARENA_COPY(&table->arena, bound->events, bound->event_count);

    for (size_t i = 0; i < bound->event_count; i++) {
        struct binding *const bindings = ARENA_COPY(&table->arena, events[i].bindings, type_count);

        events[i].bindings = bindings;
        for (size_t type = 0; type < type_count; type++)
            if (takes_core_counter(table, &bindings[type]))
                bindings[type] = *(why_useless(bound, i, type) ?: &bindings[type]);
    }
    bound->events = events;
}

bool planner_bind(struct planner *planner, const struct group *group, struct bound_group *bound,
                  struct error *error)
{
    if (!bind_group(&planner->table.resolver, group, bound, error))
        return false;
    drop_useless_events(&planner->table, bound);
    bound->since_ns = SINCE_NEXT_SNAPSHOT;
    return true;
}

static const struct binding *bind_anew(const struct resolver *resolver,
                                       const struct bound_group *bound, size_t index)
{
    const struct group_event unlisted = {bound->events[index].name, "", .options = ""};
    struct group_event wanted =
        index < bound->group->event_count ? bound->group->events[index] : unlisted;
    struct named_event named;
    struct error error;

    wanted.lenient = true; /* The name was accepted before, so it is not bad input. */
    resolver->resolve(resolver, &wanted, &(struct suggestion){.wanted = wanted.name}, &named,
                      &error);
    resolver->probe(resolver, &named);
    return named.bindings;
}

/* Existing bindings keep their totals. They are copied, as earlier schemas point to them. */
void planner_bind_new_core_types(struct planner *planner, struct bound_group *bound,
                                 size_t earlier_type_count)
{
    struct channel_table *const table = &planner->table;
    const size_t type_count = table->machine->core_type_count;
    struct bound_event *const events = ARENA_COPY(&table->arena, bound->events, bound->event_count);

    for (size_t i = 0; i < bound->event_count; i++) {
        struct binding *const bindings = ARENA_NEW(&table->arena, struct binding, type_count);
        const struct binding *fresh = NULL;

        for (size_t type = 0; type < type_count; type++) {
            const bool is_bound =
                type < earlier_type_count && events[i].bindings[type].absence != ABSENT_OFFLINE;

            if (!is_bound && !fresh)
                fresh = bind_anew(&table->resolver, bound, i);
            bindings[type] = is_bound ? events[i].bindings[type] : fresh[type];
        }
        events[i].bindings = bindings;
    }
    bound->events = events;
    drop_useless_events(table, bound);
}

struct availability planner_availability(const struct planner *planner,
                                         const struct bound_group *bound,
                                         const struct bound_metric *metric)
{
    return bind_availability(&planner->table.resolver, bound, metric);
}

bool planner_require(const struct planner *planner, const struct bound_group *bound,
                     struct error *error)
{
    return bind_require(&planner->table.resolver, bound, error);
}
