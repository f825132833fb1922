#include "checks.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/metric/table.h"
#include "percore/source/sources.h"

#define UNCOUNTED_TOLERANCE_NS (100 * NS_PER_MS)

/* The first and last snapshots of a run, and memory for the checks. */
struct whole_run {
    struct arena arena;
    struct snapshot first, last;
};

/* Warns if the table has columns for CPUs other than the measured ones. */
static void check_cpus(const struct monitor *monitor, struct whole_run *run)
{
    static bool told; /* Repeated runs warn only once. */
    const struct cpu_list list = table_cpus_of_window(&run->arena, &run->first, &run->last);
    const struct cpuset shown = cpuset_from_list(&list);
    const struct cpuset visited = cpuset_intersection(&shown, &monitor->plan->followed);
    const struct cpuset outside = cpuset_difference(&visited, &monitor->pinned);

    if (monitor->has_changed_cpus) {
        note("the measured CPUs changed; each column has the time in which its CPU was measured");
    } else if (cpuset_count(&outside) && !told) {
        note("the command left the CPUs that it was pinned to and ran on CPU %s, which Total "
             "includes",
             cpuset_format(&run->arena, &outside));
        told = true;
    }
}

/* Returns how long the task ran as its counters saw it, which is their longest enabled time. */
static uint64_t counted_time_ns(const struct snapshot *last)
{
    const struct schema *const schema = last->schema;
    uint64_t longest_ns = 0;

    for (const struct channel *it = schema->channels; it < schema->channels + schema->channel_count;
         it++) {
        uint64_t sum_ns = 0;

        if (it->scope != SCOPE_TASK || strcmp(it->source, perf_source.name) != 0)
            continue;
        for (uint32_t cpu = 0; cpu < schema->machine->cpu_limit; cpu++)
            if (it->reading_of_cpu[cpu] != NO_READING &&
                schema->machine->cpus[cpu].instance[it->domain] == cpu)
                sum_ns += last->readings[it->reading_of_cpu[cpu]].enabled_ns;
        longest_ns = MAX(longest_ns, sum_ns);
    }
    return longest_ns;
}

/* Warns if the counters missed most of the command's CPU time. */
static void check_cpu_time(const struct monitor *monitor, const struct whole_run *run)
{
    struct process_stat stat;

    if (!monitor->target.is_command || monitor->has_changed_cpus ||
        monitor->settings.measure_expressions.count || monitor->settings.in_turns ||
        !workload_has_ended(monitor->command) || !process_read_stat(monitor->target.pid, 0, &stat))
        return;

    const uint64_t counted_ns = counted_time_ns(&run->last);
    const uint64_t used_ns =
        (stat.user_ticks + stat.system_ticks + stat.reaped_user_ticks + stat.reaped_system_ticks) *
        TICK_NS;

    /* Counters also miss the very start and end of each process. */
    if (counted_ns && used_ns > 2 * counted_ns + UNCOUNTED_TOLERANCE_NS)
        note("the counters saw only %.2f s of the command's %.2f s of CPU time; the kernel takes "
             "them away from set-user-ID programs, so count their CPUs, with -C and --system",
             seconds_from_ns(counted_ns), seconds_from_ns(used_ns));
}

/* Returns why a table has no value at all, if the planner foresaw that, or else NULL. */
static const char *why_empty(struct arena *arena, const struct monitor *monitor,
                             const struct table *table)
{
    const char *cause = NULL;

    for (size_t i = 0; i < table->row_count[ROW_METRIC]; i++) {
        const struct availability availability =
            planner_availability(monitor->planner, table->group, &table->group->metrics[i]);

        if (!availability.cause || row_has_value(&table->rows[ROW_METRIC][i]))
            return NULL;
        cause = availability.absence ? cause : availability_text(arena, availability);
    }
    return cause;
}

/* Fails if a group that the user named gave no value, for a reason that was known at the start. */
static enum status check_groups(const struct monitor *monitor, struct whole_run *run)
{
    const struct schema *const schema = run->last.schema;
    enum status status = STATUS_OK;

    for (size_t i = 0; i < schema->group_count && monitor->settings.groups_named; i++) {
        const struct bound_group *const group = &schema->groups[i];
        const char *const cause =
            group->missing && !group->since_ns
                ? why_empty(&run->arena, monitor,
                            table_build(&run->arena, &run->first, &run->last, group, BY_ALL))
                : NULL;

        if (cause) {
            note("nothing of the group %s was measured: %s", group->group->name, cause);
            status = STATUS_UNMEASURABLE;
        }
    }
    return status;
}

bool check_tracked(const struct monitor *monitor, enum breakdown_kind kind, struct error *error)
{
    static const char *const failures[BREAKDOWN_KIND_COUNT] = {
        [BREAKDOWN_TASKS] = "cannot tell who runs: neither perf_event nor /proc shows the tasks",
        [BREAKDOWN_IRQS] = "cannot tell the sources of interrupts: /proc/interrupts is unreadable",
        [BREAKDOWN_FUNCTIONS] = "cannot sample functions: ",
        [BREAKDOWN_REGIONS] = "cannot measure regions: ",
    };
    struct error cause = {0};

    return tracking_has(monitor->tracking, kind, &cause) ||
           error_set(error, STATUS_UNMEASURABLE, "%s%.900s", failures[kind], cause.text);
}

enum status check_ended_run(const struct monitor *monitor)
{
    const struct history *const history = ring_history(monitor->ring);
    struct whole_run run = {0};

    history->at(history, 0, &run.first);
    history->at(history, HISTORY_LATEST, &run.last);
    check_cpus(monitor, &run);
    check_cpu_time(monitor, &run);

    const enum status status = check_groups(monitor, &run);

    snapshot_free(&run.first);
    snapshot_free(&run.last);
    arena_free(&run.arena);
    return status;
}
