#include "parts.h"

#include <math.h>
#include <time.h>

#include "percore/base/number.h"
#include "percore/group/tree.h"
#include "percore/metric/comparison.h"
#include "percore/metric/key_shares.h"
#include "percore/metric/tree.h"
#include "percore/report/grid.h"
#include "percore/report/json.h"
#include "percore/store/time_of_day.h"
#include "report/footnotes.h"
#include "report/json_items.h"

static const char *const row_lists[ROW_KIND_COUNT] = {"events", "metrics"};

static void set_text(const struct page *page, json_t *object, const char *key, const char *bytes)
{
    set(object, key, json_from_text(page->arena, bytes));
}

static const char *format_cpus(struct arena *arena, const struct cpu_list *list)
{
    const struct cpuset cpus = cpuset_from_list(list);

    return cpuset_format(arena, &cpus);
}

/* The page shows the clock of the machine that wrote it, wherever it is read. */
static void add_clock(const struct page *page, json_t *part)
{
    const struct table *const table = page->table;
    const char *const clock = time_of_day_describe(page->arena, table->schema,
                                                   (struct period){table->from_ns, table->to_ns});

    if (!clock)
        return;

    const time_t start_s = (time_t)(table->schema->start_unix_s + seconds_from_ns(table->from_ns));
    struct tm local = {0};

    localtime_r(&start_s, &local);
    set_text(page, part, "clock", clock);
    set(part, "utc_offset_s", json_integer(local.tm_gmtoff));
}

/* Adds the CPU on which a key counted most, and that CPU's share of its time or interrupts. */
static void add_main_cpu(const struct column *column, json_t *place)
{
    double sum = 0, most = 0;
    uint32_t cpu = 0;

    for (size_t i = 0; column->cpu_amounts && i < column->cpus.count; i++) {
        const double amount = (double)column->cpu_amounts[i];

        cpu = amount > most ? column->cpus.cpus[i] : cpu;
        most = fmax(most, amount);
        sum += amount;
    }
    if (sum > 0) {
        set(place, "main_cpu", json_integer(cpu));
        set(place, "main_share", json_real(most / sum));
    }
}

/* Lists of CPUs become ranges, as they would take most of the room on a large machine. */
static void add_places(const struct page *page, json_t *part)
{
    const struct table *const table = page->table;
    const bool has_cpus = schema_has_cpus(table->schema);
    json_t *const places = must_have(json_array());

    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *const column = &table->columns[i];
        json_t *const place = must_have(json_object());
        json_t *const key = json_array_get(json_object_get(part, "keys"), i);

        set_text(page, place, "cpus", has_cpus ? format_cpus(page->arena, &column->cpus) : "");
        set_text(page, place, "core_type", column->core_type ?: "");
        if (table->run_count <= 1)
            add_main_cpu(column, place);
        append(places, place);
        json_object_del(key, "cpus");
        json_object_del(key, "counts");
    }
    set(part, "places", places);
    set_text(page, part, "cpus",
             has_cpus && !by_is_file(table->by) ? format_cpus(page->arena, &table->cpus) : "");
    set(part, "is_by_cpu", json_boolean(table_is_by_cpu(table)));
}

static void add_shares(const struct page *page, json_t *part)
{
    const struct key_shares shares = table_key_shares(page->arena, page->table);

    for (size_t i = 0; i < page->table->column_count; i++) {
        json_t *const key = json_array_get(json_object_get(part, "keys"), i);

        set(key, "share", json_real(shares.of_column[i].percent) ?: json_null());
        set(key, "margin", json_real(shares.of_column[i].margin) ?: json_null());
    }
    set_text(page, part, "share_of", shares.row->name);
}

