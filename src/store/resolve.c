#include "percore/store/resolve.h"

#include <string.h>
#include <strings.h>

#include "percore/bind/bind.h"
#include "percore/catalog/metrics/event_names.h"

/* The names in each row mean the same event on any machine. */
static const char *const synonyms[][3] = {
    {"cycles", "cpu-cycles", "CPU_CLK_UNHALTED_CORE"},
    {"ref-cycles", "CPU_CLK_UNHALTED_REF"},
    {"instructions", "INSTR_RETIRED_ANY"},
    {"branches", "branch-instructions", "BRANCHES_RETIRED"},
    {"branch-misses", "BRANCH_MISSES_RETIRED"},
    {"stalled-cycles-frontend", "idle-cycles-frontend"},
    {"stalled-cycles-backend", "idle-cycles-backend"},
    {"page-faults", "faults"},
    {"context-switches", "cs"},
    {"cpu-migrations", "migrations"},
};

/* Later values are better matches. */
enum match_quality {
    MATCH_NONE,
    MATCH_COUNTER,
    MATCH_SYNONYM,
    MATCH_NAME,
    MATCH_NAME_AND_COUNTER, /* LIKWID counts the same event on each memory channel */
};

struct event_search {
    const struct group_event *wanted;
    struct suggestion *suggestion;
    const struct bound_event *best;
    enum match_quality match;
    uint64_t since_ns;
    bool ambiguous;
};

const char *store_usual_name(const char *name)
{
    for (size_t row = 0; row < COUNT_OF(synonyms); row++)
        for (size_t i = 0; i < COUNT_OF(*synonyms) && synonyms[row][i]; i++)
            if (strcasecmp(name, synonyms[row][i]) == 0)
                return synonyms[row][0];
    return name;
}

/* Vendors' metrics call some events by their generic names, but a log of perf may not. */
static const char *generic_name(const char *name)
{
    return store_usual_name(vendor_event_generic_name(name));
}

/* Rates one of a group's events. Only those of its definition, which come first, have options. */
static enum match_quality match_event(const struct group_event *wanted,
                                      const struct bound_group *group, size_t index)
{
    const struct bound_event *const event = &group->events[index];
    const char *const options =
        index < group->group->event_count ? group->group->events[index].options : "";
    const bool same_options = strcasecmp(options, wanted->options) == 0;

    if (same_options && strcasecmp(event->name, wanted->name) == 0)
        return *event->counter && strcasecmp(event->counter, wanted->counter) == 0
                   ? MATCH_NAME_AND_COUNTER
                   : MATCH_NAME;
    if (same_options && strcasecmp(generic_name(event->name), generic_name(wanted->name)) == 0)
        return MATCH_SYNONYM;
    return !*wanted->counter && strcasecmp(event->counter, wanted->name) == 0 ? MATCH_COUNTER
                                                                              : MATCH_NONE;
}

/* Keeps the best match. Of equal matches, the event of the group that started first wins. */
static void search_group(struct event_search *search, const struct bound_group *group)
{
    for (size_t i = 0; i < group->event_count; i++) {
        const struct bound_event *const event = &group->events[i];
        const enum match_quality match = match_event(search->wanted, group, i);

        suggestion_offer(search->suggestion, event->name);
        if (match == MATCH_COUNTER && search->match == MATCH_COUNTER)
            search->ambiguous |= strcasecmp(event->name, search->best->name) != 0;
        if (match > search->match ||
            (match && match == search->match && group->since_ns < search->since_ns)) {
            search->best = event;
            search->match = match;
            search->since_ns = group->since_ns;
        }
    }
}

static void bind_as_absent(const struct resolver *resolver, const struct event_search *search,
                           struct named_event *named)
{
    const struct schema *const schema = resolver->context;
    const size_t type_count = resolver->machine->core_type_count;

    named->bindings = ARENA_NEW(resolver->arena, struct binding, type_count);
    for (size_t type = 0; type < type_count; type++)
        named->bindings[type] = (struct binding){
            .absence = ABSENT_NOT_COUNTED,
            .cause =
                arena_printf(resolver->arena, "the file has no event %s%s%s", search->wanted->name,
                             *search->wanted->options ? " with " : "", search->wanted->options),
        };
    named->event =
        (struct bound_event){.unit = "", .scope = schema->scope, .bindings = named->bindings};
}

static struct event_search search_schema(const struct schema *schema,
                                         const struct group_event *wanted,
                                         struct suggestion *suggestion)
{
    struct event_search search = {.wanted = wanted, .suggestion = suggestion};

