#include "plans.h"

#include <string.h>
#include <sys/param.h>

#include "cgroup.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/metric/findings/findings.h"
#include "target.h"

/* A CPU is listed as online a moment before perf and its msr device are ready. */
#define FIRST_RETRY_NS (5 * NS_PER_MS)
enum {
    MAX_RETRIES = 10
};

/*
 * Chooses the CPUs for percore's own threads. It drops each set of CPUs below in turn, unless that
 * would leave none, so the first sets matter most.
 */
static void avoid_measured_cpus(struct monitor *monitor)
{
    const struct machine *const machine = monitor->machine;
    const struct cpuset measured = cpuset_from_list(&monitor->measured);
    const struct cpuset not_ours =
        cpuset_difference(&machine->allowed, &monitor->saved_state.affinity);
    struct cpuset cores = {0}, siblings = {0}, cpus = machine->allowed;

    CPUSET_EACH(cpu, &measured)
        cpuset_add(&cores, machine->cpus[cpu].instance[DOMAIN_CORE]);
    CPUSET_EACH(cpu, &machine->allowed)
        if (cpuset_has(&cores, machine->cpus[cpu].instance[DOMAIN_CORE]))
            cpuset_add(&siblings, cpu);

    const struct cpuset *const avoided[] = {&machine->isolated, &not_ours, &monitor->pinned,
                                            &measured, &siblings};

    for (size_t i = 0; i < COUNT_OF(avoided); i++) {
        const struct cpuset rest = cpuset_difference(&cpus, avoided[i]);

        if (cpuset_count(&rest))
            cpus = rest;
    }
    if (cpuset_count(&monitor->sampler_cpus))
        cpus = monitor->sampler_cpus;
    if (sysroot_is_set())
        return;
    affinity_set(0, &cpus);
    if (monitor->sampler)
        sampler_set_affinity(monitor->sampler, &cpus);
}

/* Binds the events that findings need. Pinned or isolated CPUs call for more of them. */
static const struct bound_group *bind_evidence(struct monitor *monitor)
{
    const struct cpuset measured = cpuset_from_list(&monitor->measured);
    const struct cpuset dedicated = cpuset_union(&monitor->pinned, &monitor->machine->isolated);
    const struct cpuset watched = cpuset_intersection(&dedicated, &measured);
    const bool has_pinned_cpus = cpuset_count(&watched);
    struct bound_group *const bound = &monitor->evidence[has_pinned_cpus];
    struct error error;

    if (!bound->group && !monitor->settings.without_findings)
        planner_bind(monitor->planner, findings_evidence(&monitor->arena, has_pinned_cpus), bound,
                     &error);
    bound->since_ns = 0;
    return bound->group ? bound : NULL;
}

static struct bound_group *active_groups(const struct monitor *monitor)
{
    return monitor->groups + !monitor->groups[0].group + monitor->turn;
}

static void tell_planner_of_cpus(struct monitor *monitor)
{
    const struct cpuset followed = target_followed_cpus(monitor);

    planner_set_cpus(monitor->planner, monitor->machine, &monitor->measured);
    planner_follow_task(monitor->planner, &followed);
}

static struct schema *make_schema(struct monitor *monitor)
{
    tell_planner_of_cpus(monitor);

    const struct schema partial = {
        .start_unix_s = monitor->plan ? monitor->plan->schema->start_unix_s : 0,
        .command = monitor->settings.command,
        .label = "",
        .rank = monitor->plan ? monitor->plan->schema->rank : mpi_rank_read(&monitor->arena),
        .scope = monitor->target.scope,
        .mode = monitor->target.mode,
        .target = target_describe(monitor),
        .pinned = monitor->pinned,
        .on_any_cpu = monitor->target.on_any_cpu,
        .groups = active_groups(monitor),
        .group_count = monitor->settings.in_turns
                           ? 1
                           : monitor->settings.group_count + !!monitor->groups[0].group,
        .evidence = bind_evidence(monitor),
    };

    return planner_make_schema(monitor->planner, &partial);
}

/* Opens a plan and gives it to the sampler. Working counters are kept, unless `reopens_all`. */
static bool switch_plan(struct monitor *monitor, struct schema *schema,
                        enum switch_snapshot snapshot, bool reopens_all, struct error *error)
{
    const struct cpuset online = machine_still_online(monitor->machine);
    struct plan *const plan =
        plan_open(monitor->planner, schema, &online, reopens_all ? NULL : monitor->plan, error);
    struct error hidden; /* The plan's own error explains a lack of descriptors better. */

