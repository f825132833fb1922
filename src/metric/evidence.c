#include "evidence.h"

#include <math.h>
#include <string.h>

#include "percore/metric/findings.h"

/* None takes a hardware counter. Recordings keep these names, so they must not change. */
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
    [TASK_TIME] = {"Task time [%]", "100*(proc.user+proc.system)/proc.total"},
    [WORKLOAD_TIME] = {"Workload time [%]", "100*first(task.time,workload.time)/time"},
    [SIBLING_BUSY] = {"Sibling busy [%]", "100*proc.sibling_busy/proc.sibling_total"},
    [IRQ_TIME] = {"IRQ [%]", "100*proc.irq/proc.total"},
    [DEVICE_INTERRUPTS] = {"Device interrupts [/s]", "proc.device_interrupts/time"},
    [SMIS] = {"SMIs [/s]", "first(msr.smi,msrdev.smi)/time"},
};

const struct group *findings_evidence(struct arena *arena, bool watchful)
{
    struct group *const group = group_custom(arena);
    struct error error;

    group->name = "EVIDENCE";
    group->custom = false;
    for (size_t i = 0; i < (watchful ? EVIDENCE_COUNT : TASK_TIME); i++)
        group_add_metric(arena, group,
                         arena_printf(arena, "%s=%s", metrics[i].name, metrics[i].formula), &error);
    return group;
}

struct step step_build(struct arena *arena, const struct snapshot *from, const struct snapshot *to)
{
    const struct schema *const schema = to->schema;
    struct bound_group group = *schema->evidence;

    group.shown_event_count = 0;

    const struct table *const table =
        table_build(arena, from, to, ARENA_COPY(arena, &group, 1), BY_CPU);
    struct step step = {schema, table,
                        .column_of_cpu = ARENA_NEW(arena, size_t, schema->machine->cpu_limit)};

    memset(step.column_of_cpu, 0xff, schema->machine->cpu_limit * sizeof(size_t));
    for (size_t i = 0; i < table->column_count; i++)
        for (size_t j = 0; j < table->columns[i].cpus.count; j++)
            step.column_of_cpu[table->columns[i].cpus.cpus[j]] = i;
    for (size_t i = 0; i < table->row_count[ROW_METRIC]; i++)
        for (size_t j = 0; j < EVIDENCE_COUNT; j++)
            if (strcmp(table->rows[ROW_METRIC][i].name, metrics[j].name) == 0)
                step.rows[j] = &table->rows[ROW_METRIC][i];
    return step;
}

double step_value(const struct step *step, enum evidence evidence, uint32_t cpu)
{
    const struct row *const row = step->rows[evidence];
    const struct cpu *const cpus = step->schema->machine->cpus;

    if (!row || cpu >= step->schema->machine->cpu_limit || step->column_of_cpu[cpu] == SIZE_MAX)
        return NAN;

    const struct cell *cell = &row->cells[step->column_of_cpu[cpu]];

    /* A value of a wider domain holds for each of its CPUs. */
    for (size_t i = 0; cell->absence == ABSENT_SHARED && i < step->table->column_count; i++)
        if (cpus[step->table->columns[i].cpus.cpus[0]].instance[row->domain] ==
            cpus[cpu].instance[row->domain])
            cell = row->cells[i].absence == ABSENT_OFFLINE ? cell : &row->cells[i];
    return cell->absence ? NAN : cell->value;
}

double step_total(const struct step *step, enum evidence evidence)
{
    const struct row *const row = step->rows[evidence];

    return row && !row->stats[STAT_TOTAL].absence ? row->stats[STAT_TOTAL].value : NAN;
}
