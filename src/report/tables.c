/* The four tables for people, in boxes or in Markdown. */
#include <string.h>
#include <sys/ioctl.h>

#include "footnotes.h"
#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/report/grid.h"
#include "writers.h"

#define RULE "--------------------------------------------------------------------------------\n"

enum {
    USUAL_TERMINAL_WIDTH = 80,
};

/* How a format writes each part of a page. */
struct style {
    const char *banner_start, *banner_end;
    const char *heading_start, *heading_end;
    const char *item_start; /* of a line of the banner, or a footnote */
    const char *footnotes_start;
    void (*write_text)(const char *printable, FILE *stream);
    void (*write_grid)(const struct grid *grid, FILE *stream);
};

static const char *const mode_titles[MODE_COUNT] = {
    [MODE_ALL] = "all (user and kernel)",
    [MODE_USER] = "user",
    [MODE_KERNEL] = "kernel",
};

static const char *column_title(struct arena *arena, const struct table *table, size_t index)
{
    const struct column *const column = &table->columns[index];
    const char *const prefix = table->by == BY_CPU ? "CPU " : "";

    if (*column->core_type && table->by != BY_TYPE)
        return arena_printf(arena, "%s%s (%s)", prefix, column->name, column->core_type);
    return arena_printf(arena, "%s%s", prefix, column->name);
}

static struct grid build_grid(const struct page *page, enum row_kind kind, bool of_stats)
{
    const struct table *const table = page->table;
    const size_t label_count = kind == ROW_EVENT ? 2 : 1;
    const size_t value_count = of_stats ? STAT_COUNT : table->column_count;
    struct grid grid = {.arena = page->arena,
                        .column_count = label_count + value_count,
                        .label_count = label_count};

    grid_add_row(&grid, "");
    grid_add_text(&grid, kind == ROW_EVENT ? "Event" : "Metric");
    if (kind == ROW_EVENT)
        grid_add_text(&grid, "Counter");
    for (size_t i = 0; i < value_count; i++)
        grid_add_text(&grid, of_stats ? stat_titles[i] : column_title(page->arena, table, i));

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
        for (size_t i = 0; i < value_count; i++) {
            if (cells[i].absence == PRESENT)
                grid_add_number(&grid, cells[i].value);
            else
                grid_add_text(&grid, "-");
        }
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
        {"CPU name:", schema->machine->name},
        {"Scope:",
         arena_printf(page->arena, "%s (%s)", scope_names[schema->scope], schema->target)},
        {"Mode:", mode_titles[schema->mode]},
    };

    fputs(style->banner_start, page->stream);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        fprintf(page->stream, "%s%-10s", style->item_start, lines[i][0]);
        style->write_text(text_printable(page->arena, lines[i][1]), page->stream);
        fputc('\n', page->stream);
    }
    fputs(style->banner_end, page->stream);
}

static void write_heading(const struct page *page, const struct style *style)
{
    const struct table *const table = page->table;
    const int decimals = table->to_ns - table->from_ns < 10 * NS_PER_MS ? 6 : 3;

    fprintf(page->stream, "%sGroup %td: ", style->heading_start,
            table->group - table->schema->groups + 1);
    style->write_text(text_printable(page->arena, table->group->group->name), page->stream);
    fputs(" (", page->stream);
    if (page->type == REPORT_INTERVAL || table->from_ns)
        fprintf(page->stream, "%.*f s to ", decimals, seconds_from_ns(table->from_ns));
    fprintf(page->stream, "%.*f s)%s", decimals, seconds_from_ns(table->to_ns), style->heading_end);
}

/* A blank line follows each table, or the footnotes under it. */
static void write_rows(const struct page *page, const struct style *style, enum row_kind kind)
{
    const struct grid values = build_grid(page, kind, false);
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
    if (has_rows && needs_stats(page->table, kind)) {
        const struct grid stats = build_grid(page, kind, true);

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

    /* Only a terminal answers, and a serial line answers 0. */
    if (ioctl(fileno(stream), TIOCGWINSZ, &window) == 0)
        width = window.ws_col ? window.ws_col : USUAL_TERMINAL_WIDTH;
    grid_write_boxes(grid, width, stream);
}

void write_boxes(const struct page *page)
{
    static const struct style boxes = {
        .banner_start = RULE,
        .banner_end = RULE,
        .heading_start = "",
        .heading_end = "\n",
        .item_start = "",
        .footnotes_start = "",
        .write_text = write_plain_text,
        .write_grid = write_fitting_boxes,
    };

    write_page(page, &boxes);
}

void write_markdown(const struct page *page)
{
    static const struct style markdown = {
        .banner_start = "",
        .banner_end = "\n",
        .heading_start = "### ",
        .heading_end = "\n\n",
        .item_start = "- ",
        .footnotes_start = "\n",
        .write_text = markdown_write_text,
        .write_grid = grid_write_markdown,
    };

    write_page(page, &markdown);
}
