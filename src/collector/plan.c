#include "percore/collector/plan.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "channels.h"
#include "percore/collector/sources.h"

/* Each source has a reader for each need, so that findings do not add to every sample's cost. */
enum need {
    FOR_TABLES,
    FOR_EVIDENCE,
    NEED_COUNT
};

enum {
    SPARE_DESCRIPTORS = 8, /* for files that are open for a moment, and for output */
    CPUS_PER_SHARD = 32,   /* Reading fewer is too quick to be worth a thread. */
};

/* Sorts the channels of a schema's groups into the readers of their sources. */
struct request_sorter {
    struct plan *plan;
    const struct channel_table *table;
    bool *taken; /* by channel */
    bool type_is_counted[CORE_TYPE_LIMIT];
    struct request_list *ratios;
    size_t ratio_count;
};

static void request_channel(struct request_sorter *sorter, size_t channel, enum need need)
{
    const struct request *const request = &sorter->table->entries[channel]->request;
    size_t source = 0;

    if (sorter->taken[channel])
        return;
    sorter->taken[channel] = true;
    while (sources[source] != request->source)
        source++;

    struct plan_reader *reader = &sorter->plan->readers[source * NEED_COUNT + FOR_TABLES];

    /* Evidence joins the tables' reader if that costs nothing. */
    if (!reader->requests.count || !request->source->reads_all_at_once)
        reader += need;
    *ARENA_PUSH(&sorter->plan->arena, reader->requests.items, reader->requests.count) = request;
}

/* Requests the channels of an event, and adds them to a list. */
static void request_event(struct request_sorter *sorter, const struct bound_event *event,
                          enum need need, struct request_list *list)
{
    for (size_t type = 0; type < sorter->table->machine->core_type_count; type++) {
        const struct binding *const binding = &event->bindings[type];

        for (size_t i = 0; i < binding->term_count && sorter->type_is_counted[type]; i++) {
            const size_t channel = binding->terms[i].channel;
            const struct request *const request = &sorter->table->entries[channel]->request;
            size_t known = 0;

            request_channel(sorter, channel, need);
            while (known < list->count && list->items[known] != request)
                known++;
            if (known == list->count)
                *ARENA_PUSH(&sorter->plan->arena, list->items, list->count) = request;
        }
    }
}

/* A sum or a rate doubles when all its counts double. A ratio does not. */
static bool is_ratio(struct arena *arena, const struct bound_group *group,
                     const struct bound_metric *metric)
{
    double *const inputs = ARENA_NEW(arena, double, INPUT_FIRST_EVENT + group->event_count);

    for (size_t i = 0; i < INPUT_FIRST_EVENT + group->event_count; i++)
        inputs[i] = (double)(i + 1);

    const double single = formula_evaluate(metric->formula, inputs);

    for (size_t i = 0; i < group->event_count; i++)
        inputs[INPUT_FIRST_EVENT + i] *= group->events[i].constant ? 1 : 2;
    return formula_evaluate(metric->formula, inputs) != 2 * single || single == 0;
}

static bool is_difference(const struct bound_event *event, size_t type_count)
{
    for (size_t type = 0; type < type_count; type++)
        for (size_t i = 0; i < event->bindings[type].term_count; i++)
            if (event->bindings[type].terms[i].weight < 0)
                return true;
    return false;
}

/* An event that subtracts counters is listed like a ratio, so that those share a perf group. */
static void request_group(struct request_sorter *sorter, const struct bound_group *group,
                          enum need need)
{
    struct arena *const arena = &sorter->plan->arena;
    struct request_list *const events = ARENA_NEW(arena, struct request_list, group->event_count);

    for (size_t i = 0; i < group->event_count; i++)
        request_event(sorter, &group->events[i], need, &events[i]);
    for (size_t i = 0; i < group->metric_count; i++) {
        struct request_list list = {0};

        for (size_t j = 0; j < group->metrics[i].event_count; j++)
            request_event(sorter, &group->events[group->metrics[i].events[j]], need, &list);
        if (list.count > 1 && is_ratio(arena, group, &group->metrics[i]))
            *ARENA_PUSH(arena, sorter->ratios, sorter->ratio_count) = list;
    }
    for (size_t i = 0; i < group->event_count; i++)
        if (is_difference(&group->events[i], sorter->table->machine->core_type_count))
            *ARENA_PUSH(arena, sorter->ratios, sorter->ratio_count) = events[i];
}

static bool same_requests(const struct request_list *a, const struct request_list *b)
{
    return a->count == b->count && memcmp(a->items, b->items, a->count * sizeof(*a->items)) == 0;
}

/* Returns the number of shards. The CPUs of one cache stay together unless they are too many. */
static size_t split_into_shards(const struct source_context *context,
                                struct cpuset shards[MOST_SHARDS])
{
    const struct cpu *const cpus = context->machine->cpus;
    const size_t least = MAX(CPUS_PER_SHARD, cpuset_count(&context->measured) / MOST_SHARDS);
    struct cpuset rest = context->measured;
    size_t shard = 0, filled = 0;

