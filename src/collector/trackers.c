#include "trackers.h"

#include <sys/param.h>

#include "percore/source/perf/tap.h"
#include "percore/source/sources.h"
#include "percore/source/tracked.h"

/* A tracker takes on only those whom the earlier ones of its kind have left. */
static const struct tracker_type *const types[TRACKER_TYPE_COUNT] = {
    &switch_tracker, &proc_tracker,    &cgroup_tracker,
    &irq_tracker,    &profile_tracker, &region_tracker};

static bool is_wanted(const struct trackers *all, enum breakdown_kind kind)
{
    const enum tracking_level level = all->levels[kind];

    if (kind == BREAKDOWN_TASKS && level && tracked_is_shown(all->context.schema))
        return true;
    return level >= (all->is_late ? TRACKING_FOR_FINDINGS : TRACKING_ON);
}

static struct tracker_context context_for(struct trackers *all, size_t index)
{
    struct tracker_context context = all->context;

    context.level = all->levels[types[index]->kind];
    context.sum = all->breakdowns[types[index]->kind].sum;
    context.waiting_ends = &all->waiting_ends;
    context.error = &all->breakdowns[types[index]->kind].failure;
    context.log = all->log;
    context.unfinished = &all->unfinished;
    context.untracked_owners = OF_ALL_OWNERS;
    for (size_t i = 0; i < index; i++)
        if (all->open[i] && types[i]->kind == types[index]->kind)
            context.untracked_owners &= ~all->open[i]->owners;
    return context;
}

static void open_trackers(struct trackers *all)
{
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        struct open_breakdown *const breakdown = &all->breakdowns[kind];

        if (breakdown->was_tried || !is_wanted(all, kind))
            continue;
        breakdown->was_tried = true;
        for (size_t i = 0; i < TRACKER_TYPE_COUNT; i++) {
            const struct tracker_context context = context_for(all, i);

            if (types[i]->kind != kind || !context.untracked_owners)
                continue;
            all->open[i] = types[i]->open(types[i], &context);
            if (all->open[i] && !breakdown->sum)
                breakdown->sum = breakdown_sum_for_storing(kind);
        }
    }
}

/* Ends the interval of one kind. Returns its sum, or NULL if there is none for the log. */
static struct breakdown_sum *end_breakdown(struct trackers *all, enum breakdown_kind kind,
                                           const struct interval_end *end, uint64_t time_ns)
{
    struct open_breakdown *const open = &all->breakdowns[kind];
    struct breakdown_sum *const sum = open->sum;
    const struct period period = {open->from_ns, time_ns};
    bool is_finished = open->has_started;

    for (size_t i = 0; i < TRACKER_TYPE_COUNT; i++) {
        if (all->open[i] && types[i]->kind == kind) {
            types[i]->end_interval(all->open[i], end, sum);
            is_finished &= !types[i]->finishes_later;
            if (all->open[i]->has_nothing_yet)
                return NULL;
        }
    }
    open->sum = breakdown_sum_for_storing(kind);
    open->has_started = true;
    open->from_ns = time_ns;
    if (is_finished) {
        breakdown_sum_append(
            sum, &(struct breakdown){kind, period, .watched_ns = period.to_ns - period.from_ns});
        return sum;
    }
    breakdown_sum_free(sum);
    return NULL;
}

static bool may_end(const struct trackers *all, enum breakdown_kind kind, uint64_t time_ns,
                    bool is_forced)
{
    const struct open_breakdown *const open = &all->breakdowns[kind];
    uint64_t shortest_ns = 1;

    for (size_t i = 0; i < TRACKER_TYPE_COUNT && !is_forced; i++)
        if (all->open[i] && types[i]->kind == kind)
            shortest_ns = MAX(shortest_ns, all->open[i]->shortest_interval_ns);
    return open->sum && (!open->has_started || time_ns >= open->from_ns + shortest_ns);
}

