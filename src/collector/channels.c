#include "channels.h"

#include <strings.h>
#include <sys/param.h>

#include "percore/catalog/catalog.h"
#include "percore/catalog/likwid/names.h"
#include "percore/collector/sources.h"
#include "percore/source/perf/event.h"
#include "percore/source/sources.h"

struct source_context channel_table_context(struct channel_table *table,
                                            const struct cpuset *online)
{
    return (struct source_context){&table->arena, table->machine, table->target,
                                   cpuset_from_list(&table->measured), *online};
}

static bool same_request(const struct request *a, const struct request *b, enum mode mode)
{
    const struct encoding *const x = &a->encoding, *const y = &b->encoding;

    if (a->quantity != b->quantity)
        return false;
    return a->source != &perf_source ||
           (x->pmus[0] == y->pmus[0] && x->pmu_count == y->pmu_count &&
            perf_same_event(x, y, mode) && x->scale == y->scale && x->snapshot == y->snapshot);
}

/* Returns the index of the request's channel, which is added unless an equal one exists. */
static size_t channel_for(struct channel_table *table, const struct request *request)
{
    struct arena *const arena = &table->arena;

    for (size_t i = 0; i < table->entry_count; i++)
        if (same_request(&table->entries[i]->request, request, table->target->mode))
            return i;

    struct run_channel *const entry = ARENA_NEW(arena, struct run_channel, 1);

    entry->request = *request;
    *ARENA_PUSH(arena, table->entries, table->entry_count) = entry;
    return table->entry_count - 1;
}