    for (uint32_t first; (first = cpuset_next(&rest, 0)) < CPU_LIMIT;) {
        if (filled >= least && cpuset_count(&rest) >= least && shard + 1 < MOST_SHARDS) {
            shard++;
            filled = 0;
        }

        const size_t most = filled + 2 * least;

        CPUSET_EACH(cpu, &rest) {
            if (cpus[cpu].instance[DOMAIN_CACHE] != cpus[first].instance[DOMAIN_CACHE] ||
                filled == most)
                continue;
            cpuset_remove(&rest, cpu);
            cpuset_add(&shards[shard], cpu);
            filled++;
        }
    }
    return shard + 1;
}

static bool open_readers(struct plan *plan, struct open_context *context,
                         const struct plan *previous, struct error *error)
{
    struct cpuset shards[MOST_SHARDS] = {0};
    const struct plan_reader *const wanted = plan->readers;

    plan->shard_count = split_into_shards(&context->base, shards);
    shards[0] = cpuset_union(&shards[0], &plan->followed);
    plan->readers = ARENA_NEW(&plan->arena, struct plan_reader, plan_reader_count(plan));
    for (size_t i = 0; i < plan_reader_count(plan); i++) {
        const size_t shard = i / plan->readers_per_shard, slot = i % plan->readers_per_shard;
        const struct source *const source = sources[slot / NEED_COUNT];
        struct plan_reader *const reader = &plan->readers[i];

        if (!wanted[slot].requests.count || !source->open || (shard > 0 && !source->reads_each_cpu))
            continue;
        *reader = wanted[slot];
        reader->for_evidence = slot % NEED_COUNT == FOR_EVIDENCE;
        context->shard = source->reads_each_cpu ? shards[shard] : context->base.measured;
        context->requests = reader->requests;
        context->previous = previous && i < plan_reader_count(previous) &&
                                    same_requests(&reader->requests, &previous->readers[i].requests)
                                ? previous->readers[i].reader
                                : NULL;
        reader->reader = source->open(source, context, error);
        if (!reader->reader)
            return false;
    }
    return true;
}

static void explain_descriptors(size_t wanted, struct error *error)
{
    struct arena scratch = {0};
    struct rlimit limit;
    const size_t needed = wanted + sysfs_list(&scratch, "/proc/self/fd").count + SPARE_DESCRIPTORS;

    getrlimit(RLIMIT_NOFILE, &limit);
    error_set(error, STATUS_UNMEASURABLE,
              "this needs %zu open files, but the limit is %ju; raise it with 'ulimit -n %zu', or "
              "measure fewer events or CPUs",
              needed, (uintmax_t)limit.rlim_cur, needed);
    arena_free(&scratch);
}

struct plan *plan_open(struct planner *planner, struct schema *schema, const struct cpuset *online,
                       const struct plan *previous, struct error *error)
{
    struct plan *const plan = must_have(calloc(1, sizeof(*plan)));
    struct channel_table *const table = planner_channels(planner);
    struct request_sorter sorter = {plan, table,
                                    .taken = ARENA_NEW(&plan->arena, bool, table->entry_count)};

    memcpy(sorter.type_is_counted, table->resolver.type_is_measured,
           table->machine->core_type_count);
    CPUSET_EACH(cpu, &table->followed)
        sorter.type_is_counted[table->machine->cpus[cpu].type] = true;
    plan->schema = schema;
    plan->requests = ARENA_NEW(&plan->arena, const struct request *, table->entry_count);
    for (size_t i = 0; i < table->entry_count; i++)
        plan->requests[i] = &table->entries[i]->request;
    plan->followed = table->followed;
    plan->offline = cpuset_difference(&table->machine->online, online);
    plan->readers_per_shard = source_count * NEED_COUNT;
    plan->readers = ARENA_NEW(&plan->arena, struct plan_reader, plan->readers_per_shard);
    for (size_t i = 0; i < schema->group_count; i++)
        request_group(&sorter, &schema->groups[i], FOR_TABLES);
    if (schema->evidence)
        request_group(&sorter, schema->evidence, FOR_EVIDENCE);

    struct open_context context = {
        .base = channel_table_context(table, online),
        .ratios = sorter.ratios,
        .ratio_count = sorter.ratio_count,
        .cycles = channel_table_cycles(table),
    };

    context.base.arena = &plan->arena;
    if (open_readers(plan, &context, previous, error) && !context.out_of_descriptors) {
        plan->incomplete = context.incomplete;
        return plan;
    }
    plan_close(plan);
    if (context.out_of_descriptors)
        explain_descriptors(context.descriptors, error);
    return NULL;
}

void plan_close(struct plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan_reader_count(plan); i++)
        if (plan->readers[i].reader)
            plan->readers[i].reader->source->close(plan->readers[i].reader);
    arena_free(&plan->arena);
    free(plan);
}

size_t plan_reader_count(const struct plan *plan)
{
    return plan->shard_count * plan->readers_per_shard;
}
