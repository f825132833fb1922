#include "history.h"

#include <math.h>
#include <string.h>

#include "import/builder/formulas.h"
#include "percore/base/number.h"
#include "percore/metric/pooling/pooling.h"
#include "times.h"

#define LEAST_ONLINE_SHARE 0.98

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
    struct table_times times;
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
    builder->rank = schema->rank;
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

    column->is_unmeasured = false;
    if (cpu->known && !given->key) {
        column->socket = cpu->socket;
        column->core = cpu->core;
        column->node = cpu->node == NO_NODE ? 0 : cpu->node % CPU_LIMIT;
        column->type = cpu->type < builder->core_types.count ? cpu->type : 0;
    }
    return column;
}

/* These tell that the measured CPUs are only a part of their package. */
static void add_unmeasured_cpus(struct run_builder *builder, const struct table *table)
{
    const struct cpuset measured = cpuset_from_list(&table->cpus);
    const struct cpuset others = cpuset_difference(&table->schema->machine->online, &measured);
    const bool is_folded = !builder->supports_by[BY_CORE];

    if (is_folded &&
        (table_is_by_cpu(table) || table->keys || !table_splits_domain(table, DOMAIN_PACKAGE)))
        return;
    for (size_t i = 0; is_folded && i < table->column_count && !builder->import->has_failed; i++) {
        struct column rest = table->columns[i];

        rest.name = arena_printf(&builder->arena, "the rest of %s", rest.name);
        column_of(builder, table, &rest)->is_unmeasured = true;
    }
    CPUSET_EACH(cpu, &others)
        if (!is_folded && !builder->import->has_failed)
            column_of(builder, table, &(struct column){.cpus = {&cpu, 1}})->is_unmeasured = true;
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

/* `times_s` is by column, or NULL. */
static void use_time(struct table_import *import, const double *times_s, size_t column)
{
    import->builder->watched_ns = times_s && times_s[column] > 0 && times_s[column] < IMPORT_LONGEST_S
            ? import_ns(times_s[column]) : import->table->to_ns - import->table->from_ns;
}

static void put_cells(struct table_import *import, struct import_event *event,
                      const struct row *row, const double *times_s)
{
    for (size_t i = 0; i < import->table->column_count; i++) {
        use_time(import, times_s, i);
        put_cell(import->builder, event, import->columns[i], &row->cells[i]);
    }
}

/* Only CPUs add up to their Total again. Regions overlap, and ranks share packages. */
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
    event->is_of_machine = row->scope == SCOPE_SYSTEM;
    event->unit = row->label.unit;
    event->aggregation = pooling->aggregation;
    event->level = pooling->is_level;
    /* The history knows no caches, so what one has must stay in the column that shows it. */
    event->domain =
        (table_is_by_cpu(table) ? row->domain != DOMAIN_CACHE
                                : row->domain == DOMAIN_PACKAGE && !table->schema->origin)
            ? row->domain
            : DOMAIN_CPU;
    if (row->stats[STAT_AVG].absence && !row->stats[STAT_TOTAL].absence) {
        event->domain = DOMAIN_MACHINE;
        use_time(import, import->times.of_event_s[index], 0);
        put_cell(import->builder, event, import->columns[0], &row->stats[STAT_TOTAL]);
    } else {
        put_cells(import, event, row, import->times.of_event_s[index]);
    }
}