/* A name that no source offers as a quantity is taken for a perf event. */
static struct request request_for(const struct channel_table *table, const char *name,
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
                            .scope = quantity->own ? table->target->scope : SCOPE_SYSTEM,
                            .domain = quantity->domain,
                            .aggregation = quantity->aggregation,
                            /* The ticks of a --sysroot have nothing to do with our clock. */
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

static bool encode(struct channel_table *table, const struct request *request,
                   struct group_event wanted, size_t type, struct suggestion *suggestion,
                   struct encoding_sum *sum, struct error *error)
{
    if (request->quantity && *wanted.options)
        return error_set(error, STATUS_BAD_INPUT, "'%s' is not one counter, so it takes no options",
                         request->channel.name);
    if (request->quantity)
        wanted.name = request->quantity->text;
    return request->source != &perf_source ||
           catalog_encode_event(table->catalog, &wanted, type, suggestion, sum, error);
}

static bool bind_type(struct channel_table *table, struct request request,
                      struct group_event wanted, size_t type, struct suggestion *suggestion,
                      struct binding *binding, struct error *error)
{
    struct arena *const arena = &table->arena;
    struct encoding_sum sum = {.terms = &(struct encoding_term){.weight = 1}, .count = 1};

    /* The binder will not try a lenient event again. Only one on a counter may be a user's typo. */
    suggestion->idle &= !wanted.lenient || !*wanted.counter;
    if (!encode(table, &request, wanted, type, suggestion, &sum, error)) {
        binding->absence = ABSENT_UNSUPPORTED;
        binding->cause = arena_strndup(arena, error->text, error->cause_bytes);
        binding->remedy = error->remedy;
        return wanted.lenient || error->status == STATUS_UNMEASURABLE;
    }

    struct term *const terms = ARENA_NEW(arena, struct term, sum.count);

    for (size_t i = 0; i < sum.count; i++) {
        request.encoding = sum.terms[i].encoding;
        terms[i] = (struct term){channel_for(table, &request), sum.terms[i].weight};
    }
    *binding = (struct binding){.terms = terms, .term_count = sum.count};
    return true;
}

static bool resolve_name(struct channel_table *table, const struct group_event *wanted,
                         struct suggestion *suggestion, struct named_event *named,
                         struct error *error)
{
    const size_t type_count = table->machine->core_type_count;
    const enum scope scope = table->target->scope;
    const struct request request = request_for(table, wanted->name, suggestion);
    const struct quantity *const quantity = request.quantity;

    *named = (struct named_event){
        .event = {wanted->name, wanted->counter, request.channel.unit, scope,
                  request.channel.domain, .constant = quantity && quantity->constant},
        .bindings = ARENA_NEW(&table->arena, struct binding, type_count),
        .out_of_scope = quantity && quantity->scopes && !(quantity->scopes & IN_SCOPE(scope)),
    };
    named->event.bindings = named->bindings;
    for (size_t type = 0; type < type_count; type++) {
        if (named->out_of_scope)
            named->bindings[type] = (struct binding){
                .absence = ABSENT_UNSUPPORTED,
                .cause = arena_printf(&table->arena, "it has no meaning in the %s scope",
                                      scope_names[scope]),
            };
        else if (!bind_type(table, request, *wanted, type, suggestion, &named->bindings[type],
                            error))
            return false;
    }
    return true;
}

/* Probes on a CPU of the type, preferably a measured one, and again if that CPU goes offline. */
static struct availability probe_entry(struct channel_table *table, struct run_channel *entry,
                                       size_t type)
{
    const struct machine *const machine = table->machine;
    struct cpuset online = machine->online;

    while (!entry->probed[type]) {
        const struct source_context context = channel_table_context(table, &online);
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

static void probe(const struct resolver *resolver, struct named_event *named)
{
    struct channel_table *const table = resolver->context;
    struct bound_event *const event = &named->event;

    for (size_t type = 0; type < table->machine->core_type_count && !named->probed; type++) {
        struct binding *const binding = &named->bindings[type];

        for (size_t i = 0; i < binding->term_count; i++) {
            struct run_channel *const entry = table->entries[binding->terms[i].channel];
            const struct availability availability = probe_entry(table, entry, type);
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

/*
 * LIKWID names some registers as events. This takes the first of our events that can read the
 * register. If none can, it prefers one that only lacks rights, so that its remedy is printed.
 */
static bool resolve_register(struct channel_table *table, const struct group_event *wanted,
                             const char *const *substitutes, struct named_event *named,
                             struct error *error)
{
    const size_t type = table->machine->cpus[table->measured.cpus[0]].type;

    for (size_t i = 0; substitutes[i] && (!i || named->bindings[type].absence); i++) {
        /* A register has no modes, so the option KERNEL changes nothing. */
        const struct group_event substitute = {
            substitutes[i], wanted->counter,
            strcasecmp(wanted->options, "KERNEL") == 0 ? "" : wanted->options,
            .lenient = wanted->lenient};
        struct named_event tried;

        if (!resolve_name(table, &substitute, &(struct suggestion){.wanted = substitutes[i]},
                          &tried, error))
            return false;
        probe(&table->resolver, &tried);

        const enum absence absence = tried.bindings[type].absence;

        if (!i || !absence ||
            (absence == ABSENT_DENIED && named->bindings[type].absence != ABSENT_DENIED))
            *named = tried;
    }
    named->event.name = wanted->name;
    return true;
}

static bool resolve(const struct resolver *resolver, const struct group_event *wanted,
                    struct suggestion *suggestion, struct named_event *named, struct error *error)
{
    struct channel_table *const table = resolver->context;
    const char *const *const substitutes = likwid_register_events(wanted->name);

    return substitutes ? resolve_register(table, wanted, substitutes, named, error)
                       : resolve_name(table, wanted, suggestion, named, error);
}

void channel_table_set_cpus(struct channel_table *table, const struct machine *machine,
                            const struct cpu_list *measured)
{
    struct arena *const arena = &table->arena;
    bool *const type_is_measured = ARENA_NEW(arena, bool, machine->core_type_count);

    for (size_t i = 0; i < measured->count; i++)
        type_is_measured[machine->cpus[measured->cpus[i]].type] |=
            machine->cpus[measured->cpus[i]].known;
    table->machine = machine;
    table->measured =
        (struct cpu_list){ARENA_COPY(arena, measured->cpus, measured->count), measured->count};
    table->resolver = (struct resolver){arena, machine, type_is_measured, resolve, probe, table};
}

const struct encoding *const *channel_table_cycles(struct channel_table *table)
{
    for (; table->cycles_count < table->machine->core_type_count; table->cycles_count++) {
        struct suggestion suggestion = {.wanted = "cycles", .idle = true};
        struct encoding_sum sum;
        struct error error;

        if (catalog_encode(table->catalog, "cycles", table->cycles_count, &suggestion, &sum,
                           &error))
            table->cycles[table->cycles_count] = &sum.terms[0].encoding;
    }
    return table->cycles;
}
