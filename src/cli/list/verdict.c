#include "verdict.h"

#include <string.h>
#include <unistd.h>

#include "percore/bind/bind.h"
#include "percore/source/perf/access.h"

static bool may_count(const struct listing *listing, const struct target *target)
{
    const struct machine *const machine = listing->machine;
    const struct source_context context = {listing->arena, machine, target, machine->allowed,
                                           machine->online};

    return !perf_check_access(&context).absence;
}

/* Falls back as stat does: from whole CPUs to the command, and then to its user mode. */
static struct planner *command_planner(const struct listing *listing)
{
    static const enum mode modes[] = {MODE_ALL, MODE_USER};
    struct target *const target = ARENA_NEW(listing->arena, struct target, 1);
    const struct cpu_list cpus = cpuset_to_list(listing->arena, &listing->machine->online);

    if (sysroot_is_set() || may_count(listing, &listing_target))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        /* A command has our rights, so our own process can stand in for it. */
        *target =
            (struct target){SCOPE_TASK, modes[i], getpid(), .cgroup_fd = -1, .cgroup_time_fd = -1};
        if (may_count(listing, target))
            return planner_new(listing->catalog, listing->machine, target, &cpus);
    }
    return NULL;
}

struct planners planners_new(const struct listing *listing)
{
    return (struct planners){listing_planner(listing), command_planner(listing)};
}

void planners_free(const struct planners *planners)
{
    planner_free(planners->system);
    planner_free(planners->command);
}

/* Returns the doubt if each metric is absent or likely to give nothing. stat then fails at its end.
 */
static const char *why_empty(struct arena *arena, const struct planner *planner,
                             const struct bound_group *bound)
{
    const char *doubt = NULL;

    for (size_t i = 0; i < bound->metric_count; i++) {
        const struct availability availability =
            planner_availability(planner, bound, &bound->metrics[i]);

        if (!availability.cause)
            return NULL;
        doubt = availability.absence ? doubt : availability_text(arena, availability);
    }
    return doubt;
}

/* Returns why stat would fail, or NULL. */
static const char *why_refused(struct arena *arena, const struct planner *planner,
                               const struct bound_group *bound)
{
    struct error error;

    if (planner_require(planner, bound, &error))
        return why_empty(arena, planner, bound);

    /* Before the colon, the error says only that the group fails. */
    const char *const colon = strstr(error.text, ": ");

    return arena_strdup(arena, colon ? colon + strlen(": ") : error.text);
}

/* Lists the metrics that this core type lacks although another has them, or returns NULL. */
static const char *lacked_by(const struct listing *listing, const struct planner *planner,
                             const struct bound_group *bound, size_t type)
{
    const char *names = NULL;

    for (size_t i = 0; i < bound->metric_count; i++) {
        const struct bound_metric *const metric = &bound->metrics[i];

        if (bound_metric_obstacle(bound, metric, type) &&
            !planner_availability(planner, bound, metric).absence)
            names = text_join(listing->arena, names, ", ", metric->name);
    }
    return names;
}

static const char *describe_gaps(const struct listing *listing, const struct planner *planner,
                                 const struct bound_group *bound)
{
    const char *gaps = bound->missing;

    for (size_t type = 0; type < listing->machine->core_type_count; type++) {
        const char *const names = lacked_by(listing, planner, bound, type);

        if (names)
            gaps = text_join(listing->arena, gaps, ". ",
                             arena_printf(listing->arena, "No %s on the %s cores", names,
                                          listing->machine->core_types[type].name));
    }
    return gaps;
}

static bool works_for_a_command(struct arena *arena, struct planner *planner,
                                const struct group *group)
{
    struct bound_group bound;

    return planner && planner_bind(planner, group, &bound, &(struct error){0}) &&
           !why_refused(arena, planner, &bound);
}

struct verdict verdict_on(const struct listing *listing, const struct planners *planners,
                          const struct bound_group *bound)
{
    const char *const refusal = why_refused(listing->arena, planners->system, bound);

    if (!refusal) {
        const char *const gaps = describe_gaps(listing, planners->system, bound);

        return (struct verdict){gaps ? "partly" : "yes", gaps};
    }
    if (!works_for_a_command(listing->arena, planners->command, bound->group))
        return (struct verdict){"no", refusal};
    return (struct verdict){
        "task", arena_printf(listing->arena, "only for a command after --, since %s", refusal)};
}
