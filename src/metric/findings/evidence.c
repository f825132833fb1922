#include "evidence.h"

#include <math.h>
#include <string.h>

#include "metric/measurement.h"

/* No metric here takes a hardware counter. Recordings keep these names, so they must not change. */
static const struct {
    const char *name, *formula;
} metrics[EVIDENCE_COUNT] = {
    [BUSY] = {"Busy [%]", "best.busy"},
    [CLOCK] = {"Clock [MHz]",
               "1E-6*first(msr.aperf/msr.mperf,msrdev.aperf/msrdev.mperf)/inverseClock"},
    [REPORTED_CLOCK] = {"Reported clock [MHz]", "cpufreq.clock"},
    [BASE_CLOCK] = {"Base clock [MHz]", "first(cpufreq.base,cpufreq.nominal)"},
    [NOMINAL_CLOCK] = {"Nominal clock [MHz]", "1E-6/inverseClock"},
    [LOWEST_CLOCK] = {"Lowest clock [MHz]", "cpufreq.min"},
    [HIGHEST_CLOCK] = {"Highest clock [MHz]", "cpufreq.max"},
    [STEAL] = {"Steal [%]", "100*proc.steal/proc.total"},
    [HEAT_LIMIT] = {"Heat limit [%]", "100*msrdev.heat_limit"},
    [PACKAGE_HEAT_LIMIT] = {"Package heat limit [%]", "100*msrdev.package_heat_limit"},
    [POWER_LIMIT] = {"Power limit [%]", "100*msrdev.power_limit"},
    [PACKAGE_POWER_LIMIT] = {"Package power limit [%]", "100*msrdev.package_power_limit"},
    [CORE_THROTTLES] = {"Core throttles [/s]", "throttle.core/time"},
    [PACKAGE_THROTTLES] = {"Package throttles [/s]", "throttle.package/time"},
    [IDLE] = {"Idle [%]", "100*(1-(proc.busy+proc.steal)/proc.total)"},
    [IDLE_CPUS] = {"Idle CPUs", "proc.machine_idle/time"},
    [WAITING] = {"Waiting [%]", "100*best.wait/time"},
    [IRQ_TIME] = {"IRQ [%]", "100*proc.irq/proc.total"},
    [TASK_TIME] = {"Task time [%]", "100*(proc.busy-proc.irq)/proc.total"},
    [WORKLOAD_TIME] = {"Workload time [%]", "100*first(task.time,workload.time)/time"},
    [SIBLING_BUSY] = {"Sibling busy [%]", "100*proc.sibling_busy/proc.sibling_total"},
    [DEVICE_INTERRUPTS] = {"Device interrupts [/s]", "proc.device_interrupts/time"},
    [SMIS] = {"SMIs [/s]", "first(msr.smi,msrdev.smi)/time"},
};

const struct group *findings_evidence(struct arena *arena, bool has_pinned_cpus)
{
    struct group *const group = group_custom(arena);
    struct error error;

    group->name = "EVIDENCE";
    group->custom = false;
    for (size_t i = 0; i < (has_pinned_cpus ? EVIDENCE_COUNT : TASK_TIME); i++)
        group_add_metric(arena, group,
                         arena_printf(arena, "%s=%s", metrics[i].name, metrics[i].formula), &error);
    return group;
}

/* Returns a row's value for each CPU number. A value that CPUs share is given to each of them. */
static double *values_by_cpu(struct arena *arena, const struct table *table, const struct row *row)
{
    const struct machine *const machine = table->schema->machine;
    const struct cell *const total = &row->stats[STAT_TOTAL];
    const bool has_one_value = row->domain == DOMAIN_MACHINE && !total->absence;
    double *const of_cpu = ARENA_NEW(arena, double, machine->cpu_limit);
    double *const of_instance = ARENA_NEW(arena, double, machine->cpu_limit);

    for (uint32_t cpu = 0; cpu < machine->cpu_limit; cpu++) {
        of_cpu[cpu] = NAN;
        of_instance[cpu] = has_one_value ? total->value : NAN;
    }
    /* The column that holds a shared value comes before those that share it. */
    for (size_t i = 0; i < table->column_count; i++) {
        const struct cpu_list *const cpus = &table->columns[i].cpus;

        for (const uint32_t *cpu = cpus->cpus; cpu < cpus->cpus + cpus->count; cpu++) {
            double *const shared = &of_instance[machine->cpus[*cpu].instance[row->domain]];

            if (!row->cells[i].absence)
                of_cpu[*cpu] = *shared = row->cells[i].value;
            else if (row->cells[i].absence == ABSENT_SHARED)
                of_cpu[*cpu] = *shared;
        }
    }
    return of_cpu;
}

static double watched_s(const struct table *table, const struct row *row)
{
    const struct bound_metric *const metric = &table->group->metrics[row - table->rows[ROW_METRIC]];
    double longest_s = 0;

    for (size_t i = 0; i < metric->event_count; i++)
        for (size_t cpu = 0; cpu < table->cpus.count; cpu++)
            longest_s =
                fmax(longest_s, table->measurements->of_event[metric->events[i]][cpu].watched_s);
    return longest_s;
}

/* TASK_TIME and WORKLOAD_TIME cover different times if a shown group reads one more often. */
static double find_workload_skew(const struct step *step)
{
    const struct row *const tasks = step->rows[TASK_TIME], *const own = step->rows[WORKLOAD_TIME];

    if (!tasks || !own || tasks->stats[STAT_TOTAL].absence)
        return 0;
    if (own->stats[STAT_TOTAL].absence)
        return own->stats[STAT_TOTAL].absence == ABSENT_NOT_COUNTED;

    const double tasks_s = watched_s(step->table, tasks), own_s = watched_s(step->table, own);

    return fabs(tasks_s - own_s) / fmax(tasks_s, own_s);
}

struct step step_build(struct arena *arena, const struct snapshot *from, const struct snapshot *to)
{
    struct bound_group group = *to->schema->evidence;

    group.shown_event_count = 0;

    const struct table *const table =
        table_build(arena, from, to, ARENA_COPY(arena, &group, 1), BY_CPU);
    struct step step = {to->schema, table, .is_complete = true};

    for (size_t i = 0; i < table->row_count[ROW_METRIC]; i++) {
        const struct row *const row = &table->rows[ROW_METRIC][i];

        step.is_complete &= row->stats[STAT_TOTAL].absence != ABSENT_NOT_COUNTED;
        for (size_t j = 0; j < EVIDENCE_COUNT; j++) {
            if (strcmp(row->name, metrics[j].name) != 0)
                continue;
            step.rows[j] = row;
            step.values[j] = values_by_cpu(arena, table, row);
        }
    }
    step.workload_skew = find_workload_skew(&step);
    return step;
}

double step_value(const struct step *step, enum evidence evidence, uint32_t cpu)
{
    return step->values[evidence] && cpu < step->schema->machine->cpu_limit
               ? step->values[evidence][cpu]
               : NAN;
}

double step_total(const struct step *step, enum evidence evidence)
{
    const struct row *const row = step->rows[evidence];

    return row && !row->stats[STAT_TOTAL].absence ? row->stats[STAT_TOTAL].value : NAN;
}
