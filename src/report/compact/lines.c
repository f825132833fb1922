#include "lines.h"

#include <string.h>
#include <sys/param.h>

#include "numbers.h"
#include "percore/base/text.h"
#include "percore/base/tty.h"

#define HANGING_INDENT "  "

/* These are of the eight basic colours, which a terminal's palette fits to its background. */
static const char *const tone_codes[TONE_COUNT] = {
    [TONE_TITLE] = "1",   [TONE_MILD] = "32",  [TONE_WARM] = "33",    [TONE_HOT] = "1;31",
    [TONE_HIGHER] = "35", [TONE_LOWER] = "36", [TONE_FINDING] = "33",
};

/* Spaces are written only when text follows them, so that no line ends in any. */
struct line {
    const struct line_writer *writer;
    size_t owed_spaces;
};

static void write_toned(const char *text, enum tone tone, bool has_colours, FILE *stream)
{
    if (has_colours && tone)
        fprintf(stream, "\033[%sm%s\033[m", tone_codes[tone], text);
    else
        fputs(text, stream);
}

static void write_cell(struct line *line, size_t index, const char *text, enum tone tone)
{
    const struct line_writer *const writer = line->writer;
    const struct laid_column *const column = &writer->layout->columns[index];
    const char *const fitting = layout_cut_name(writer->grid->arena, text, column->width);
    const size_t spare = column->width - text_width(fitting);

    line->owed_spaces += column->is_right ? spare : 0;
    if (*fitting) {
        fprintf(writer->stream, "%*s", (int)line->owed_spaces, "");
        write_toned(fitting, tone, writer->has_colours, writer->stream);
        line->owed_spaces = 0;
    }
    line->owed_spaces += (column->is_right ? 0 : spare) + writer->layout->gap;
}

static size_t block_end(const struct line_writer *writer, size_t first)
{
    size_t end = MIN(first + 1, writer->grid->column_count);

    while (end < writer->grid->column_count && !writer->layout->columns[end].starts_block)
        end++;
    return end;
}

/* Steps through the labels, and then through the block's own columns. */
static size_t next_column(const struct line_writer *writer, size_t column, size_t first)
{
    return column + 1 == writer->grid->label_count ? first : column + 1;
}

size_t lines_write_titles(const struct line_writer *writer, size_t first)
{
    const struct laid_column *const columns = writer->layout->columns;
    const size_t end = block_end(writer, first);
    size_t line_count = 0;
    bool has_units = false;

    for (size_t i = 0; i < end; i = next_column(writer, i, first)) {
        line_count = MAX(line_count, columns[i].title_lines.count);
        has_units |= *columns[i].unit != '\0';
    }
    /* Titles end on the same line, and the units are on the next one. */
    for (size_t left = line_count + 1; left-- > !has_units;) {
        struct line line = {.writer = writer};

        for (size_t i = 0; i < end; i = next_column(writer, i, first)) {
            const struct name_list lines = columns[i].title_lines;
            const char *const word =
                left && left <= lines.count ? lines.names[lines.count - left] : "";

            if (i == 0 && writer->continuation)
                write_cell(&line, i, left == 1 ? writer->continuation : "", TONE_TITLE);
            else
                write_cell(&line, i, left ? word : columns[i].unit, TONE_TITLE);
        }
        fputc('\n', writer->stream);
    }
    return end;
}

size_t lines_write_rows(const struct line_writer *writer, size_t first)
{
    const struct grid *const grid = writer->grid;
    const size_t end = block_end(writer, first);

    for (const struct grid_row *row = grid->rows + 1; row < grid->rows + grid->row_count; row++) {
        struct line line = {.writer = writer};

        write_cell(&line, 0, writer->continuation ?: row->cells[0].text, row->cells[0].tone);
        for (size_t i = next_column(writer, 0, first); i < end; i = next_column(writer, i, first))
            write_cell(&line, i, row->cells[i].text, row->cells[i].tone);
        fputc('\n', writer->stream);
    }
    return end;
}

void lines_write_grid(const struct grid *grid, FILE *stream)
{
    struct column_need *const needs =
        ARENA_NEW(grid->arena, struct column_need, grid->column_count);

    for (struct grid_row *row = grid->rows; row < grid->rows + grid->row_count; row++)
        if (*row->mark)
            row->cells[0].text = arena_printf(grid->arena, "%s %s", row->cells[0].text, row->mark);
    for (size_t i = 0; i < grid->column_count; i++) {
        numbers_format_column(grid, i, &(struct number_scale){0});
        column_need_add(&needs[i], grid, i);
    }

    const struct layout layout = layout_fit(grid, needs, tty_width(stream));
    const struct line_writer writer = {stream, tty_has_colours(stream), grid, .layout = &layout};

    for (size_t first = grid->label_count; first < grid->column_count;) {
        fputs(first > grid->label_count ? "\n" : "", stream);
        lines_write_titles(&writer, first);
        first = lines_write_rows(&writer, first);
    }
}

/* Leaves the last line open. */
static void write_wrapped(const char *text, enum tone tone, FILE *stream)
{
    struct arena arena = {0};
    const size_t width = tty_width(stream) ?: SIZE_MAX;
    const char *rest = text_printable(&arena, text);

    for (const char *indent = ""; *rest; indent = HANGING_INDENT) {
        const size_t room = width - MIN(strlen(indent), width);

        fprintf(stream, "%s%s", *indent ? "\n" : "", indent);
        write_toned(text_take_line(&arena, &rest, room, ""), tone, tty_has_colours(stream), stream);
    }
    arena_free(&arena);
}

void lines_write_paragraph(const char *text, enum tone tone, FILE *stream)
{
    write_wrapped(text, tone, stream);
    fputc('\n', stream);
}

static void write_plain_text(const char *printable, FILE *stream)
{
    write_wrapped(printable, TONE_PLAIN, stream);
}

const struct text_style compact_style = {
    .banner_start = "",
    .banner_end = "",
    .heading_start = "",
    .heading_end = "\n",
    .item_start = "",
    .footnotes_start = "",
    .write_text = write_plain_text,
    .write_grid = lines_write_grid,
    .format_number = number_format_alone,
    .marks_cells = true,
};