static const struct formula *bind_name(const struct formula *node, void *context)
{
    static const struct formula time = {.kind = FORMULA_INPUT, .input = INPUT_TIME};
    static const struct formula cpus = {.kind = FORMULA_INPUT, .input = INPUT_CPUS};
    struct table_import *const import = context;
    const char *const name = node->kind == FORMULA_NAME ? node->name : "cpus";
    const struct import_event *const event = name_index_find(&import->events, name);
    const struct named_input *const input = pooling_find_input(import->pooling, name);

    if (strcmp(name, "time") == 0)
        return &time;
    if (strcmp(name, "cpus") == 0)
        return table_is_by_cpu(import->table) ? &cpus : NULL;
    if (event)
        return &event->input;
    return input ? formula_number(&import->builder->arena, input->value) : NULL;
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

    event->is_of_machine = row->scope == SCOPE_SYSTEM;
    event->level = !is_amount(row, &import->table->pooling[kind][index], kind);
    event->unit = event->level ? IMPORTED_RATIO_UNIT : "";
    put_cells(import, event, row, NULL);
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

static bool is_offline(const struct table *table, size_t column)
{
    TABLE_EACH_ROW(row, table)
        if (row->cells[column].absence == ABSENT_OFFLINE)
            return true;
    return false;
}

/* A CPU that counted for much less time than the others was offline for the rest. */
static void add_presence(struct table_import *import)
{
    const struct table *const table = import->table;
    const double *const times_s = import->times.of_cpus_s;
    struct import_event *const event = run_builder_event(import->builder, EVENT_PRESENCE, "", "");
    double longest_s = 0;

    for (size_t i = 0; i < table->column_count; i++)
        longest_s = fmax(longest_s, times_s[i]);
    for (size_t i = 0; i < table->column_count; i++) {
        use_time(import, times_s[i] < LEAST_ONLINE_SHARE * longest_s ? times_s : NULL, i);
        if (!is_offline(table, i))
            put_cell(import->builder, event, import->columns[i], &(struct cell){.coverage = 1});
    }
}

static void add_table(struct run_builder *builder, const struct table *table)
{
    struct table_import import = {builder, .table = table};
    const char *const *const names = table_event_names(&import.scratch, table);

    if (!builder->interval_count || table->to_ns > builder->ends_ns[builder->interval_count - 1])
        run_builder_add_interval(builder, seconds_from_ns(table->to_ns));
    import.times = table_times_of(&import.scratch, table);
    run_builder_use_group(builder, table->group->group->name);
    import.columns = ARENA_NEW(&import.scratch, struct import_column *, table->column_count);
    for (size_t i = 0; i < table->column_count && !builder->import->has_failed; i++)
        import.columns[i] = column_of(builder, table, &table->columns[i]);
    for (size_t i = 0; i < table->row_count[ROW_EVENT] && !builder->import->has_failed; i++)
        if (has_poolable_columns(table))
            add_event(&import, i, names[i]);
    for (size_t i = 0; i < table->row_count[ROW_METRIC] && !builder->import->has_failed; i++)
        add_metric(&import, i);
    for (size_t i = 0; i < table->row_count[ROW_EVENT] && !builder->import->has_failed; i++)
        if (!has_poolable_columns(table) && row_has_value(&table->rows[ROW_EVENT][i]))
            add_given_row(&import, ROW_EVENT, i);
    if (table_is_by_cpu(table) && builder->group == builder->groups && !builder->import->has_failed)
        add_presence(&import);
    arena_free(&import.scratch);
}

/* The means of -r are left out, as its single runs are there. */
bool stored_tables_make_runs(struct store *store, struct error *error)
{
    struct import import = {.store = store, .error = error};

    for (size_t i = 0; i < store->stored_run_count && !import.has_failed; i++) {
        const struct stored_run *const run = &store->stored_runs[i];

        if (run->type == REPORT_INTERVAL && !has_poolable_columns(run->tables[0])) {
            import_end(&import);
            return error_set(
                error, STATUS_BAD_INPUT,
                "the intervals of a breakdown cannot be added up, since each has "
                "its own keys; 'percore report' prints them, and a recording has any window");
        }
        struct run_builder *const builder = run_builder_new(&import);

        builder->label = run->label;
        for (size_t j = 0; j < run->table_count && !run->repeats_runs && !import.has_failed; j++) {
            if (!run->tables[j]->column_count)
                continue;
            if (!builder->interval_count) {
                describe_run(builder, run->tables[j]);
                add_unmeasured_cpus(builder, run->tables[j]);
            }
            add_table(builder, run->tables[j]);
        }
        run_builder_finish(builder);
    }
    import_end(&import);
    return !import.has_failed;
}
