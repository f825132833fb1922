/* From an event's name to channels that have been tried. */
#include <string.h>
#include <sys/param.h>

#include "percore/catalog/likwid.h"
#include "planner.h"

static bool same_request(const struct request *a, const struct request *b, enum mode mode)
{
    const struct encoding *const x = &a->encoding, *const y = &b->encoding;

    if (a->quantity != b->quantity)
        return false;
    return a->source != &perf_source ||
           (x->pmus[0] == y->pmus[0] && x->pmu_count == y->pmu_count &&
            perf_same_event(x, y, mode) && x->scale == y->scale && x->snapshot == y->snapshot);
}

static size_t channel_for(struct planner *planner, const struct request *request)
{
    struct arena *const arena = &planner->arena;

    for (size_t i = 0; i < planner->entry_count; i++)
        if (same_request(&planner->entries[i]->request, request, planner->target->mode))
            return i;

    struct run_channel *const entry = ARENA_NEW(arena, struct run_channel, 1);

    entry->request = *request;
    *ARENA_PUSH(arena, planner->entries, planner->entry_count) = entry;
    return planner->entry_count - 1;
}

static struct request request_for(const struct planner *planner, const char *name,
                                  struct suggestion *suggestion)
{
    for (size_t i = 0; i < source_count; i++) {
        for (size_t j = 0; j < sources[i]->quantity_count; j++) {
            const struct quantity *const quantity = &sources[i]->quantities[j];

            if (strcasecmp(quantity->name, name) != 0)
                continue;
            return (struct request){
                sources[i], quantity,
                .channel = {.name = quantity->name,
                            .source = sources[i]->name,
                            .unit = quantity->unit,
                            .scale = quantity->scale,
                            .level = quantity->level || quantity->rate,
                            .scope = quantity->own ? planner->target->scope : SCOPE_SYSTEM,
                            .domain = quantity->domain,
                            .aggregation = quantity->aggregation,
                            /* A saved tree's ticks have nothing to do with our clock. */
                            .ticks = sysroot_is_set() ? TICKS_NONE : quantity->ticks,
                            .has_blind_spells = quantity->has_blind_spells}};
        }
    }
    for (size_t i = 0; i < source_count; i++)
        for (size_t j = 0; j < sources[i]->quantity_count; j++)
            suggestion_offer(suggestion, sources[i]->quantities[j].name);
    return (struct request){
        &perf_source,
        .channel = {.name = name, .source = perf_source.name, .unit = "", .scale = 1}};
}

static bool encode(struct planner *planner, const struct request *request,
                   struct group_event wanted, size_t type, struct suggestion *suggestion,
                   struct encoding_sum *sum, struct error *error)
{
    if (request->quantity && *wanted.options)
        return error_set(error, STATUS_BAD_INPUT, "'%s' is not one counter, so it takes no options",
                         request->channel.name);
    if (request->quantity)
        wanted.name = request->quantity->text;
    return request->source != &perf_source ||
           catalog_encode_event(planner->catalog, &wanted, type, suggestion, sum, error);
}

static bool bind_type(struct planner *planner, struct request request, struct group_event wanted,
                      size_t type, struct suggestion *suggestion, struct binding *binding,
                      struct error *error)
{
    struct arena *const arena = &planner->arena;
    struct encoding_sum sum = {.terms = &(struct encoding_term){.weight = 1}, .count = 1};

    suggestion->idle &= !wanted.lenient; /* it gets no second try */
    if (!encode(planner, &request, wanted, type, suggestion, &sum, error)) {
        binding->absence = ABSENT_UNSUPPORTED;
        binding->cause = arena_strndup(arena, error->text, error->cause_bytes);
        binding->remedy = error->remedy;
        return wanted.lenient || error->status == STATUS_UNMEASURABLE;
    }

    struct term *const terms = ARENA_NEW(arena, struct term, sum.count);

    for (size_t i = 0; i < sum.count; i++) {
        request.encoding = sum.terms[i].encoding;
        terms[i] = (struct term){channel_for(planner, &request), sum.terms[i].weight};
    }
    *binding = (struct binding){.terms = terms, .term_count = sum.count};
    return true;
}

static bool resolve_name(struct planner *planner, const struct group_event *wanted,
                         struct suggestion *suggestion, struct named_event *named,
                         struct error *error)
{
    const size_t type_count = planner->machine->core_type_count;
    const enum scope scope = planner->target->scope;
    const struct request request = request_for(planner, wanted->name, suggestion);
    const struct quantity *const quantity = request.quantity;

