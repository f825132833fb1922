#include "percore/metric/summary.h"

#include <math.h>
#include <string.h>

#include "keys/names.h"
#include "percore/base/number.h"
#include "percore/bind/by_key.h"

/* Tools print a spread as a percentage with two decimals, so their 0 may be this much. */
#define FINEST_PRINTED_SPREAD 0.00005

/* Where a file does not say how many runs it averaged, the fewest give the widest interval. */
#define FEWEST_RUNS 2

static double ns_in(const char *unit)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"msec", 1e6}, {"s", 1e9}};

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].ns;
    return NAN;
}

static double unit_factor(const char *from, const char *to)
{
    return !*from || !*to || strcmp(from, to) == 0 ? 1 : ns_in(from) / ns_in(to);
}

struct summary *summary_new(struct arena *arena, const char *label)
{
    const struct summary summary = {.arena = arena,
                                    .label = arena_strdup(arena, label),
                                    .scope = SCOPE_UNKNOWN,
                                    .mode = MODE_UNKNOWN};

    return ARENA_COPY(arena, &summary, 1);
}

const struct summary_row *summary_find(const struct summary *summary, enum row_kind kind,
                                       const char *name)
{
    return name_index_find(&summary->indexes[kind], name);
}

/* Finds or adds the row for a name. A name that the current table repeats gets "#2" and so on. */
static struct summary_row *find_or_add_row(struct summary *summary, enum row_kind kind,
                                           const char *name)
{
    struct arena *const arena = summary->arena;
    const char *key = name;
    struct summary_row *row;

    for (size_t use = 2; (row = name_index_find(&summary->indexes[kind], key)) &&
                         row->last_table == summary->table_number;
         use++)
        key = arena_printf(arena, "%s#%zu", name, use);
    if (!row) {
        row = ARENA_NEW(arena, struct summary_row, 1);
        *row = (struct summary_row){.kind = kind, .name = arena_strdup(arena, key), .unit = ""};
        *name_index_slot(arena, &summary->indexes[kind], key) = row;
        *ARENA_PUSH(arena, summary->rows, summary->row_count) = row;
    }
    row->last_table = summary->table_number;
    return row;
}

/* Finds or adds a column's cell. Its index stays, unless a CPU came or went between two runs. */
static struct summary_cell *find_or_add_cell(struct summary *summary, struct summary_row *row,
                                             const struct table *table, size_t column)
{
    const char *const name = table->columns[column].name;

    if (column < row->cell_count && strcmp(row->cells[column].column, name) == 0)
        return &row->cells[column];
    for (size_t i = 0; summary->run_number > 1 && i < row->cell_count; i++)
        if (strcmp(row->cells[i].column, name) == 0)
            return &row->cells[i];
    *ARENA_PUSH(summary->arena, row->cells, row->cell_count) = (struct summary_cell){
        .column = arena_strdup(summary->arena, name), .absence = ABSENT_OFFLINE};
    return &row->cells[row->cell_count - 1];
}

static void add_cell(struct summary_cell *sum, const struct cell *cell, double factor,
                     uint32_t run_count)
{
    const double count = run_count == RUN_COUNT_UNKNOWN ? FEWEST_RUNS : run_count;
    const double spread = cell->spread == 0 ? FINEST_PRINTED_SPREAD : cell->spread;

    if (cell->absence || isnan(factor)) {
        sum->absence = cell->absence ?: ABSENT_UNDEFINED;
        return;
    }
    moments_pool(&sum->moments, moments_of(count, cell->value * factor, spread));
    sum->coverage_sum += cell->coverage * count;
    sum->samples += cell->samples;
}

/* Gives a row a cell for each key. One that is new counted nothing in the runs before. */
static void extend_cells(struct summary *summary, struct summary_row *row)
{
    while (row->cell_count < summary->keys.count)
        *ARENA_PUSH(summary->arena, row->cells, row->cell_count) = row->unseen;
}

static void add_key_cells(struct summary *summary, struct summary_row *sum, const struct row *row,
                          const size_t *column_of_key, double factor)
{
    extend_cells(summary, sum);
    for (size_t i = 0; i < summary->keys.count; i++)
        add_cell(&sum->cells[i],
                 column_of_key[i] ? &row->cells[column_of_key[i] - 1] : &row->unseen, factor, 1);
    add_cell(&sum->unseen, &row->unseen, factor, 1);
}