    for (size_t i = 0; i < schema->group_count; i++)
        search_group(&search, &schema->groups[i]);
    if (schema->evidence && !search.best)
        search_group(&search, schema->evidence);
    return search;
}

/* Finds "cpu_core/cycles/u" as that part of the file's "cycles:u" which those cores counted. */
static const struct bound_event *find_on_pmu(const struct resolver *resolver, const char *name,
                                             struct suggestion *suggestion)
{
    struct arena *const arena = resolver->arena;
    const struct machine *const machine = resolver->machine;
    char *mode = arena_strdup(arena, name);
    const char *const pmu = strsep(&mode, "/"), *const plain = strsep(&mode, "/");
    const struct group_event wanted = {
        mode ? arena_printf(arena, "%s%s%s", plain, *mode ? ":" : "", mode) : name, "",
        .options = ""};
    const struct bound_event *const whole =
        search_schema(resolver->context, &wanted, suggestion).best;
    bool has_pmu = false;

    if (!whole)
        return NULL;

    struct bound_event *const part = ARENA_COPY(arena, whole, 1);
    struct binding *const bindings = ARENA_COPY(arena, whole->bindings, machine->core_type_count);

    for (size_t type = 0; type < machine->core_type_count; type++) {
        if (strcmp(machine->core_types[type].pmu ?: "", pmu) == 0)
            has_pmu = true;
        else
            bindings[type] =
                (struct binding){.absence = ABSENT_UNSUPPORTED, .cause = "it is of other cores"};
    }
    part->bindings = bindings;
    return has_pmu ? part : NULL;
}

/* Finds an event in the schema's groups, hidden ones too. The resolver's context is the schema. */
static bool resolve_event(const struct resolver *resolver, const struct group_event *wanted,
                          struct suggestion *suggestion, struct named_event *named,
                          struct error *error)
{
    struct event_search search = search_schema(resolver->context, wanted, suggestion);

    if (!search.best && !*wanted->options)
        search.best = find_on_pmu(resolver, wanted->name, suggestion);
    if (search.match == MATCH_COUNTER && search.ambiguous)
        return error_set(error, STATUS_BAD_INPUT,
                         "the counter %s held several events; use an event's name", wanted->name);
    *named = (struct named_event){.probed = true};
    if (search.best) {
        named->event = *search.best;
        named->bindings = (struct binding *)search.best->bindings; /* a probed event is only read */
    } else {
        bind_as_absent(resolver, &search, named);
    }
    named->event.name = wanted->name;
    named->event.counter = wanted->counter;
    return true;
}

static bool shares_terms(const struct machine *machine, const struct bound_event *a,
                         const struct bound_event *b)
{
    for (size_t type = 0; type < machine->core_type_count; type++)
        if (a->bindings[type].term_count && a->bindings[type].terms == b->bindings[type].terms)
            return true;
    return false;
}

/* Returns when a newly bound group can start, which is when the last of its events did. */
static uint64_t latest_start(const struct schema *schema, const struct bound_group *bound)
{
    uint64_t since_ns = 0;

    for (const struct bound_group *it = schema->groups; it < schema->groups + schema->group_count;
         it++)
        for (size_t i = 0; i < it->event_count; i++)
            for (size_t j = 0; j < bound->event_count && it->since_ns > since_ns; j++)
                if (shares_terms(schema->machine, &it->events[i], &bound->events[j]))
                    since_ns = it->since_ns;
    return since_ns;
}

/* Finds the schema's own binding of a group. Only a plain built-in group matches by name. */
static const struct bound_group *find_own(const struct schema *schema, const struct group *group)
{
    for (size_t i = 0; i < schema->group_count; i++)
        if (schema->groups[i].group == group)
            return &schema->groups[i];
    return group->path || group->custom || group->is_assembled
               ? NULL
               : schema_find_group(schema, group->name);
}

struct resolver store_resolver(struct arena *arena, const struct schema *schema)
{
    return (struct resolver){arena, schema->machine, schema_measured_types(arena, schema),
                             .resolve = resolve_event, .context = (void *)schema};
}

bool store_bind_group(struct arena *arena, const struct schema *schema, const struct group *group,
                      bool required, struct bound_group *bound, struct error *error)
{
    const struct bound_group *const own = find_own(schema, group);

    *bound = own ? *own : (struct bound_group){.group = group};
    if (own)
        return true;

    const struct resolver resolver = store_resolver(arena, schema);

    if (!bind_group(&resolver, group, bound, error))
        return false;
    bound->since_ns = latest_start(schema, bound);
    return !required || bind_require(&resolver, bound, error);
}