static void describe_rows(const struct page *page, enum row_kind kind, json_t *part)
{
    const struct table *const table = page->table;
    const struct group *const group = table->group->group;

    for (size_t i = 0; i < table->row_count[kind]; i++) {
        const struct row *const row = &table->rows[kind][i];
        json_t *const object = json_array_get(json_object_get(part, row_lists[kind]), i);
        json_t *const coverages = must_have(json_array());

        for (enum stat_kind stat = 0; stat < STAT_COUNT; stat++)
            append(coverages,
                   row->stats[stat].absence ? json_null() : json_real(row->stats[stat].coverage));
        set(object, "stat_coverage", coverages);
        set_text(page, object, "marks", footnote_marks(table, row));
        if (kind == ROW_METRIC && i < group->metric_count)
            set_text(page, object, "meaning",
                     table_node(table, i) ? tree_explain(page->arena, &group->metrics[i])
                                          : group->metrics[i].meaning);
    }
}

/* The findings have a place of their own on the page. */
static json_t *from_footnotes(const struct page *page, enum row_kind kind)
{
    struct table table = *page->table;
    json_t *const notes = must_have(json_array());

    table.finding_count = 0;

    const struct name_list lines =
        footnotes_append(page->arena, (struct name_list){0}, &table, kind);

    for (size_t i = 0; i < lines.count; i++)
        append(notes, json_from_text(page->arena, lines.names[i]));
    return notes;
}

/* Of each of several runs, the page shows only the Totals. */
static void keep_only_totals(json_t *part)
{
    static const char *const by_column[] = {"values", "absent", "coverage", "samples", "flagged"};
    static const char *const unused[] = {"keys", "topology", "cpus", "columns", "notes"};

    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
        const json_t *const rows = json_object_get(part, row_lists[kind]);

        for (size_t i = 0; i < json_array_size(rows); i++)
            for (size_t key = 0; key < COUNT_OF(by_column); key++)
                json_object_del(json_array_get(rows, i), by_column[key]);
    }
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        json_object_del(part, unused[i]);
}

json_t *part_of_table(const struct page *page)
{
    const struct table *const table = page->table;
    json_t *const part = json_from_table(page);

    if (page->type == REPORT_RUN) {
        keep_only_totals(part);
        return part;
    }

    json_t *const footnotes = must_have(json_object());

    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
        describe_rows(page, kind, part);
        set(footnotes, row_lists[kind], from_footnotes(page, kind));
    }
    set(part, "footnotes", footnotes);
    json_object_del(part, "topology");
    set_text(page, part, "cpu_name", table->schema->machine->name);
    set_text(page, part, "summary", table->group->group->summary);
    set_text(page, part, "help", table->group->group->help);
    set_text(page, part, "missing", table->group->missing);
    add_clock(page, part);
    add_places(page, part);
    if (table->by == BY_FUNCTION)
        add_shares(page, part);
    return part;
}

json_t *part_of_comparison(const struct page *page, size_t input)
{
    const struct comparison *const comparison = page->comparison;
    const struct summary *const base = comparison->inputs[0];
    json_t *const part = json_from_comparison(page, input);

    for (size_t i = 0; i < comparison->row_count; i++)
        set_text(page, json_array_get(json_object_get(part, "rows"), i), "unit",
                 comparison->rows[i]->unit);
    set_text(page, part, "scope", base->scope == SCOPE_UNKNOWN ? NULL : scope_names[base->scope]);
    set_text(page, part, "mode", base->mode == MODE_UNKNOWN ? NULL : mode_names[base->mode]);
    set(part, "base_start", json_real(base->start_unix_s) ?: json_null());
    set(part, "start", json_real(comparison->inputs[input]->start_unix_s) ?: json_null());
    return part;
}

json_t *part_of_list(const struct page *page)
{
    const struct grid *const grid = page->list;
    json_t *const lines = must_have(json_array());

    for (const struct grid_row *row = grid->rows; row < grid->rows + grid->row_count; row++) {
        json_t *const line = must_have(json_array());

        for (size_t i = 0; i < row->filled; i++)
            append(line, json_from_text(page->arena, row->cells[i].text));
        append(lines, line);
    }
    return must_have(json_pack("{ss so}", "type", "list", "lines", lines));
}
