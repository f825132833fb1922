#include "percore/report/grid.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"
#include "percore/group/label.h"

enum {
    LONGEST_FIXED_POINT = 11, /* In characters. */
    LEAST_LABEL_WIDTH = 24,   /* A thread's name and id fit. */
    CELL_OVERHEAD = 3,        /* A space on each side, and a bar. */
};

/* One part of a wrapped grid: the labels, and the columns from `first` to before `end`. */
struct grid_block {
    const struct grid *grid;
    const size_t *widths;
    size_t first, end;
    size_t header_count; /* the rows that the titles take */
};

void grid_add_row(struct grid *grid, const char *mark)
{
    *ARENA_PUSH(grid->arena, grid->rows, grid->row_count) = (struct grid_row){
        .cells = ARENA_NEW(grid->arena, struct grid_cell, grid->column_count), .mark = mark};
}

static void add_cell(struct grid *grid, const char *text, bool is_number)
{
    struct grid_row *const row = &grid->rows[grid->row_count - 1];

    row->cells[row->filled++] = (struct grid_cell){text, is_number, .value = NAN};
}

void grid_add_text(struct grid *grid, const char *text)
{
    add_cell(grid, text_printable(grid->arena, text), false);
}

struct grid_cell *grid_last_cell(const struct grid *grid)
{
    const struct grid_row *const row = &grid->rows[grid->row_count - 1];

    return &row->cells[row->filled - 1];
}

void grid_add_number(struct grid *grid, double value)
{
    grid_add_number_text(grid, isnan(value) ? NULL : grid_format_number(grid->arena, value));
    grid_last_cell(grid)->value = value;
}

void grid_add_measured(struct grid *grid, const struct cell *cell, const char *unit)
{
    grid_add_number(grid, cell->absence ? NAN : cell->value);

    struct grid_cell *const added = grid_last_cell(grid);

    added->is_measured = true;
    added->is_estimate = !cell->absence && cell->coverage < 1;
    added->is_bounded = unit && unit_is_bounded(unit);
    added->absence = cell->absence;
}

void grid_add_number_text(struct grid *grid, const char *text)
{
    add_cell(grid, text ?: "-", text != NULL);
}

const char *grid_format_number(struct arena *arena, double value)
{
    if (value == trunc(value) && fabs(value) < 0x1p64)
        return arena_printf(arena, "%.0f", value + 0.0); /* Adding 0 turns -0 into 0. */

    const char *const fixed = arena_printf(arena, "%.4f", value);

    if (strlen(fixed) <= LONGEST_FIXED_POINT && strtod(fixed, NULL) != 0)
        return fixed;
    return arena_printf(arena, "%e", value);
}

static size_t *measure_columns(const struct grid *grid)
{
    size_t *const widths = ARENA_NEW(grid->arena, size_t, grid->column_count);

    for (size_t row = 0; row < grid->row_count; row++)
        for (size_t column = 0; column < grid->column_count; column++)
            widths[column] = MAX(widths[column], text_width(grid->rows[row].cells[column].text));
    return widths;
}

static bool block_has(const struct grid_block *block, size_t column)
{
    return column < block->grid->label_count || column >= block->first;
}

static void write_rule(const struct grid_block *block, FILE *stream)
{
    for (size_t column = 0; column < block->end; column++) {
        if (!block_has(block, column))
            continue;
        fputc('+', stream);
        for (size_t i = 0; i < block->widths[column] + 2; i++)
            fputc('-', stream);
    }
    fputs("+\n", stream);
}

static void write_row(const struct grid_block *block, const struct grid_row *row, FILE *stream)
{
    for (size_t column = 0; column < block->end; column++) {
        if (!block_has(block, column))
            continue;

        const struct grid_cell *const cell = &row->cells[column];
        const size_t spare = block->widths[column] - text_width(cell->text);
        const bool is_left = block->grid->is_list && column < block->grid->label_count;
        const size_t right = is_left ? spare : cell->is_number ? 0 : spare / 2;

        fprintf(stream, "| %*s%s%*s ", (int)(spare - right), "", cell->text, (int)right, "");
    }
    fprintf(stream, "|%s%s\n", *row->mark ? " " : "", row->mark);
}

static void write_block(const struct grid_block *block, FILE *stream)
{
    for (size_t row = 0; row < block->grid->row_count; row++) {
        if (row == 0 || row == block->header_count || block->grid->rows[row].starts_part)
            write_rule(block, stream);
        write_row(block, &block->grid->rows[row], stream);
    }
    if (block->grid->row_count == block->header_count)
        write_rule(block, stream);
    write_rule(block, stream);
}

/* Returns the width that every block needs for the left edge, the labels and the margin. */
static size_t frame_width(const struct grid *grid, const size_t *widths)
{
    size_t width = strlen("|");

    for (size_t row = 0; row < grid->row_count; row++)
        if (*grid->rows[row].mark)
            width = MAX(width, strlen("| ") + text_width(grid->rows[row].mark));
    for (size_t column = 0; column < grid->label_count; column++)
        width += widths[column] + CELL_OVERHEAD;
    return width;
}

