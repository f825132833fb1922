/* The four tables for people, in boxes or in Markdown. */
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>

#include "footnotes.h"
#include "percore/base/number.h"
#include "percore/base/text.h"
#include "style.h"
#include "writers.h"

#define RULE "--------------------------------------------------------------------------------\n"

enum {
    USUAL_TERMINAL_WIDTH = 80,
};

static const char *const mode_titles[MODE_COUNT] = {
    [MODE_ALL] = "all (user and kernel)",
    [MODE_USER] = "user",
    [MODE_KERNEL] = "kernel",
    [MODE_UNKNOWN] = "",
};

static const char *column_title(struct arena *arena, const struct table *table, size_t index)
{
    const struct column *const column = &table->columns[index];
    const char *const prefix = table_is_by_cpu(table) ? "CPU " : "";

    if (*column->core_type && table->by != BY_TYPE)
        return arena_printf(arena, "%s%s (%s)", prefix, column->name, column->core_type);
    return arena_printf(arena, "%s%s", prefix, column->name);
}

static void add_value(struct grid *grid, const struct cell *cell)
{
    if (cell->absence == PRESENT)
        grid_add_number(grid, cell->value);
    else
        grid_add_text(grid, "-");
}

static void add_spread(struct grid *grid, const struct cell *total)
{
    if (total->absence || isnan(total->spread))
        grid_add_text(grid, "-");
    else
        grid_add_number_text(grid, arena_printf(grid->arena, "%.2f", 100 * total->spread));
}

/* The spread is the Total's, so it stands in the last grid. */
static struct grid build_grid(const struct page *page, enum row_kind kind, bool of_stats,
                              bool is_last)
{
    const struct table *const table = page->table;
    const size_t label_count = kind == ROW_EVENT ? 2 : 1;
    const size_t value_count = of_stats ? STAT_COUNT : table->column_count;
    const bool has_spread = is_last && table->run_count > 1;
    struct grid grid = {.arena = page->arena,
                        .column_count = label_count + value_count + has_spread,
                        .label_count = label_count};

    grid_add_row(&grid, "");
    grid_add_text(&grid, kind == ROW_EVENT ? "Event" : "Metric");
    if (kind == ROW_EVENT)
        grid_add_text(&grid, "Counter");
    for (size_t i = 0; i < value_count; i++)
        grid_add_text(&grid, of_stats ? stat_titles[i] : column_title(page->arena, table, i));
    if (has_spread)
        grid_add_text(&grid, "Spread [%]");

    for (size_t index = 0; index < table->row_count[kind]; index++) {
        const struct row *const row = &table->rows[kind][index];
        const struct cell *const cells = of_stats ? row->stats : row->cells;

        if (!row_has_value(row))
            continue;
        grid_add_row(&grid, footnote_marks(table, row));
        grid_add_text(&grid,
                      of_stats ? arena_printf(page->arena, "%s STAT", row->name) : row->name);
        if (kind == ROW_EVENT)
            grid_add_text(&grid, row->counter);
        for (size_t i = 0; i < value_count; i++)
            add_value(&grid, &cells[i]);
        if (has_spread)
            add_spread(&grid, &row->stats[STAT_TOTAL]);
    }
    return grid;
}

/* One column says it all, unless a value stands only in Total, as power does under --by type. */
static bool needs_stats(const struct table *table, enum row_kind kind)
{
    for (size_t i = 0; table->column_count == 1 && i < table->row_count[kind]; i++) {
        const struct row *const row = &table->rows[kind][i];

        if (row_has_value(row) && row->cells[0].absence != PRESENT)
            return true;
    }
    return table->column_count != 1;
}

static void write_banner(const struct page *page, const struct style *style)
{
    const struct schema *const schema = page->table->schema;
    const char *const lines[][2] = {
        {"Source:", schema->origin ? schema->origin->tool : ""},
        {"CPU name:", schema->machine->name},
        {"Scope:",
         schema->scope == SCOPE_UNKNOWN
             ? ""
             : arena_printf(page->arena, "%s (%s)", scope_names[schema->scope], schema->target)},
        {"Mode:", mode_titles[schema->mode]},
    };

    fputs(style->banner_start, page->stream);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        if (!*lines[i][1])
            continue;
        fprintf(page->stream, "%s%-10s", style->item_start, lines[i][0]);
        style->write_text(text_printable(page->arena, lines[i][1]), page->stream);
        fputc('\n', page->stream);
    }
    fputs(style->banner_end, page->stream);
}