/* `column_of_key` counts from 1, and is NULL unless the columns are keys. */
static void add_row(struct summary *summary, const struct table *table, enum row_kind kind,
                    const struct row *row, const char *name, const size_t *column_of_key)
{
    const char *const unit = kind == ROW_EVENT ? row->label.unit ?: "" : "";
    struct summary_row *const sum = find_or_add_row(summary, kind, name);

    sum->title_bytes = strlen(row->label.title);
    if (sum->last_run == summary->run_number)
        return;
    if (row_has_value(row))
        sum->last_run = summary->run_number;
    if (!*sum->unit)
        sum->unit = *unit ? arena_strdup(summary->arena, unit) : "";

    const double factor = unit_factor(unit, sum->unit);

    add_cell(&sum->total, &row->stats[STAT_TOTAL], factor, table->run_count);
    if (column_of_key) {
        add_key_cells(summary, sum, row, column_of_key, factor);
        return;
    }
    /* With BY_ALL the one column repeats the Total. Leaving it out saves memory in comparisons. */
    for (size_t i = 0; table->by != BY_ALL && i < table->column_count; i++)
        add_cell(find_or_add_cell(summary, sum, table, i), &row->cells[i], factor,
                 table->run_count);
}

static void add_finding(struct summary *summary, const struct finding *finding)
{
    struct arena *const arena = summary->arena;
    struct summary_finding *it = summary->findings;

    for (size_t i = 0; i < summary->finding_count; i++) {
        if (strcmp(it[i].first.kind, finding->kind) == 0 && it[i].last_run != summary->run_number) {
            it[i].last_run = summary->run_number;
            it[i].run_count++;
            return;
        }
    }
    it = ARENA_PUSH(arena, summary->findings, summary->finding_count);
    *it = (struct summary_finding){*finding, 1, summary->run_number};
    it->first.kind = arena_strdup(arena, finding->kind);
    it->first.text = arena_strdup(arena, finding->text);
    it->first.cpus.cpus = ARENA_COPY(arena, finding->cpus.cpus, finding->cpus.count);

    struct key *const who = ARENA_NEW(arena, struct key, finding->who_count);

    for (size_t i = 0; i < finding->who_count; i++)
        who[i] = key_kept(arena, &finding->who[i]);
    it->first.who = who;
}

static void add_run(struct summary *summary, const struct table *table)
{
    const struct schema *const schema = table->schema;
    const struct cell elapsed = {.value = seconds_from_ns(table->to_ns - table->from_ns),
                                 .coverage = 1,
                                 .spread = table->time_spread};

    if (!summary->run_number++)
        summary->start_unix_s = schema->start_unix_s;
    if (__builtin_add_overflow(summary->run_count, table->run_count, &summary->run_count))
        summary->run_count = RUN_COUNT_UNKNOWN;
    if (summary->scope == SCOPE_UNKNOWN)
        summary->scope = schema->scope;
    if (summary->mode == MODE_UNKNOWN)
        summary->mode = schema->mode;
    for (size_t i = 0; i < table->finding_count; i++)
        add_finding(summary, &table->findings[i]);
    if (schema_has_time(schema))
        add_cell(&summary->elapsed, &elapsed, 1, table->run_count);
    /* Tables of regions, ranks and hosts have such a metric of their own. */
    if (schema_has_time(schema) &&
        group_find_metric(table->group->group, ELAPSED_NAME) == NO_METRIC) {
        struct summary_row *const row = find_or_add_row(summary, ROW_METRIC, ELAPSED_NAME);

        row->title_bytes = strlen(ELAPSED_TITLE);
        add_cell(&row->total, &elapsed, 1, table->run_count);
    }
}

static bool is_built_in(const struct table *table)
{
    return !table->group->group->path && !table->group->group->custom;
}

/* Adds "#GROUP" if another group has the name too. Built-in groups agree on what a name means. */
static const char *distinct_name(struct arena *arena, struct table *const *tables,
                                 size_t table_count, const struct table *own, const char *name)
{
    for (size_t i = 0; i < table_count; i++) {
        if (tables[i] == own || (is_built_in(own) && is_built_in(tables[i])))
            continue;
        for (size_t row = 0; row < tables[i]->row_count[ROW_METRIC]; row++)
            if (strcmp(tables[i]->rows[ROW_METRIC][row].name, name) == 0)
                return arena_printf(arena, "%s#%s", name, own->group->group->name);
    }
    return name;
}