    if (!sysfs_check(plan ? error : &hidden) || !plan) {
        plan_close(plan);
        return false;
    }
    if (monitor->sampler)
        sampler_switch(monitor->sampler, plan, snapshot);
    plan_close(monitor->plan);
    monitor->plan = plan;
    memcpy(active_groups(monitor), schema->groups, schema->group_count * sizeof(*schema->groups));
    monitor->retry_ns = plan->incomplete && monitor->retry_count < MAX_RETRIES
                            ? clock_now_ns() + (FIRST_RETRY_NS << monitor->retry_count++)
                            : 0;
    return true;
}

/* Binds all groups before it requires any, so that bad input is the first error reported. */
static bool bind_groups(struct monitor *monitor, struct error *error)
{
    const struct monitor_settings *const settings = &monitor->settings;
    struct bound_group *const bound = monitor->groups + 1;

    for (size_t i = 0; i < settings->group_count; i++)
        if (!planner_bind(monitor->planner, settings->groups[i], &bound[i], error))
            return false;
    for (size_t i = 0; i < settings->group_count; i++) {
        if (settings->groups_named && !planner_require(monitor->planner, &bound[i], error))
            return false;
        bound[i].since_ns = 0;
        if (bound[i].missing && !settings->shows_only_keys)
            monitor->warning = text_join(&monitor->arena, monitor->warning, ". ", bound[i].missing);
    }
    return true;
}

bool plans_open_first(struct monitor *monitor, struct error *error)
{
    monitor->planner =
        planner_new(monitor->catalog, monitor->machine, &monitor->target, &monitor->measured);
    monitor->groups =
        ARENA_NEW(&monitor->arena, struct bound_group, monitor->settings.group_count + 1);
    monitor->online = monitor->machine->online;
    avoid_measured_cpus(monitor);
    return target_check_measured(monitor, &monitor->measured, error) &&
           bind_groups(monitor, error) &&
           switch_plan(monitor, make_schema(monitor), SNAPSHOT_NONE, false, error);
}

static void bind_new_core_types(struct monitor *monitor, struct bound_group *groups, size_t count,
                                const struct machine *earlier)
{
    for (size_t i = 0; i < count; i++)
        if (groups[i].group)
            planner_bind_new_core_types(monitor->planner, &groups[i], earlier->core_type_count);
}

static bool waits_for_cpus(const struct schema *schema)
{
    for (const struct bound_group *group = schema->groups;
         group < schema->groups + schema->group_count; group++)
        for (size_t i = 0; i < group->event_count; i++)
            for (size_t type = 0; type < schema->machine->core_type_count; type++)
                if (group->events[i].bindings[type].absence == ABSENT_OFFLINE)
                    return true;
    return false;
}

/* Returns a new schema if a CPU has come online that the present one does not count. */
static struct schema *add_new_cpus(struct monitor *monitor, struct error *error)
{
    const struct machine *const earlier = monitor->machine;
    const struct cpuset online = machine_online_now(earlier);
    const struct cpuset new_cpus = cpuset_difference(&online, &earlier->online);

    if ((!cpuset_count(&new_cpus) && !waits_for_cpus(monitor->plan->schema)) ||
        cpuset_next(&new_cpus, earlier->cpu_limit) < CPU_LIMIT)
        return monitor->plan->schema;
    monitor->machine = machine_read(&monitor->arena, earlier, error) ?: earlier;
    if (!monitor->cpus_named) {
        const struct cpuset before = cpuset_from_list(&monitor->measured);
        const struct cpuset now = target_default_cpus(monitor);
        const struct cpuset both = cpuset_union(&before, &now);

        monitor->measured = cpuset_to_list(&monitor->arena, &both);
    }
    catalog_set_machine(monitor->catalog, monitor->machine);
    planner_set_cpus(monitor->planner, monitor->machine, &monitor->measured);
    bind_new_core_types(monitor, monitor->groups, monitor->settings.group_count + 1, earlier);
    bind_new_core_types(monitor, monitor->extras, monitor->extra_count, earlier);
    bind_new_core_types(monitor, monitor->evidence, COUNT_OF(monitor->evidence), earlier);
    return make_schema(monitor);
}

