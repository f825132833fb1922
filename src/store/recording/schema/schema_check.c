#include "schema_check.h"

enum {
    CELL_LIMIT = 1 << 22, /* the rows of all groups, times the measured CPUs */
    STEP_LIMIT = 1 << 28, /* the terms of their events and formulas, times the measured CPUs */
};

#define LATEST_START_UNIX_S 253402300799.0

struct table_cost {
    uint64_t rows, steps;
};

static const char *check_machine(const struct machine *machine)
{
    const struct cpuset *const sets[] = {&machine->present, &machine->online, &machine->isolated,
                                         &machine->allowed};

    for (size_t i = 0; i < COUNT_OF(sets); i++)
        if (cpuset_next(sets[i], machine->cpu_limit) < CPU_LIMIT)
            return "names a CPU that it does not describe";
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_limit; cpu++) {
        if (cpu->type >= machine->core_type_count || cpu->cache >= CPU_LIMIT)
            return "has a CPU of an unknown type or cache";
        for (size_t domain = 0; domain < DOMAIN_COUNT; domain++)
            if (cpu->instance[domain] >= machine->cpu_limit)
                return "has a CPU in an unknown domain";
    }
    return NULL;
}

static const char *check_measured(const struct schema *schema)
{
    struct cpuset seen = {0};

    for (size_t i = 0; i < schema->measured.count; i++) {
        const uint32_t cpu = schema->measured.cpus[i];

        if (cpu >= schema->machine->cpu_limit || cpuset_has(&seen, cpu) ||
            schema->presence_of_cpu[cpu] >= schema->reading_count)
            return "measures a CPU twice, or one that it does not describe";
        cpuset_add(&seen, cpu);
    }
    if (cpuset_next(&schema->pinned, schema->machine->cpu_limit) < CPU_LIMIT)
        return "pins to a CPU that it does not describe";
    return schema->measured.count ? NULL : "measures no CPU";
}

static bool has_readings(const struct schema *schema, const uint32_t *reading_of_cpu)
{
    for (uint32_t cpu = 0; cpu < schema->machine->cpu_limit; cpu++)
        if (reading_of_cpu[cpu] != NO_READING && reading_of_cpu[cpu] >= schema->reading_count)
            return false;
    return true;
}

static const char *check_readings(const struct schema *schema)
{
    bool valid = has_readings(schema, schema->presence_of_cpu);

    if (schema->reading_count > READING_LIMIT)
        return "has more readings than the limit of 1048576";
    for (size_t i = 0; i < schema->channel_count; i++)
        valid &= has_readings(schema, schema->channels[i].reading_of_cpu);
    return valid ? NULL : "names a reading that it does not have";
}

static const char *check_event(const struct schema *schema, const struct bound_event *event,
                               struct table_cost *cost)
{
    for (size_t type = 0; type < schema->machine->core_type_count; type++) {
        const struct binding *const binding = &event->bindings[type];

        if (binding->absence ? !binding->cause : !binding->term_count)
            return "has an event with neither a channel nor the cause of its absence";
        for (size_t i = 0; i < binding->term_count; i++)
            if (binding->terms[i].channel >= schema->channel_count)
                return "names a channel that it does not have";
        cost->steps += binding->term_count;
    }
    return NULL;
}

static uint64_t count_nodes(const struct formula *formula)
{
    uint64_t count = 1;

    for (size_t i = 0; i < formula->argument_count; i++)
        count += count_nodes(formula->arguments[i]);
    return count;
}

static const char *check_group(const struct schema *schema, const struct bound_group *group,
                               struct table_cost *cost)
{
    const char *fault = NULL;

    if (group->shown_event_count > group->event_count ||
        group->group->event_count > group->event_count ||
        group->group->metric_count != group->metric_count ||
        group->group->variant_count > group->metric_count)
        return "has a group that does not match its definition";
    for (size_t i = 0; i < group->event_count && !fault; i++)
        fault = check_event(schema, &group->events[i], cost);
    for (size_t i = 0; i < group->metric_count; i++) {
        for (size_t j = 0; j < group->metrics[i].event_count; j++)
            if (group->metrics[i].events[j] >= group->event_count)
                return "has a formula with an event that its group lacks";
        cost->steps += count_nodes(group->metrics[i].formula);
        if (group->group->metrics[i].node)
            cost->steps += count_nodes(group->group->metrics[i].node->threshold);
    }
    cost->rows += group->event_count + group->metric_count;
    return fault;
}

/* Counts the CPUs for which a table may have a column. */
static uint64_t count_cpus_with_presence(const struct schema *schema)
{
    uint64_t count = 0;

    for (uint32_t cpu = 0; cpu < schema->machine->cpu_limit; cpu++)
        count += schema->presence_of_cpu[cpu] != NO_READING;
    return count;
}

bool schema_check(const struct schema *schema, struct error *error)
{
    struct table_cost cost = {0};
    const char *fault =
        check_machine(schema->machine) ?: check_measured(schema) ?: check_readings(schema);

    for (size_t i = 0; i < schema->group_count && !fault; i++)
        fault = check_group(schema, &schema->groups[i], &cost);
    if (schema->evidence && !fault)
        fault = check_group(schema, schema->evidence, &cost);
    if (!fault && (schema->start_unix_s < 0 || schema->start_unix_s > LATEST_START_UNIX_S))
        fault = "starts before 1970 or after 9999";
    if (!fault && !schema->group_count)
        fault = "has no group";
    if (!fault && (cost.rows * count_cpus_with_presence(schema) > CELL_LIMIT ||
                   cost.steps * count_cpus_with_presence(schema) > STEP_LIMIT))
        return error_set(error, STATUS_BAD_INPUT,
                         "has tables past the limit of %d cells or %d steps of arithmetic",
                         CELL_LIMIT, STEP_LIMIT);
    return !fault || error_set(error, STATUS_BAD_INPUT, "%s", fault);
}
