/* The planner's life, and the place of each reading in a snapshot. */
#include "planner.h"

#include <stdlib.h>
#include <string.h>

struct planner *planner_new(struct catalog *catalog, const struct machine *machine,
                            const struct target *target, const struct cpu_list *measured)
{
    struct planner *const planner = must_have(calloc(1, sizeof(*planner)));

    planner->catalog = catalog;
    planner->target = target;
    planner_set_cpus(planner, machine, measured);
    return planner;
}

void planner_free(struct planner *planner)
{
    if (planner)
        arena_free(&planner->arena);
    free(planner);
}

void planner_set_cpus(struct planner *planner, const struct machine *machine,
                      const struct cpu_list *measured)
{
    struct arena *const arena = &planner->arena;

    planner->machine = machine;
    planner->measured =
        (struct cpu_list){ARENA_COPY(arena, measured->cpus, measured->count), measured->count};
    planner->type_is_measured = ARENA_NEW(arena, bool, machine->core_type_count);
    for (size_t i = 0; i < measured->count; i++)
        planner->type_is_measured[machine->cpus[measured->cpus[i]].type] |=
            machine->cpus[measured->cpus[i]].known;
}

void planner_follow_task(struct planner *planner, const struct cpuset *cpus)
{
    planner->followed = *cpus;
}

struct source_context planner_context(struct planner *planner, const struct cpuset *online)
{
    return (struct source_context){&planner->arena, planner->machine, planner->target,
                                   cpuset_from_list(&planner->measured), *online};
}

const struct encoding *const *planner_cycles(struct planner *planner)
{
    for (; planner->cycles_count < planner->machine->core_type_count; planner->cycles_count++) {
        struct suggestion suggestion = {.wanted = "cycles", .idle = true};
        struct encoding_sum sum;
        struct error error;

        if (catalog_encode(planner->catalog, "cycles", planner->cycles_count, &suggestion, &sum,
                           &error))
            planner->cycles[planner->cycles_count] = &sum.terms[0].encoding;
    }
    return planner->cycles;
}

/*
 * Gives a reading to each measured CPU of a type that has none. The map is copied first, since
 * earlier schemas point to it. All CPUs of a domain go through the entry of its founder.
 */
static void place_readings(struct planner *planner, const uint32_t **map, enum domain domain,
                           size_t type, bool follows_task)
{
    const struct machine *const machine = planner->machine;
    const struct cpuset measured = cpuset_from_list(&planner->measured);
    const struct cpuset cpus =
        follows_task ? cpuset_union(&measured, &planner->followed) : measured;
    uint32_t *grown = NULL;

    CPUSET_EACH(cpu, &cpus) {
        const uint32_t instance = machine->cpus[cpu].instance[domain];

        if (machine->cpus[cpu].type != type || (*map)[cpu] != NO_READING ||
            (!machine->cpus[cpu].known && map != &planner->presence_of_cpu))
            continue;
        if (!grown)
            *map = grown = ARENA_COPY(&planner->arena, *map, machine->cpu_limit);
        if (grown[instance] == NO_READING)
            grown[instance] = (uint32_t)planner->reading_count++;
        grown[cpu] = grown[instance];
    }
}

static void place_group(struct planner *planner, const struct bound_group *group)
{
    for (size_t i = 0; i < group->event_count; i++) {
        for (size_t type = 0; type < planner->machine->core_type_count; type++) {
            const struct binding *const binding = &group->events[i].bindings[type];

            for (size_t j = 0; j < binding->term_count; j++) {
                struct channel *const channel =
                    &planner->entries[binding->terms[j].channel]->request.channel;

                place_readings(planner, &channel->reading_of_cpu, channel->domain, type,
                               channel->scope == SCOPE_TASK && channel->domain == DOMAIN_CPU);
            }
        }
    }
}

/* Schemas share the list for as long as no channel gains a reading. */
static const struct channel *list_channels(struct planner *planner)
{
    bool same = planner->channel_count == planner->entry_count;

    for (size_t i = 0; same && i < planner->entry_count; i++)
        same = planner->channels[i].reading_of_cpu ==
               planner->entries[i]->request.channel.reading_of_cpu;
    if (same)
        return planner->channels;
    planner->channel_count = planner->entry_count;
    planner->channels = ARENA_NEW(&planner->arena, struct channel, planner->entry_count);
    for (size_t i = 0; i < planner->entry_count; i++)
        planner->channels[i] = planner->entries[i]->request.channel;
    return planner->channels;
}

struct schema *planner_make_schema(struct planner *planner, const struct schema *partial)
{
    struct arena *const arena = &planner->arena;
    struct schema *const schema = ARENA_COPY(arena, partial, 1);

    if (!planner->presence_of_cpu) {
        const size_t bytes = planner->machine->cpu_limit * sizeof(uint32_t);

        planner->no_readings = memset(arena_alloc(arena, bytes, 1), 0xff, bytes);
        planner->presence_of_cpu = planner->no_readings;
    }
    for (size_t i = 0; i < planner->entry_count; i++)
        if (!planner->entries[i]->request.channel.reading_of_cpu)
            planner->entries[i]->request.channel.reading_of_cpu = planner->no_readings;
    for (size_t type = 0; type < planner->machine->core_type_count; type++)
        place_readings(planner, &planner->presence_of_cpu, DOMAIN_CPU, type, true);
    for (size_t i = 0; i < partial->group_count; i++)
        place_group(planner, &partial->groups[i]);
    if (partial->evidence)
        place_group(planner, partial->evidence);
    schema->machine = planner->machine;
    schema->measured = planner->measured;
    schema->presence_of_cpu = planner->presence_of_cpu;
    schema->channels = list_channels(planner);
    schema->channel_count = planner->entry_count;
    schema->groups = ARENA_COPY(arena, partial->groups, partial->group_count);
    schema->reading_count = planner->reading_count;
    return schema;
}

static bool resolve_live(const struct resolver *resolver, const struct group_event *wanted,
                         struct suggestion *suggestion, struct named_event *named,
                         struct error *error)
{
    return event_resolve(resolver->context, wanted, suggestion, named, error);
}

static void probe_live(const struct resolver *resolver, struct named_event *named)
{
    event_probe(resolver->context, named);
}

static struct resolver resolver_of(const struct planner *planner)
{
    struct planner *const own = (struct planner *)planner; /* judging changes nothing */

    return (struct resolver){&own->arena,  own->machine, own->type_is_measured,
                             resolve_live, probe_live,   own};
}

bool planner_bind(struct planner *planner, const struct group *group, struct bound_group *bound,
                  struct error *error)
{
    const struct resolver resolver = resolver_of(planner);

    if (!bind_group(&resolver, group, bound, error))
        return false;
    rebind_without_useless_events(planner, bound);
    bound->since_ns = SINCE_NEXT_SNAPSHOT;
    return true;
}

struct availability planner_availability(const struct planner *planner,
                                         const struct bound_group *bound,
                                         const struct bound_metric *metric)
{
    const struct resolver resolver = resolver_of(planner);

    return bind_availability(&resolver, bound, metric);
}

bool planner_require(const struct planner *planner, const struct bound_group *bound,
                     struct error *error)
{
    const struct resolver resolver = resolver_of(planner);

    return bind_require(&resolver, bound, error);
}
