#include "event_set.h"

#include <stdlib.h>
#include <string.h>

#include "percore/source/regions/memory.h"
#include "percore/source/sources.h"
#include "source/perf/packing.h"
#include "source/perf/uncore.h"

enum {
    MOST_LEFT_OVER_COUNTERS = 3,
};

struct set_builder {
    struct arena arena;
    const struct tracker_context *context;
    struct target target; /* A thread counts itself, whatever the scope of the run. */
    struct open_context packing;
    struct event_set *set;
    uint32_t value_room;
};

static bool is_software(const struct encoding *encoding, uint64_t config)
{
    return encoding->type == PERF_TYPE_SOFTWARE && encoding->config[0] == config;
}

static bool is_clock(const struct request *request)
{
    return request->source == &perf_source && perf_is_clock(&request->encoding);
}

/* Such an event, as context-switches is, would take the rest of its group down with it. */
static bool would_be_denied(const struct target *target, const struct encoding *encoding)
{
    return target->regions->settings.lacks_kernel_mode && target->mode == MODE_USER &&
           !perf_attributes(encoding, MODE_USER, &(struct perf_location){0}, false).exclude_kernel;
}

/*
 * A group's own times stand for the software clocks. Registers such as APERF need a system call, so
 * they are counted only if the group lists them.
 */
static bool is_countable(const struct target *target, const struct request *request, bool is_listed,
                         bool with_uncore)
{
    const struct encoding *const encoding = &request->encoding;

    if (request->source != &perf_source || request->channel.level || is_clock(request))
        return false;
    if (encoding->pmus[0]->kind == PMU_SHARED)
        return with_uncore;
    return !would_be_denied(target, encoding) &&
           (is_listed || strcmp(encoding->pmus[0]->name, "msr") != 0);
}

static void mark_channels(const struct schema *schema, const struct bound_event *event,
                          bool *is_marked)
{
    for (size_t type = 0; type < schema->machine->core_type_count; type++)
        for (size_t i = 0; i < event->bindings[type].term_count; i++)
            is_marked[event->bindings[type].terms[i].channel] = true;
}

const bool *event_set_channels(struct arena *arena, const struct tracker_context *context,
                               struct event_choice choice)
{
    const struct schema *const schema = context->schema;
    bool *const is_shown = ARENA_NEW(arena, bool, schema->channel_count);
    bool *const is_listed = ARENA_NEW(arena, bool, schema->channel_count);

    for (const struct bound_group *it = choice.groups; it < choice.groups + choice.group_count;
         it++) {
        for (size_t i = 0; i < it->shown_event_count; i++)
            mark_channels(schema, &it->events[i], is_shown);
        for (size_t i = 0; i < it->group->event_count; i++)
            mark_channels(schema, &it->events[i], is_listed);
    }
    for (size_t i = 0; i < schema->channel_count; i++)
        is_shown[i] = is_shown[i] && is_countable(context->target, context->requests[i],
                                                  is_listed[i], choice.with_uncore);
    return is_shown;
}

static struct request_list list_requests(struct set_builder *builder, const bool *is_chosen,
                                         const bool *is_wanted)
{
    struct request_list list = {0};

    for (size_t i = 0; i < builder->context->schema->channel_count; i++)
        if (is_chosen[i] && is_wanted[i])
            *ARENA_PUSH(&builder->arena, list.items, list.count) = builder->context->requests[i];
    return list;
}

static void prepare_packing(struct set_builder *builder, struct event_choice choice)
{
    const struct tracker_context *const context = builder->context;
    const struct schema *const schema = context->schema;
    const bool *const is_chosen = event_set_channels(&builder->arena, context, choice);
    struct request_list *ratios = NULL;
    size_t ratio_count = 0;

    for (const struct bound_group *it = choice.groups; it < choice.groups + choice.group_count;
         it++) {
        for (const struct bound_metric *metric = it->metrics;
             metric < it->metrics + it->metric_count; metric++) {
            bool *const is_used = ARENA_NEW(&builder->arena, bool, schema->channel_count);

            for (size_t i = 0; i < metric->event_count; i++)
                mark_channels(schema, &it->events[metric->events[i]], is_used);
            *ARENA_PUSH(&builder->arena, ratios, ratio_count) =
                list_requests(builder, is_chosen, is_used);
        }
    }
    builder->packing = (struct open_context){
        .base = {&builder->arena, schema->machine, &builder->target, context->counted,
                 context->online},
        .requests = list_requests(builder, is_chosen, is_chosen),
        .ratios = ratios,
        .ratio_count = ratio_count,
        .cycles =
            ARENA_NEW(&builder->arena, const struct encoding *, schema->machine->core_type_count),
    };
}