struct breakdown_sum *trackers_end_interval(struct trackers *all, struct interval_end end,
                                            bool is_forced)
{
    const uint64_t time_ns = end.snapshot->time_ns;
    struct breakdown_sum *tasks = NULL;

    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        struct breakdown_sum *const sum =
            may_end(all, kind, time_ns, is_forced) ? end_breakdown(all, kind, &end, time_ns) : NULL;

        if (!sum)
            continue;

        const struct breakdown *const breakdown = breakdown_sum_result(sum);

        breakdown_log_append(all->log, breakdown);
        if (kind == BREAKDOWN_TASKS) {
            end.tasks = breakdown;
            tasks = sum;
        } else {
            breakdown_sum_free(sum);
        }
    }
    return tasks;
}

void trackers_start_late(struct trackers *all, uint64_t start_clock_ns)
{
    all->is_late = true;
    open_trackers(all);

    const uint64_t now_ns = clock_now_ns();
    const struct interval_end start = {.clock_ns = now_ns, .read_ns = now_ns};

    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        if (all->breakdowns[kind].sum && !all->breakdowns[kind].has_started)
            end_breakdown(all, kind, &start, start.clock_ns - start_clock_ns);
}

static const struct reader *perf_reader_at(const struct plan *plan, size_t index)
{
    const struct reader *const reader = plan->readers[index].reader;

    return reader && reader->source == &perf_source ? reader : NULL;
}

void trackers_hold_taps(const struct plan *plan)
{
    for (size_t i = 0; plan && i < plan_reader_count(plan); i++)
        if (perf_reader_at(plan, i))
            perf_reader_hold(perf_reader_at(plan, i));
}

static struct tracker_context context_of_plan(struct arena *arena, const struct target *target,
                                              const struct plan *plan)
{
    const struct schema *const schema = plan->schema;
    const struct cpuset measured = cpuset_from_list(&schema->measured);
    struct tracker_context context = {
        target, schema, .online = cpuset_difference(&schema->machine->online, &plan->offline),
        .counted = cpuset_union(&measured, &plan->followed), .requests = plan->requests};

    context.watched = context.counted;
    CPUSET_EACH(cpu, &schema->pinned) {
        const struct cpuset core = machine_domain_cpus(schema->machine, DOMAIN_CORE, cpu);

        context.watched = cpuset_union(&context.watched, &core);
    }
    for (size_t i = 0; i < plan_reader_count(plan); i++)
        if (perf_reader_at(plan, i))
            perf_reader_list_taps(perf_reader_at(plan, i), arena, &context.taps);
    return context;
}

bool trackers_need_thread(const struct trackers *all)
{
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        if (all->breakdowns[kind].sum || all->levels[kind] == TRACKING_FOR_FINDINGS)
            return true;
    return false;
}

static void close_kind(struct trackers *all, enum breakdown_kind kind)
{
    for (size_t i = 0; i < TRACKER_TYPE_COUNT; i++) {
        if (all->open[i] && types[i]->kind == kind) {
            types[i]->close(all->open[i]);
            all->open[i] = NULL;
        }
    }
    breakdown_sum_free(all->breakdowns[kind].sum);
    all->breakdowns[kind] = (struct open_breakdown){0};
}

void trackers_follow_plan(struct trackers *all, const struct target *target,
                          const struct plan *plan)
{
    arena_free(&all->context_arena);
    all->context = context_of_plan(&all->context_arena, target, plan);
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        if (all->levels[kind] == TRACKING_OFF)
            close_kind(all, kind);
    for (size_t i = 0; i < TRACKER_TYPE_COUNT; i++) {
        const struct tracker_context context = context_for(all, i);

        if (all->open[i] && types[i]->replan)
            types[i]->replan(all->open[i], &context);
    }
    open_trackers(all);
}

void trackers_close(struct trackers *all)
{
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        close_kind(all, kind);
    arena_free(&all->context_arena);
}