/* Returns the characters by which a grid in one block is too wide. */
static size_t excess_width(const struct grid *grid, size_t width)
{
    const size_t *const widths = measure_columns(grid);
    size_t used = frame_width(grid, widths);

    for (size_t column = grid->label_count; column < grid->column_count; column++)
        used += widths[column] + CELL_OVERHEAD;
    return width && used > width ? used - width : 0;
}

/* Copies a grid, with each title on as many rows as the width of its values demands. */
static struct grid fold_titles(const struct grid *grid, size_t *header_count)
{
    struct arena *const arena = grid->arena;
    const struct grid body = {arena, grid->column_count, .rows = grid->rows + 1,
                              .row_count = grid->row_count - 1};
    const size_t *const widths = measure_columns(&body);
    struct grid_cell *const titles = ARENA_COPY(arena, grid->rows[0].cells, grid->column_count);
    struct grid folded = {arena, grid->column_count, grid->label_count, .is_list = true};

    for (bool has_more = true; has_more;) {
        has_more = false;
        grid_add_row(&folded, "");
        for (size_t i = 0; i < grid->column_count; i++) {
            add_cell(&folded, text_take_line(arena, &titles[i].text, widths[i], ""), false);
            has_more |= *titles[i].text != '\0';
        }
    }
    *header_count = folded.row_count;
    for (size_t i = 0; i < body.row_count; i++) {
        struct grid_row row = body.rows[i];

        row.cells = ARENA_COPY(arena, row.cells, grid->column_count);
        *ARENA_PUSH(arena, folded.rows, folded.row_count) = row;
    }
    return folded;
}

/* Cuts the start, since paths differ at their ends. */
static const char *cut_label(struct arena *arena, const char *text, size_t width)
{
    size_t used = text_width(text);

    if (used <= width)
        return text;
    for (used += strlen("..."); used > width;)
        used -= (size_t)text_next(&text).cells;
    return arena_printf(arena, "...%s", text);
}

/* Squeezes a list that is too wide. Its labels keep a third of the width, even if it then wraps. */
static struct grid squeeze(const struct grid *grid, size_t width, size_t *header_count)
{
    if (!grid->is_list || !excess_width(grid, width))
        return *grid;

    const struct grid folded = fold_titles(grid, header_count);
    const size_t whole = measure_columns(&folded)[0];
    const size_t fitting = whole - MIN(excess_width(&folded, width), whole);
    const size_t kept = MAX(fitting, MAX(width / 3, (size_t)LEAST_LABEL_WIDTH));

    for (struct grid_row *row = folded.rows; row < folded.rows + folded.row_count; row++)
        row->cells[0].text = cut_label(grid->arena, row->cells[0].text, kept);
    return folded;
}

void grid_write_boxes(const struct grid *grid, size_t width, FILE *stream)
{
    size_t header_count = 1;
    const struct grid squeezed = squeeze(grid, width, &header_count);
    struct grid_block block = {&squeezed, measure_columns(&squeezed), .end = grid->label_count,
                               .header_count = header_count};
    const size_t frame = frame_width(grid, block.widths);

    do {
        size_t used = frame;

        /* A block has at least one column, even if that is too wide: a number is never cut. */
        for (block.first = block.end; block.end < grid->column_count; block.end++) {
            used += block.widths[block.end] + CELL_OVERHEAD;
            if (width && used > width && block.end > block.first)
                break;
        }
        fputs(block.first > grid->label_count ? "\n" : "", stream);
        write_block(&block, stream);
    } while (block.end < grid->column_count);
}

/* "TLB_DATA" and "Busy [%]" are no markup, so they stay readable in the source too. */
static bool is_markup(const char *text, size_t at)
{
    const unsigned char next = (unsigned char)text[at + 1];

    if (text[at] == '_')
        return at == 0 || !isalnum((unsigned char)text[at - 1]) || !isalnum(next);
    if (text[at] == '-' || text[at] == '+')
        return at == 0 && next == ' ';
    if (text[at] == ']')
        return next == '(' || next == '[' || next == ':';
    return strchr("\\`*~|#$", text[at]) != NULL;
}

void markdown_write_text(const char *text, FILE *stream)
{
    static const char html[] = "<>&";
    static const char *const entities[] = {"&lt;", "&gt;", "&amp;"};

    for (size_t at = 0; text[at]; at++) {
        const char *const special = strchr(html, text[at]);

        if (special)
            fputs(entities[special - html], stream);
        else
            fprintf(stream, "%s%c", is_markup(text, at) ? "\\" : "", text[at]);
    }
}

void grid_write_markdown(const struct grid *grid, FILE *stream)
{
    for (const struct grid_row *row = grid->rows; row < grid->rows + grid->row_count; row++) {
        for (size_t column = 0; column < grid->column_count; column++) {
            fputs("| ", stream);
            markdown_write_text(row->cells[column].text, stream);
            fputc(' ', stream);
            if (column == 0 && *row->mark)
                markdown_write_text(arena_printf(grid->arena, "%s ", row->mark), stream);
        }
        fputs("|\n", stream);
        if (row != grid->rows)
            continue;
        for (size_t column = 0; column < grid->column_count; column++)
            fputs(column < grid->label_count ? "|:---" : "|---:", stream);
        fputs("|\n", stream);
    }
}