static uint32_t channel_of(const struct set_builder *builder, const struct request *request)
{
    for (uint32_t i = 0; request && i < builder->context->schema->channel_count; i++)
        if (builder->context->requests[i] == request)
            return i;
    return NO_CHANNEL;
}

/*
 * A top-down event's page tells nothing of use. That of context switches is written at each switch,
 * and so is never behind, unlike those of other software events.
 */
static bool has_page(const struct encoding *encoding)
{
    return encoding->pmus[0]->kind == PMU_CORE
               ? !encoding->leader
               : is_software(encoding, PERF_COUNT_SW_CONTEXT_SWITCHES);
}

static void add_group(struct set_builder *builder, const struct perf_group *group, uint32_t type,
                      struct marker_group place, size_t box)
{
    struct event_set *const set = builder->set;
    struct marker_set *const shared = &set->shared;
    uint32_t value = shared->value_count + MARKER_FIRST_MEMBER;

    if (!group->count || group->dithers || shared->group_count == MARKER_GROUP_LIMIT ||
        value + group->count > builder->value_room)
        return;
    place.first_value = shared->value_count;
    place.member_count = (uint32_t)group->count;
    set->types[shared->group_count] = type;
    shared->groups[shared->group_count++] = place;
    for (const struct perf_member *it = group->members; it < group->members + group->count; it++) {
        const struct perf_event_attr attr = perf_attributes(
            it->encoding, builder->target.mode, &(struct perf_location){.box = box}, false);

        shared->has_pages &= type == UNCORE_GROUP || has_page(it->encoding);
        set->channels[value] = channel_of(builder, it->request);
        shared->events[value++] = (struct marker_event){
            {attr.config, attr.config1, attr.config2},
            attr.type,
            attr.exclude_user,
            attr.exclude_kernel,
            attr.exclude_hv,
            attr.exclude_guest,
        };
    }
    shared->value_count = value;
}

/* The groups of the CPUs come first, so only small ones have a chance of the counters left over. */
static bool runs_on_few_counters(const struct perf_validator *validator,
                                 const struct perf_group *group)
{
    return (group->count <= MOST_LEFT_OVER_COUNTERS || group->members[1].encoding->leader) &&
           perf_group_runs(validator, group);
}

static uint32_t first_cpu_of(const struct tracker_context *context, size_t type)
{
    CPUSET_EACH(cpu, &context->counted)
        if (context->schema->machine->cpus[cpu].type == type && cpuset_has(&context->online, cpu))
            return cpu;
    return CPU_LIMIT;
}

/*
 * Software events join a lone pinned group, which saves a read. Any other would make them guesses.
 */
static void add_thread_groups(struct set_builder *builder, bool may_pin)
{
    const size_t type_count = builder->context->schema->machine->core_type_count;
    struct marker_group place = {.cpu = MARKER_NO_CPU, .reader_cpu = MARKER_NO_CPU};
    perf_group_test *const runs = may_pin || builder->context->schema->scope == SCOPE_TASK
                                      ? perf_group_runs
                                      : runs_on_few_counters;
    struct perf_group software = {0};

    for (uint32_t type = 0; type < type_count; type++) {
        const uint32_t cpu = first_cpu_of(builder->context, type);
        const struct perf_group_list list =
            cpu < CPU_LIMIT ? perf_pack_for_cpu(&builder->arena, &builder->packing, cpu, runs)
                            : (struct perf_group_list){0};

        if (list.count && list.groups[0].members[0].request)
            software = list.groups[0];
        place.is_pinned = may_pin && list.count == 2;
        for (size_t i = 0; place.is_pinned && type_count == 1 && i < software.count; i++)
            perf_group_append(&builder->arena, &list.groups[1], software.members[i]);
        if (place.is_pinned && type_count == 1)
            software.count = 0;
        for (size_t i = 1; i < list.count; i++)
            add_group(builder, &list.groups[i], type, place, 0);
    }
    place.is_pinned = false;
    add_group(builder, &software, SOFTWARE_GROUP, place, 0);
}

