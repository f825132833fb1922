#include "history.h"

#include <math.h>
#include <string.h>

#include "import/builder/formulas.h"
#include "percore/base/number.h"
#include "percore/metric/pooling/pooling.h"

enum {
    DECIMALS = 9,
};

/* One table, while its values go into a run. */
struct table_import {
    struct run_builder *builder;
    struct arena scratch;
    const struct table *table;
    struct import_column **columns;
    struct name_index events; /* by the names in formulas */
    const struct row_pooling *pooling;
};

static void describe_run(struct run_builder *builder, const struct table *table)
{
    const struct schema *const schema = table->schema;
    const struct machine *const machine = schema->machine;

    builder->host = machine->host;
    builder->cpu_name = machine->name;
    builder->target = table->region ? arena_printf(&builder->arena, "the region %s", table->region)
                                    : schema->target;
    builder->scope = schema->scope;
    builder->mode = schema->mode;
    builder->start_unix_s = schema->start_unix_s;
    builder->finest = by_is_key(table->by) ? BY_CPU : table->by;
    builder->run_count = table->run_count;
    builder->time_spread = table->time_spread;
    builder->start_ns = table->from_ns;
    for (char *const *word = schema->command; word && *word; word++)
        builder->command = text_join(&builder->arena, builder->command, " ", *word);
    if (!table_is_by_cpu(table) || table->keys ||
        !machine->cpus[column_first_cpu(table->columns)].known)
        return;
    builder->supports_by[BY_CORE] = builder->supports_by[BY_NODE] = true;
    builder->supports_by[BY_SOCKET] = builder->supports_by[BY_TYPE] = true;
    for (size_t i = 0; i < machine->core_type_count; i++)
        *ARENA_PUSH(&builder->arena, builder->core_types.names, builder->core_types.count) =
            machine->core_types[i].name;
}

static struct import_column *column_of(struct run_builder *builder, const struct table *table,
                                       const struct column *given)
{
    const struct cpu *const cpu = &table->schema->machine->cpus[column_first_cpu(given)];
    struct import_column *const column =
        builder->supports_by[BY_CORE] || (table_is_by_cpu(table) && given->cpus.count)
            ? run_builder_cpu(builder, column_first_cpu(given))
            : run_builder_column(builder, given->name);

    if (cpu->known && !given->key) {
        column->socket = cpu->socket;
        column->core = cpu->core;
        column->node = cpu->node == NO_NODE ? 0 : cpu->node % CPU_LIMIT;
        column->type = cpu->type < builder->core_types.count ? cpu->type : 0;
    }
    return column;
}

static void put_cell(struct run_builder *builder, struct import_event *event,
                     const struct import_column *column, const struct cell *cell)
{
    if (cell->absence != PRESENT && cell->absence != ABSENT_NOT_COUNTED &&
        cell->absence != ABSENT_UNDEFINED)
        return;
    if (fabs(cell->value) >= NUMBER_LIMIT) {
        import_fail(builder->import, "%.200s has a value beyond %g", event->name, NUMBER_LIMIT);
        return;
    }
    const struct parsed_number number = {cell->absence ? NAN : cell->value,
                                         cell->value == trunc(cell->value) ? 0 : DECIMALS,
                                         NUMBER_OK};

    run_builder_put(builder, event, column, number)->coverage =
        cell->absence ? cell->absence == ABSENT_UNDEFINED : fmin(cell->coverage, 1);
}

static void put_cells(struct table_import *import, struct import_event *event,
                      const struct row *row)
{
    for (size_t i = 0; i < import->table->column_count; i++)
        put_cell(import->builder, event, import->columns[i], &row->cells[i]);
}

/* Only the values of CPUs add up to their Total again. Regions overlap, and ranks share packages.
 */
static bool has_poolable_columns(const struct table *table)
{
    return !table->keys;
}

static void add_event(struct table_import *import, size_t index, const char *name)
{
    const struct table *const table = import->table;
    const struct row *const row = &table->rows[ROW_EVENT][index];
    const struct row_pooling *const pooling = &table->pooling[ROW_EVENT][index];
    struct import_event *const event = run_builder_event(
        import->builder, EVENT_SHOWN, *row->counter ? row->name : name, row->counter);

    *name_index_slot(&import->scratch, &import->events, name) = event;
    event->unit = row->label.unit;
    event->aggregation = pooling->aggregation;
    event->level = pooling->is_level;
    /* The history knows no caches, so what one has must stay in the column that shows it. */
    event->domain =
        table_is_by_cpu(table) && row->domain != DOMAIN_CACHE ? row->domain : DOMAIN_CPU;
    if (row->stats[STAT_AVG].absence && !row->stats[STAT_TOTAL].absence) {
        event->domain = DOMAIN_MACHINE;
        put_cell(import->builder, event, import->columns[0], &row->stats[STAT_TOTAL]);
    } else {
        put_cells(import, event, row);
    }
}

