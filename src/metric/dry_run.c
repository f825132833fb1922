/* The tables of a second in which every counter runs show what the rules of tables leave out. */
#include "dry_run.h"

#include <string.h>

#include "evaluate.h"
#include "percore/base/number.h"

static void let_a_second_pass(struct snapshot *snapshot)
{
    const struct schema *const schema = snapshot->schema;

    snapshot->time_ns = NS_PER_S;
    for (size_t i = 0; i < schema->reading_count; i++) {
        reading_add(&snapshot->readings[i], 0, NS_PER_S, NS_PER_S);
        snapshot->readings[i].watched_ns = NS_PER_S;
    }
}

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
    return "the measured CPUs do not have it";
}

static bool uses_input(const struct formula *formula)
{
    for (size_t i = 0; i < formula->argument_count; i++)
        if (uses_input(formula->arguments[i]))
            return true;
    return formula->kind == FORMULA_INPUT;
}

/* NULL if there may be a Total: other counts may give the formula a value, and a CPU may come. */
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
    return metric_mixes_scopes(table->group, metric)
               ? "it mixes counts of the whole machine with those of a task or cgroup"
               : "it needs every CPU of a core, a package or the machine, and not all are measured";
}

static void judge_rows(struct arena *arena, struct table *table, struct name_index *causes)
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

struct dry_run dry_run_build(struct arena *arena, const struct schema *schema)
{
    struct dry_run dry_run = {.summary = summary_new(arena, "")};
    struct table **const tables = ARENA_NEW(arena, struct table *, schema->group_count);
    struct snapshot from = {0}, to = {0};

    snapshot_set_schema(&from, schema);
    snapshot_set_schema(&to, schema);
    let_a_second_pass(&to);
    for (size_t i = 0; i < schema->group_count; i++) {
        tables[i] = table_build(arena, &from, &to, &schema->groups[i], BY_ALL);
        judge_rows(arena, tables[i], &dry_run.causes);
    }
    snapshot_free(&from);
    snapshot_free(&to);
    summary_add(dry_run.summary, tables, schema->group_count);
    return dry_run;
}

/* A summary sets namesakes apart by what it adds after a '#'. */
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