/* As in LIKWID, the thread on the first measured CPU of a package reads that package's counters. */
static void add_uncore_group(struct set_builder *builder, const struct perf_group *group)
{
    const struct schema *const schema = builder->context->schema;
    const struct request *const request = group->members[0].request;
    struct cpuset instances = {0};

    for (size_t i = 0; request && i < schema->measured.count; i++) {
        const uint32_t cpu = schema->measured.cpus[i];
        const uint32_t instance = schema->machine->cpus[cpu].instance[request->channel.domain];

        for (size_t box = 0; !cpuset_has(&instances, instance) && box < request->encoding.pmu_count;
             box++) {
            const struct cpuset cpus = perf_uncore_cpus(&builder->packing.base, request, box, cpu);

            CPUSET_EACH(there, &cpus)
                add_group(builder, group, UNCORE_GROUP,
                          (struct marker_group){.cpu = (int32_t)there, .reader_cpu = (int32_t)cpu},
                          box);
        }
        cpuset_add(&instances, instance);
    }
}

static void add_uncore_groups(struct set_builder *builder)
{
    size_t count;
    const struct perf_group_list *const lists =
        perf_pack_uncore(&builder->arena, &builder->packing, &count);

    for (size_t list = 0; list < count; list++)
        for (size_t i = 0; i < lists[list].count; i++)
            add_uncore_group(builder, &lists[list].groups[i]);
}

static void add_term(struct set_builder *builder, uint32_t event, const struct term *term)
{
    const struct schema *const schema = builder->context->schema;
    struct event_set *const set = builder->set;
    struct marker_set *const shared = &set->shared;
    const double weight = term->weight * schema->channels[term->channel].scale;

    if (is_clock(builder->context->requests[term->channel]) &&
        shared->term_count < MARKER_VALUE_LIMIT)
        shared->terms[shared->term_count++] =
            (struct marker_term){event, MARKER_CPU_TIME_NS, .weight = weight};
    for (uint32_t i = 0; i < shared->group_count; i++) {
        const struct marker_group *const group = &shared->groups[i];
        const bool is_scaled = set->types[i] == 0 && schema->machine->core_type_count == 1;

        for (uint32_t member = 0; member < group->member_count; member++) {
            const uint32_t value = group->first_value + MARKER_FIRST_MEMBER + member;

            if (set->channels[value] != term->channel || shared->term_count == MARKER_VALUE_LIMIT)
                continue;
            shared->terms[shared->term_count++] =
                (struct marker_term){event, value, is_scaled ? group->first_value : 0, weight};
            if (is_scaled) /* Each group that has the event gives an estimate of all of it. */
                return;
        }
    }
}

/* LIKWID_MARKER_GET gives the events of the first group. */
static void add_terms(struct set_builder *builder, const struct bound_group *group)
{
    const struct schema *const schema = builder->context->schema;

    builder->set->shared.event_count = (uint32_t)group->shown_event_count;
    for (uint32_t event = 0; event < group->shown_event_count; event++) {
        bool *const is_added = ARENA_NEW(&builder->arena, bool, schema->channel_count);

        for (size_t type = 0; type < schema->machine->core_type_count; type++) {
            const struct binding *const binding = &group->events[event].bindings[type];

            for (const struct term *it = binding->terms;
                 it && it < binding->terms + binding->term_count; it++) {
                if (!is_added[it->channel])
                    add_term(builder, event, it);
                is_added[it->channel] = true;
            }
        }
    }
}

struct event_set *event_set_new(const struct tracker_context *context, struct event_choice choice,
                                uint32_t value_room)
{
    struct set_builder builder = {.context = context,
                                  .target = *context->target,
                                  .set = must_have(calloc(1, sizeof(struct event_set))),
                                  .value_room = value_room};

    builder.target.scope = SCOPE_TASK;
    builder.set->shared.value_count = MARKER_FIRST_GROUP;
    builder.set->shared.has_pages = true;
    memset(builder.set->channels, 0xff, sizeof(builder.set->channels)); /* Each is NO_CHANNEL. */
    prepare_packing(&builder, choice);
    add_thread_groups(&builder, choice.may_pin);
    add_uncore_groups(&builder);
    if (choice.group_count)
        add_terms(&builder, choice.groups);
    arena_free(&builder.arena);
    return builder.set;
}
