#include "percore/metric/table.h"
#include "run.h"

struct whole_run {
    struct arena arena;
    struct snapshot first, last;
};

static struct whole_run whole_run_of(const struct monitor *monitor)
{
    const struct history *const history = monitor_history(monitor);
    struct whole_run run = {0};

    history->at(history, 0, &run.first);
    history->at(history, HISTORY_LATEST, &run.last);
    return run;
}

static void whole_run_free(struct whole_run *run)
{
    snapshot_free(&run->first);
    snapshot_free(&run->last);
    arena_free(&run->arena);
}

void review_cpus(const struct monitor *monitor)
{
    static bool told; /* once is enough for a series of runs */
    struct whole_run run = whole_run_of(monitor);
    const struct cpu_list list = table_cpus_of_window(&run.arena, &run.first, &run.last);
    const struct cpuset shown = cpuset_from_list(&list);
    const struct cpuset strayed = cpuset_intersection(&shown, &monitor->plan->followed);
    const struct cpuset outside = cpuset_difference(&strayed, &monitor->pinned);

    if (monitor->has_changed_cpus) {
        note("the measured CPUs changed; each column has the time in which its CPU was measured");
    } else if (cpuset_count(&outside) && !told) {
        note("the command left the CPUs that it was pinned to and ran on CPU %s, which Total "
             "includes",
             cpuset_format(&run.arena, &outside));
        told = true;
    }
    whole_run_free(&run);
}

/* The cause that was given for metrics that may give nothing, if none of them gave anything. */
static const char *why_empty(const struct monitor *monitor, const struct table *table)
{
    const char *cause = NULL;

    for (size_t i = 0; i < table->group->metric_count; i++) {
        const struct verdict verdict =
            planner_judge(monitor->planner, table->group, &table->group->metrics[i]);

        if (!verdict.cause || row_has_value(&table->rows[ROW_METRIC][i]))
            return NULL;
        cause = verdict.absence ? cause : verdict.cause;
    }
    return cause;
}

enum status review_groups(const struct monitor *monitor)
{
    struct whole_run run = whole_run_of(monitor);
    const struct schema *const schema = run.last.schema;
    enum status status = STATUS_OK;

    for (size_t i = 0; i < schema->group_count && monitor->settings.groups_named; i++) {
        const struct bound_group *const group = &schema->groups[i];
        const char *const cause =
            group->missing && !group->since_ns
                ? why_empty(monitor, table_build(&run.arena, &run.first, &run.last, group, BY_ALL))
                : NULL;

        if (cause) {
            note("nothing of the group %s was measured: %s", group->group->name, cause);
            status = STATUS_UNMEASURABLE;
        }
    }
    whole_run_free(&run);
    return status;
}
