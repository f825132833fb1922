#include "percore/snapshot/schema.h"

#include <strings.h>

const char *const absence_names[ABSENCE_COUNT] = {
    "", "offline", "unsupported", "denied", "not-counted", "undefined", "shared",
};

const char *const absence_signs[ABSENCE_COUNT] = {
    [ABSENT_OFFLINE] = "off",     [ABSENT_UNSUPPORTED] = "n/a", [ABSENT_DENIED] = "denied",
    [ABSENT_NOT_COUNTED] = "n/c", [ABSENT_UNDEFINED] = "-",     [ABSENT_SHARED] = "",
};
const char *const scope_names[SCOPE_COUNT] = {"system", "task", "cgroup", "unknown"};
const char *const mode_names[MODE_COUNT] = {"all", "user", "kernel", "unknown"};

struct availability availability_prefer_denied(struct availability known, struct availability other)
{
    return !known.cause || (known.absence != ABSENT_DENIED && other.absence == ABSENT_DENIED)
               ? other
               : known;
}

const char *availability_text(struct arena *arena, struct availability availability)
{
    return availability.remedy.advice
               ? arena_printf(arena, "%s; %s", availability.cause, availability.remedy.advice)
               : availability.cause;
}

struct availability binding_availability(const struct binding *binding)
{
    return (struct availability){binding->absence, binding->cause, binding->remedy};
}

bool schema_has_time(const struct schema *schema)
{
    return !schema->origin || !schema->origin->timeless;
}

bool schema_has_cpus(const struct schema *schema)
{
    return !schema->origin || !schema->origin->column_names;
}

const struct channel *event_first_channel(const struct schema *schema,
                                          const struct bound_event *event)
{
    for (size_t type = 0; type < schema->machine->core_type_count; type++)
        if (event->bindings[type].term_count)
            return &schema->channels[event->bindings[type].terms->channel];
    return NULL;
}

bool schema_shows_channel(const struct schema *schema, bool (*is_sought)(const struct channel *))
{
    for (const struct bound_group *group = schema->groups;
         group < schema->groups + schema->group_count; group++) {
        for (size_t i = 0; i < group->event_count; i++) {
            const struct channel *const channel = event_first_channel(schema, &group->events[i]);

            if (channel && is_sought(channel))
                return true;
        }
    }
    return false;
}

const struct bound_group *schema_find_group(const struct schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->group_count; i++)
        if (strcasecmp(schema->groups[i].group->name, name) == 0)
            return &schema->groups[i];
    return NULL;
}

const bool *schema_measured_types(struct arena *arena, const struct schema *schema)
{
    bool *const is_measured = ARENA_NEW(arena, bool, schema->machine->core_type_count);

    for (size_t i = 0; i < schema->measured.count; i++) {
        const struct cpu *const cpu = &schema->machine->cpus[schema->measured.cpus[i]];

        is_measured[cpu->type] |= cpu->known;
    }
    return is_measured;
}

const struct binding *bound_metric_obstacle(const struct bound_group *group,
                                            const struct bound_metric *metric, size_t core_type)
{
    for (size_t i = 0; i < metric->event_count; i++)
        if (group->events[metric->events[i]].bindings[core_type].absence)
            return &group->events[metric->events[i]].bindings[core_type];
    return NULL;
}