static const struct formula *bind_name(const struct formula *node, void *context)
{
    static const struct formula time = {.kind = FORMULA_INPUT, .input = INPUT_TIME};
    struct table_import *const import = context;
    const char *const name = node->kind == FORMULA_NAME ? node->name : "cpus";
    const struct import_event *const event = name_index_find(&import->events, name);
    const struct named_input *const input = pooling_find_input(import->pooling, name);

    if (strcmp(name, "time") == 0)
        return &time;
    if (event)
        return &event->input;
    return input && strcmp(name, "cpus") != 0
               ? formula_number(&import->builder->arena, input->value)
               : NULL;
}

/* An amount adds up over intervals, whereas a rate or ratio is averaged. */
static bool is_amount(const struct row *row, const struct row_pooling *pooling, enum row_kind kind)
{
    static const char *const units[] = {"s", "J", "GBytes", "MBytes"};

    return kind == ROW_EVENT ? !pooling->is_level
                             : pooling->aggregation == AGGREGATE_SUM ||
                                   (!row_hides_unit(row) && IS_ONE_OF(row->label.unit, units)) ||
                                   strcmp(row->name, "Interrupts") == 0;
}

static void add_given_row(struct table_import *import, enum row_kind kind, size_t index)
{
    const struct row *const row = &import->table->rows[kind][index];
    const struct import_column *const total = run_builder_total(import->builder);
    struct import_event *const event =
        run_builder_next_event(import->builder, EVENT_IMPORTED, row->name, total);

    event->level = !is_amount(row, &import->table->pooling[kind][index], kind);
    event->unit = event->level ? IMPORTED_RATIO_UNIT : "";
    put_cells(import, event, row);
    put_cell(import->builder, event, total, &row->stats[STAT_TOTAL]);
}

static bool has_metric(const struct import_group *group, const char *name, bool is_derived)
{
    const struct import_event *const given = name_index_find(&group->by_key, name);

    if (!is_derived)
        return given && given->role == EVENT_IMPORTED;
    for (size_t i = 0; i < group->metric_count; i++)
        if (strcmp(group->metrics[i].name, name) == 0)
            return !has_metric(group, name, false);
    return false;
}

/* The first table in which a metric has a value decides whether it is derived or taken as given. */
static void add_metric(struct table_import *import, size_t index)
{
    struct run_builder *const builder = import->builder;
    const struct row *const row = &import->table->rows[ROW_METRIC][index];
    const struct formula *formula = NULL;

    import->pooling = &import->table->pooling[ROW_METRIC][index];
    if (has_metric(builder->group, row->name, true))
        return;
    if (import->pooling->formula && has_poolable_columns(import->table) &&
        !has_metric(builder->group, row->name, false))
        formula =
            formula_parse_expanded(&builder->arena, import->pooling->formula, &(struct error){0});
    formula = formula ? formula_rewrite(&builder->arena, formula, bind_name, import) : NULL;
    if (formula)
        run_builder_add_metric(builder, row->name, formula);
    else if (row_has_value(row))
        add_given_row(import, ROW_METRIC, index);
}

static void add_table(struct run_builder *builder, const struct table *table)
{
    struct table_import import = {builder, .table = table};
    const char *const *const names = table_event_names(&import.scratch, table);

    if (!builder->interval_count || table->to_ns > builder->ends_ns[builder->interval_count - 1])
        run_builder_add_interval(builder, seconds_from_ns(table->to_ns));
    builder->watched_ns = table->to_ns - table->from_ns;
    run_builder_use_group(builder, table->group->group->name);
    import.columns = ARENA_NEW(&import.scratch, struct import_column *, table->column_count);
    for (size_t i = 0; i < table->column_count && !builder->import->has_failed; i++)
        import.columns[i] = column_of(builder, table, &table->columns[i]);
    for (size_t i = 0; has_poolable_columns(table) && i < table->row_count[ROW_EVENT] &&
                       !builder->import->has_failed;
         i++)
        add_event(&import, i, names[i]);
    for (size_t i = 0; i < table->row_count[ROW_METRIC] && !builder->import->has_failed; i++)
        add_metric(&import, i);
    for (size_t i = 0; !has_poolable_columns(table) && i < table->row_count[ROW_EVENT] &&
                       !builder->import->has_failed;
         i++)
        if (row_has_value(&table->rows[ROW_EVENT][i]))
            add_given_row(&import, ROW_EVENT, i);
    arena_free(&import.scratch);
}

/* The means of -r are left out, as its single runs are there. */
bool stored_tables_make_runs(struct store *store, struct error *error)
{
    struct import import = {.store = store, .error = error};

    for (size_t i = 0; i < store->stored_run_count && !import.has_failed; i++) {
        const struct stored_run *const run = &store->stored_runs[i];
        struct run_builder *const builder = run_builder_new(&import);

        builder->label = run->label;
        for (size_t j = 0; j < run->table_count && !run->repeats_runs && !import.has_failed; j++) {
            if (!run->tables[j]->column_count)
                continue;
            if (!builder->interval_count)
                describe_run(builder, run->tables[j]);
            add_table(builder, run->tables[j]);
        }
        run_builder_finish(builder);
    }
    import_end(&import);
    return !import.has_failed;
}