/* A cgroup's counters end when their CPU goes offline. A task's survive that, once opened. */
bool plans_need_cpu_polling(const struct monitor *monitor)
{
    const struct target *const target = &monitor->target;

    return target->scope == SCOPE_CGROUP ||
           (target->scope == SCOPE_TASK && !target->on_any_cpu &&
            cpuset_count(&monitor->machine->online) < monitor->machine->cpu_limit);
}

static bool polled_cpus_changed(struct monitor *monitor)
{
    if (!plans_need_cpu_polling(monitor))
        return false;

    const struct cpuset before = monitor->online;

    monitor->online = machine_online_now(monitor->machine);
    return !cpuset_equal(&before, &monitor->online);
}

void plans_update(struct monitor *monitor, uint32_t sampler_events)
{
    const bool retry = monitor->retry_ns && clock_now_ns() >= monitor->retry_ns;
    /* Threads with markers may hold the counters on purpose, and no packing would change that. */
    const bool repack = (sampler_events & SAMPLER_STARVED) &&
                        clock_now_ns() >= monitor->repack_ns &&
                        monitor->settings.tracking[BREAKDOWN_REGIONS] != TRACKING_NAMED;
    const bool has_new_cgroup = monitor->target.cgroup_path && cgroup_reopen(&monitor->target);
    struct error error;

    if (polled_cpus_changed(monitor) || (sampler_events & SAMPLER_CPUS_CHANGED))
        monitor->retry_count = 0;
    else if (!retry && !repack && !has_new_cgroup)
        return;
    if (repack) { /* In case packing again does not help, the pause doubles each time. */
        monitor->repack_pause_ns = MAX(2 * monitor->repack_pause_ns, 2 * NS_PER_S);
        monitor->repack_ns = clock_now_ns() + monitor->repack_pause_ns;
    }
    monitor->retry_ns = 0;
    if (!switch_plan(monitor, add_new_cpus(monitor, &error), SNAPSHOT_NONE,
                     repack || has_new_cgroup, &error))
        note("%s", error.text);
    avoid_measured_cpus(monitor);
}

bool plans_reopen(struct monitor *monitor, struct error *error)
{
    return switch_plan(monitor, monitor->plan->schema, SNAPSHOT_NONE, false, error);
}

/* Hardware events are packed anew, since they take turns with the sampled ones. */
bool plans_share_counters(struct monitor *monitor, struct error *error)
{
    return switch_plan(monitor, monitor->plan->schema, SNAPSHOT_AFTER,
                       monitor->machine->core_types[0].pmu != NULL, error);
}

bool plans_apply_change(struct monitor *monitor, const struct monitor *before, struct error *error)
{
    /* A snapshot before the switch closes the old CPUs' time. One after it starts a new group. */
    const enum switch_snapshot snapshot =
        monitor->measured.cpus == before->measured.cpus ? SNAPSHOT_AFTER : SNAPSHOT_BEFORE;

    if (!monitor->sampler)
        error_set(error, STATUS_UNMEASURABLE, "measuring has ended");
    if (monitor->sampler && switch_plan(monitor, make_schema(monitor), snapshot, false, error)) {
        avoid_measured_cpus(monitor);
        return true;
    }
    monitor->groups = before->groups;
    monitor->measured = before->measured;
    monitor->cpus_named = before->cpus_named;
    monitor->has_changed_cpus = before->has_changed_cpus;
    monitor->pinned = before->pinned;
    tell_planner_of_cpus(monitor);
    return false;
}

bool plans_next_turn(struct monitor *monitor, struct error *error)
{
    const struct schema *const present = monitor->plan->schema;
    const size_t count = monitor->settings.group_count, before = monitor->turn;

    if (!monitor->turn_schemas)
        monitor->turn_schemas = ARENA_NEW(&monitor->arena, struct schema *, count);
    monitor->turn = (before + 1) % count;

    struct schema **const schema = &monitor->turn_schemas[monitor->turn];

    if (!*schema || (*schema)->reading_count != present->reading_count ||
        (*schema)->machine != present->machine)
        *schema = make_schema(monitor);
    if (switch_plan(monitor, *schema, SNAPSHOT_AFTER, false, error))
        return true;
    monitor->turn = before;
    return false;
}