    *named = (struct named_event){
        .event = {wanted->name, wanted->counter, request.channel.unit, scope,
                  request.channel.domain, .constant = quantity && quantity->constant},
        .bindings = ARENA_NEW(&planner->arena, struct binding, type_count),
        .out_of_scope = quantity && quantity->scopes && !(quantity->scopes & IN_SCOPE(scope)),
    };
    named->event.bindings = named->bindings;
    for (size_t type = 0; type < type_count; type++) {
        if (named->out_of_scope)
            named->bindings[type] = (struct binding){
                .absence = ABSENT_UNSUPPORTED,
                .cause = arena_printf(&planner->arena, "it has no meaning in the %s scope",
                                      scope_names[scope]),
            };
        else if (!bind_type(planner, request, *wanted, type, suggestion, &named->bindings[type],
                            error))
            return false;
    }
    return true;
}

/* As in first(), the one with a remedy is shown if none can be measured. */
static bool resolve_register(struct planner *planner, const struct group_event *wanted,
                             const char *const *substitutes, struct named_event *named,
                             struct error *error)
{
    const size_t type = planner->machine->cpus[planner->measured.cpus[0]].type;

    for (size_t i = 0; substitutes[i] && (!i || named->bindings[type].absence); i++) {
        /* A register knows no modes, so KERNEL changes nothing. */
        const struct group_event substitute = {
            substitutes[i], wanted->counter,
            strcasecmp(wanted->options, "KERNEL") == 0 ? "" : wanted->options,
            .lenient = wanted->lenient};
        struct named_event tried;

        if (!resolve_name(planner, &substitute, &(struct suggestion){.wanted = substitutes[i]},
                          &tried, error))
            return false;
        event_probe(planner, &tried);

        const enum absence absence = tried.bindings[type].absence;

        if (!i || !absence ||
            (absence == ABSENT_DENIED && named->bindings[type].absence != ABSENT_DENIED))
            *named = tried;
    }
    named->event.name = wanted->name;
    return true;
}

bool event_resolve(struct planner *planner, const struct group_event *wanted,
                   struct suggestion *suggestion, struct named_event *named, struct error *error)
{
    const char *const *const substitutes = likwid_register_events(wanted->name);

    return substitutes ? resolve_register(planner, wanted, substitutes, named, error)
                       : resolve_name(planner, wanted, suggestion, named, error);
}

/* A CPU that has just gone fails every probe, so then another one is asked. */
static struct availability probe_entry(struct planner *planner, struct run_channel *entry,
                                       size_t type)
{
    const struct machine *const machine = planner->machine;
    struct cpuset online = machine->online;

    while (!entry->probed[type]) {
        const struct source_context context = planner_context(planner, &online);
        uint32_t chosen = CPU_LIMIT;

        CPUSET_EACH(cpu, &online)
            if (machine->cpus[cpu].type == type && !cpuset_has(&context.measured, chosen))
                chosen = cpu;
        if (chosen == CPU_LIMIT)
            return (struct availability){ABSENT_OFFLINE, .cause = "no CPU of its type is online"};
        entry->availabilities[type] =
            entry->request.source->probe(&context, &entry->request, chosen);
        if (entry->availabilities[type].absence) {
            const struct cpuset now = machine_still_online(machine);

            online = cpuset_intersection(&online, &now);
        }
        entry->probed[type] = cpuset_equal(&online, &context.online);
    }
    return entry->availabilities[type];
}

void event_probe(struct planner *planner, struct named_event *named)
{
    struct bound_event *const event = &named->event;

    for (size_t type = 0; type < planner->machine->core_type_count && !named->probed; type++) {
        struct binding *const binding = &named->bindings[type];

        for (size_t i = 0; i < binding->term_count; i++) {
            struct run_channel *const entry = planner->entries[binding->terms[i].channel];
            const struct availability availability = probe_entry(planner, entry, type);
            const struct channel *const channel = &entry->request.channel;

            event->domain = MAX(event->domain, channel->domain);
            event->scope = channel->scope;
            event->aggregation = channel->aggregation;
            event->unit = channel->unit;
            if (availability.absence)
                *binding = (struct binding){.absence = availability.absence};
            if (!binding->cause) {
                binding->cause = availability.cause;
                binding->remedy = availability.remedy;
            }
        }
    }
    named->probed = true;
}
