#include "fields.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "describe.h"
#include "percore/group/label.h"
#include "plot.h"

enum {
    WIDEST_HEADING = 20,
};

static const char *unit_text(struct ui *ui, const struct shown_row *row)
{
    if (!baseline_is_set(&ui->baseline) && !row->whole_machine)
        return row->shown_unit;
    return canvas_printf(&ui->canvas, "%s%s%s",
                         baseline_is_set(&ui->baseline) ? ui->canvas.glyphs->change : "",
                         row->shown_unit, row->whole_machine ? "*" : "");
}

/* Returns a width that holds a title in its lines, without breaking a word of ordinary length. */
static int heading_width(struct ui *ui, const struct shown_row *row, const char *title, int lines)
{
    int width = MAX(NUMBER_WIDTH, 1 + canvas_text_width(&ui->canvas, unit_text(ui, row)));

    for (const char *word = title; *word; word += strspn(word, " _.-:/")) {
        const int length = (int)strcspn(word, " _.-:/");

        word += length;
        width = MAX(width, length + (*word && *word != ' '));
    }
    if (lines == 1)
        return MIN(MAX(canvas_text_width(&ui->canvas, title), width), WIDEST_HEADING);
    while (width < WIDEST_HEADING && canvas_count_lines(&ui->canvas, title, width) > lines)
        width++;
    return MIN(width, WIDEST_HEADING);
}

/* The forms of titles, from the longest to the shortest. */
enum title_form {
    TITLES_WHOLE,
    TITLES_SHORT,
    TITLES_BARE, /* In one line, a unit stays only if it does not widen the field. */
};

static void fill_headings(struct ui *ui, const struct shown_table *shown, struct headings *headings,
                          enum title_form form, bool in_one_line)
{
    headings->total_width = 0;
    for (size_t i = 0; i < shown->row_count; i++) {
        const struct shown_row *const row = &shown->rows[i];
        const char *title =
            form == TITLES_WHOLE ? row->title : short_title(row->title, in_one_line);

        if (in_one_line && *unit_text(ui, row)) {
            const char *const with_unit =
                canvas_printf(&ui->canvas, "%s %s", title, unit_text(ui, row));

            /* If only some titles had the sign of a change, the others would seem to be values. */
            if (form != TITLES_BARE || (!baseline_is_set(&ui->baseline) &&
                                        canvas_text_width(&ui->canvas, with_unit) <= NUMBER_WIDTH))
                title = with_unit;
        }
        headings->titles[i] = title;
        headings->widths[i] = heading_width(ui, row, title, in_one_line ? 1 : TITLE_LINES);
        headings->total_width += 1 + headings->widths[i];
    }
}

struct headings headings_choose(struct ui *ui, const struct shown_table *shown, int room,
                                bool in_one_line)
{
    struct headings headings = {ARENA_NEW(&ui->canvas.arena, const char *, shown->row_count),
                                ARENA_NEW(&ui->canvas.arena, int, shown->row_count), 0};
    enum title_form form = TITLES_WHOLE;

    do
        fill_headings(ui, shown, &headings, form, in_one_line);
    while (headings.total_width > room && form++ < TITLES_BARE);
    return headings;
}

bool headings_fit_one_line(struct ui *ui, const struct headings *headings,
                           const struct grid_layout *grid)
{
    for (const struct grid_field *at = grid->fields; at < grid->fields + grid->field_count; at++)
        if (canvas_text_width(&ui->canvas, headings->titles[at->index]) >= at->width)
            return false;
    return true;
}

void draw_right(struct canvas *canvas, struct rect rect, int line, enum role role, const char *text)
{
    struct pen pen = pen_at(canvas, rect, line);

    if (!pen_right(&pen, role, text))
        pen_text(&pen, role, text);
}

void draw_heading(struct ui *ui, struct rect rect, const struct headings *headings,
                  const struct shown_row *row, const char *sort_mark, bool at_cursor)
{
    struct canvas *const canvas = &ui->canvas;
    const char *title = headings->titles[row - row->of->rows];

    rect_take_left(&rect, rect.width > headings->widths[row - row->of->rows]);
    if (rect.height > 1) {
        struct pen unit = pen_at(canvas, rect_take_bottom(&rect, 1), 0);

        pen_right(&unit, ROLE_FAINT, unit_text(ui, row));
        pen_right(&unit, ROLE_KEY, sort_mark);
    } else if (*sort_mark) { /* The mark may stand in the gap before the field. */
        title = canvas_printf(canvas, "%s%s", sort_mark, title);
        rect.x--;
        rect.width++;
    }
    for (int line = MAX(0, rect.height - canvas_count_lines(canvas, title, rect.width));
         line < rect.height; line++)
        draw_right(canvas, rect, line, at_cursor ? ROLE_TITLE : ROLE_HEADING,
                   line + 1 < rect.height ? canvas_wrap(canvas, &title, rect.width) : title);
}

void draw_field(struct ui *ui, const struct grid_field *field, int y, const struct shown_row *row,
                size_t slot, bool at_cursor)
{
    const struct table *const table = row->of->table;
    const struct cell *const cell = shown_cell(row->of, row, slot);
    const bool is_total = slot == table->column_count + STAT_TOTAL && cell->absence == PRESENT;
    const bool is_idle = slot < table->column_count && table->columns[slot].key &&
                         table->columns[slot].key->kind == KEY_IDLE;
    const enum role role = is_total ? ROLE_TITLE : is_idle ? ROLE_FAINT : cell_role(ui, row, slot);
    const struct rect number = {field->x + field->width - NUMBER_WIDTH, y, NUMBER_WIDTH, 1};
    const struct rect bar = {number.x - field->bar_width, y, field->bar_width, 1};
    const double reach = fmax(row->shown_scale.high, -row->shown_scale.low);
    struct pen pen = pen_at(&ui->canvas, number, 0);

    pen_right(&pen, role, cell_text(ui, row, slot));
    if (cell->absence == PRESENT && !is_total && !is_idle)
        draw_bar(&ui->canvas, bar, fmin(1, fabs(cell->value) / reach), role);
    if (at_cursor)
        canvas_shade(&ui->canvas, number, ROLE_FOCUS);
}