/* "1.000 s to 2.000 s", or "mean of 5 runs, 1.002 s +- 0.31 %"; NULL if nothing is known. */
static const char *describe_window(const struct page *page)
{
    struct arena *const arena = page->arena;
    const struct table *const table = page->table;
    const int decimals = table->to_ns - table->from_ns < 10 * NS_PER_MS ? 6 : 3;
    const char *time = arena_printf(arena, "%.*f s", decimals, seconds_from_ns(table->to_ns));
    const char *runs = NULL;

    if (page->type == REPORT_INTERVAL || table->from_ns)
        time = arena_printf(arena, "%.*f s to %s", decimals, seconds_from_ns(table->from_ns), time);
    if (table->run_count > 1) {
        runs = table->run_count == RUN_COUNT_UNKNOWN
                   ? "mean of several runs"
                   : arena_printf(arena, "mean of %u runs", table->run_count);
        if (!isnan(table->time_spread))
            time = arena_printf(arena, "%s +- %.2f %%", time, 100 * table->time_spread);
    }
    if (schema_has_time(table->schema))
        return text_join(arena, runs, ", ", time);
    if (page->type == REPORT_INTERVAL)
        return arena_printf(arena, "interval %.0f", seconds_from_ns(table->to_ns));
    return runs;
}

static void write_heading(const struct page *page, const struct style *style)
{
    struct arena *const arena = page->arena;
    const struct table *const table = page->table;
    const char *const label = table->schema->label ?: "";
    const char *const window = describe_window(page);
    const char *const heading =
        arena_printf(arena, "%s%sGroup %td: %s%s", label, *label ? ", " : "",
                     table->group - table->schema->groups + 1, table->group->group->name,
                     window ? arena_printf(arena, " (%s)", window) : "");

    fputs(style->heading_start, page->stream);
    style->write_text(text_printable(arena, heading), page->stream);
    fputs(style->heading_end, page->stream);
}

/* A blank line follows each table, or the footnotes under it. */
static void write_rows(const struct page *page, const struct style *style, enum row_kind kind)
{
    const bool has_stats = needs_stats(page->table, kind);
    const struct grid values = build_grid(page, kind, false, !has_stats);
    const struct name_list notes = footnotes(page->arena, page->table, kind);
    const bool has_rows = values.row_count > 1;

    if (has_rows) {
        style->write_grid(&values, page->stream);
        fputs(notes.count ? style->footnotes_start : "", page->stream);
    }
    for (size_t i = 0; i < notes.count; i++) {
        fputs(style->item_start, page->stream);
        style->write_text(notes.names[i], page->stream);
        fputc('\n', page->stream);
    }
    if (has_rows || notes.count)
        fputc('\n', page->stream);
    if (has_rows && has_stats) {
        const struct grid stats = build_grid(page, kind, true, true);

        style->write_grid(&stats, page->stream);
        fputc('\n', page->stream);
    }
}

static void write_page(const struct page *page, const struct style *style)
{
    if (page->is_first)
        write_banner(page, style);
    write_heading(page, style);
    write_rows(page, style, ROW_EVENT);
    write_rows(page, style, ROW_METRIC);
}

static void write_plain_text(const char *printable, FILE *stream)
{
    fputs(printable, stream);
}

static void write_fitting_boxes(const struct grid *grid, FILE *stream)
{
    struct winsize window;
    size_t width = 0;

    /* Only a terminal answers, and a serial line answers 0. A failed write keeps its errno. */
    if (!ferror(stream) && ioctl(fileno(stream), TIOCGWINSZ, &window) == 0)
        width = window.ws_col ? window.ws_col : USUAL_TERMINAL_WIDTH;
    grid_write_boxes(grid, width, stream);
}

const struct style box_style = {
    .banner_start = RULE,
    .banner_end = RULE,
    .heading_start = "",
    .heading_end = "\n",
    .item_start = "",
    .footnotes_start = "",
    .write_text = write_plain_text,
    .write_grid = write_fitting_boxes,
};

const struct style markdown_style = {
    .banner_start = "",
    .banner_end = "\n",
    .heading_start = "### ",
    .heading_end = "\n\n",
    .item_start = "- ",
    .footnotes_start = "\n",
    .write_text = markdown_write_text,
    .write_grid = grid_write_markdown,
};

void write_boxes(const struct page *page)
{
    write_page(page, &box_style);
}

void write_markdown(const struct page *page)
{
    write_page(page, &markdown_style);
}
