#include "percore/report/grid.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"

enum {
    LONGEST_FIXED_POINT = 11, /* In characters. */
    CELL_OVERHEAD = 3,        /* A space on each side, and a bar. */
};

/* One part of a wrapped grid: the labels, and the columns from `first` to before `end`. */
struct grid_block {
    const struct grid *grid;
    const size_t *widths;
    size_t first, end;
};

void grid_add_row(struct grid *grid, const char *mark)
{
    *ARENA_PUSH(grid->arena, grid->rows, grid->row_count) = (struct grid_row){
        .cells = ARENA_NEW(grid->arena, struct grid_cell, grid->column_count), .mark = mark};
}

static void add_cell(struct grid *grid, const char *text, bool is_number)
{
    struct grid_row *const row = &grid->rows[grid->row_count - 1];

    row->cells[row->filled++] = (struct grid_cell){text, is_number};
}

void grid_add_text(struct grid *grid, const char *text)
{
    add_cell(grid, text_printable(grid->arena, text), false);
}

void grid_add_number(struct grid *grid, double value)
{
    grid_add_number_text(grid, isnan(value) ? NULL : grid_format_number(grid->arena, value));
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
        const size_t right = cell->is_number ? 0 : spare / 2;

        fprintf(stream, "| %*s%s%*s ", (int)(spare - right), "", cell->text, (int)right, "");
    }
    fprintf(stream, "|%s%s\n", *row->mark ? " " : "", row->mark);
}

static void write_block(const struct grid_block *block, FILE *stream)
{
    write_rule(block, stream);
    write_row(block, &block->grid->rows[0], stream);
    write_rule(block, stream);
    for (size_t row = 1; row < block->grid->row_count; row++)
        write_row(block, &block->grid->rows[row], stream);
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

void grid_write_boxes(const struct grid *grid, size_t width, FILE *stream)
{
    struct grid_block block = {
        .grid = grid, .widths = measure_columns(grid), .end = grid->label_count};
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
