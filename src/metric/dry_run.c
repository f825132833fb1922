#include "dry_run.h"

#include <string.h>

#include "evaluate.h"
#include "percore/base/number.h"
#include "percore/metric/table_keys.h"

static const char *cause_of_events(struct arena *arena, const struct table *table,
                                   const struct bound_metric *metric, enum absence absence)
{
    for (size_t i = 0; i < metric->event_count; i++) {
        const struct binding *const bindings = table->group->events[metric->events[i]].bindings;

        for (size_t j = 0; j < table->cpus.count; j++) {
            const struct binding *const binding =
                &bindings[table->schema->machine->cpus[table->cpus.cpus[j]].type];

            if (binding->absence == absence && binding->cause)
                return availability_text(arena, binding_availability(binding));
        }
    }
    return by_is_key(table->by) ? "only each key has it, and the keys' values do not add up"
                                : "the measured CPUs do not have it";
}

static bool uses_input(const struct formula *formula)
{
    for (size_t i = 0; i < formula->argument_count; i++)
        if (uses_input(formula->arguments[i]))
            return true;
    return formula->kind == FORMULA_INPUT;
}

/* Returns NULL if a real run may have a Total, with other counts or with more CPUs online. */
static const char *find_cause(struct arena *arena, const struct table *table, enum row_kind kind,
                              size_t index)
{
    const enum absence absence = table->rows[kind][index].stats[STAT_TOTAL].absence;
    const struct bound_metric event = {.events = &index, .event_count = 1};
    const struct bound_metric *const metric =
        kind == ROW_EVENT ? &event : &table->group->metrics[index];

    if (absence == ABSENT_UNSUPPORTED || absence == ABSENT_DENIED)
        return cause_of_events(arena, table, metric, absence);
    if (absence != ABSENT_UNDEFINED || kind == ROW_EVENT)
        return NULL;
    if (!uses_input(metric->formula))
        return "its formula has no value";
    if (table_inputs(arena, table, index, table->column_count))
        return NULL;
    /* In a table by key, a row without inputs has the Total of the CPUs, which may be 0/0 here. */
    if (by_is_key(table->by) && !metric_mixes_scopes(table->group, metric))
        return NULL;
    return metric_mixes_scopes(table->group, metric)
               ? "it mixes counts of the whole machine with those of a task or cgroup"
               : "it needs every CPU of a core, a package or the machine, and not all are measured";
}

static void find_causes(struct arena *arena, struct table *table, struct name_index *causes)
{
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
        for (size_t i = 0; i < table->row_count[kind]; i++) {
            struct row *const row = &table->rows[kind][i];
            const char *const cause = find_cause(arena, table, kind, i);

            if (cause)
                *name_index_slot(arena, causes, row->name) = arena_strdup(arena, cause);
            else
                row->stats[STAT_TOTAL] = (struct cell){.coverage = 1};
        }
    }
}

struct dry_run dry_run_build(struct arena *arena, const struct schema *schema, enum by by)
{
    struct dry_run dry_run = {.summary = summary_new(arena, "")};
    struct table **const tables = ARENA_NEW(arena, struct table *, schema->group_count);
    struct snapshot from = {0}, to = {.time_ns = NS_PER_S};

    snapshot_set_schema(&from, schema);
    snapshot_set_schema(&to, schema);
    /* In the made-up second, every counter runs all the time and counts nothing. */
    for (size_t i = 0; i < schema->reading_count; i++)
        to.readings[i] = (struct reading){0, NS_PER_S, NS_PER_S, NS_PER_S, NS_PER_S};
    for (size_t i = 0; i < schema->group_count; i++) {
        tables[i] = by_is_key(by) ? table_keys_dry_run(arena, &from, &to, &schema->groups[i], by)
                                  : table_build(arena, &from, &to, &schema->groups[i], BY_ALL);
        find_causes(arena, tables[i], &dry_run.causes);
    }
    snapshot_free(&from);
    snapshot_free(&to);
    summary_add(dry_run.summary, tables, schema->group_count);
    return dry_run;
}

/* The causes are kept by the names in tables, which lack a summary's suffixes such as "#2". */
const char *dry_run_cause(const struct dry_run *dry_run, const struct summary_row *row)
{
    char *const name = arena_strdup(dry_run->summary->arena, row->name);
    const char *cause = name_index_find(&dry_run->causes, name);

    for (char *mark; !cause && (mark = strrchr(name, '#'));) {
        *mark = '\0';
        cause = name_index_find(&dry_run->causes, name);
    }
    return cause ?: "it is not measured";
}