void summary_add(struct summary *summary, struct table *const *tables, size_t table_count)
{
    struct arena scratch = {0};

    for (size_t i = 0; i < table_count; i++) {
        const struct row *const events = tables[i]->rows[ROW_EVENT];
        const struct row *const metrics = tables[i]->rows[ROW_METRIC];

        summary->table_number++;
        if (i == 0)
            add_run(summary, tables[0]);

        const size_t *const column_of_key =
            by_is_key(tables[i]->by)
                ? summary_keys_add(summary->arena, &scratch, &summary->keys, tables[i], i == 0)
                : NULL;

        for (size_t j = 0; j < tables[i]->row_count[ROW_EVENT]; j++)
            add_row(summary, tables[i], ROW_EVENT, &events[j], events[j].name, column_of_key);
        for (size_t j = 0; j < tables[i]->row_count[ROW_METRIC]; j++)
            add_row(summary, tables[i], ROW_METRIC, &metrics[j],
                    distinct_name(&scratch, tables, table_count, tables[i], metrics[j].name),
                    column_of_key);
    }
    arena_free(&scratch);
}

bool summary_check_alike(const struct summary *summary, enum scope scope, enum mode mode,
                         struct error *error)
{
    if (scope != summary->scope && scope != SCOPE_UNKNOWN && summary->scope != SCOPE_UNKNOWN)
        return error_set(error, STATUS_BAD_INPUT, "its scope is %s, but that of %s is %s",
                         scope_names[scope], summary->label, scope_names[summary->scope]);
    if (mode != summary->mode && mode != MODE_UNKNOWN && summary->mode != MODE_UNKNOWN)
        return error_set(error, STATUS_BAD_INPUT, "its mode is %s, but that of %s is %s",
                         mode_names[mode], summary->label, mode_names[summary->mode]);
    return true;
}

static struct cell mean_of(const struct summary_cell *sum)
{
    if (sum->moments.count == 0)
        return (struct cell){.absence = sum->absence ?: ABSENT_NOT_COUNTED};
    return (struct cell){.value = sum->moments.mean,
                         .coverage = sum->coverage_sum / sum->moments.count,
                         .spread = moments_spread(sum->moments),
                         .samples = sum->samples};
}

static void fill_findings(const struct summary *summary, struct table *table)
{
    struct finding *const findings =
        ARENA_NEW(summary->arena, struct finding, summary->finding_count);

    for (size_t i = 0; i < summary->finding_count; i++) {
        findings[i] = summary->findings[i].first;
        findings[i].text =
            arena_printf(summary->arena, "In %zu of %u runs, such as: %s",
                         summary->findings[i].run_count, summary->run_number, findings[i].text);
    }
    table->findings = findings;
    table->finding_count = summary->finding_count;
}

/* Sorts the keys of all runs by the means of the row that sorts the table. */
static const size_t *fill_keys(struct summary *summary, struct table *table)
{
    const enum row_kind kind = table->keys->sort_kind;
    struct summary_row *const row =
        name_index_find(&summary->indexes[kind], table->rows[kind][table->keys->sort_row].name);
    struct cell *const means = ARENA_NEW(summary->arena, struct cell, summary->keys.count);

    if (row)
        extend_cells(summary, row);
    for (size_t i = 0; row && i < summary->keys.count; i++)
        means[i] = mean_of(&row->cells[i]);
    return summary_keys_fill(summary->arena, &summary->keys, means, table);
}

void summary_fill(struct summary *summary, struct table *table)
{
    summary->table_number++;

    const struct cell elapsed = mean_of(&summary->elapsed);

    table->run_count = summary->run_count;
    table->to_ns = table->from_ns + (uint64_t)round(elapsed.value * (double)NS_PER_S);
    table->time_spread = elapsed.spread;
    fill_findings(summary, table);

    const size_t *const key_of_column = by_is_key(table->by) ? fill_keys(summary, table) : NULL;

    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
        for (size_t i = 0; i < table->row_count[kind]; i++) {
            struct row *const row = &table->rows[kind][i];
            struct summary_row *const sum = find_or_add_row(summary, kind, row->name);

            if (key_of_column) {
                extend_cells(summary, sum);
                row->cells = ARENA_NEW(summary->arena, struct cell, table->column_count);
            }
            for (size_t column = 0; column < table->column_count; column++)
                row->cells[column] =
                    mean_of(key_of_column         ? &sum->cells[key_of_column[column]]
                            : table->by == BY_ALL ? &sum->total
                                                  : find_or_add_cell(summary, sum, table, column));
            row->stats[STAT_TOTAL] = mean_of(&sum->total);
            row_summarise_columns(row, table_compared_columns(table));
        }
    }
}

struct moments summary_total_in(const struct summary_row *row, const char *unit)
{
    const double factor = row ? unit_factor(row->unit, unit) : NAN;

    if (!row || isnan(factor))
        return (struct moments){0};
    return (struct moments){row->total.moments.count, row->total.moments.mean * factor,
                            row->total.moments.squares * factor * factor};
}
