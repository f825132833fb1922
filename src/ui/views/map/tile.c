#include "tile.h"

#include <string.h>

#include "ui/widgets/describe.h"
#include "ui/widgets/labels.h"
#include "ui/widgets/layout.h"
#include "ui/widgets/plot.h"

/* Draws a tile that has no room for a number. If selected, it shows its tenth of the scale. */
static void draw_small_tile(struct ui *ui, struct rect rect, size_t column, size_t owner,
                            double fraction)
{
    struct canvas *const canvas = &ui->canvas;
    const enum absence absence = shown_cursor_row(&ui->shown)->values->cells[owner].absence;

    if (column == ui->shown.cursor_column)
        canvas_fill(canvas, rect, ROLE_FOCUS, canvas->glyphs->target);
    else if (absence != PRESENT)
        canvas_fill(canvas, rect, ROLE_FAINT, absence == ABSENT_OFFLINE ? 'x' : '?');
    else if (ui_column_is_selected(ui, column))
        canvas_fill(canvas, rect, ROLE_SELECTED, glyph_for(L"0123456789", fraction));
    else
        canvas_fill(canvas, rect, role_of_heat(fraction),
                    glyph_for(canvas->glyphs->shades, fraction));
}

static void draw_large_tile(struct ui *ui, struct rect rect, size_t column, size_t owner,
                            double fraction)
{
    const struct shown_row *const row = shown_cursor_row(&ui->shown);
    const char *const name = ui->shown.table->columns[column].name;
    const bool present = row->values->cells[owner].absence == PRESENT;
    const struct rect inside =
        rect_inset(rect, rect.height > 1 && rect.width > NUMBER_WIDTH + 2, 0);
    struct pen top = pen_at(&ui->canvas, inside, 0);
    struct pen value = pen_at(&ui->canvas, inside, rect.height / 2);

    canvas_shade(&ui->canvas, rect, present ? role_of_heat(fraction) : ROLE_STRIP);
    if (rect.height > 2 && present && *row->shown_unit &&
        canvas_text_width(&ui->canvas, row->shown_unit) < inside.width - NUMBER_WIDTH)
        pen_right(&value, ROLE_TEXT, canvas_printf(&ui->canvas, " %s", row->shown_unit));
    pen_right(&value, ROLE_TITLE, cell_text(ui, row, owner));
    top.end = rect.height > 1 ? top.end : value.end;
    if (column == ui->shown.cursor_column) {
        canvas_shade(&ui->canvas, (struct rect){rect.x, rect.y, rect.width, 1}, ROLE_FOCUS);
        top.x = rect.x;
        pen_whole(&top, ROLE_TEXT, ui->canvas.glyphs->cursor);
    }
    if (ui_column_is_selected(ui, column))
        pen_whole(&top, ROLE_TEXT, ui->canvas.glyphs->selected);
    if (rect.height > 1) { /* "CPU 5" may shrink to "5", and "socket0-core2" to "core2". */
        if (!pen_whole(&top, ROLE_TEXT, slot_title(ui, column)))
            pen_whole(&top, ROLE_TEXT, strchr(name, '-') ? strchr(name, '-') + 1 : name);
        if (pen_room(&top) > 1)
            pen_right(&top, ROLE_TEXT, column_type(ui, column));
    } else if (inside.width > NUMBER_WIDTH + 3 && table_is_by_cpu(ui->shown.table)) {
        top.end = inside.x + inside.width - NUMBER_WIDTH - 1;
        pen_whole(&top, ROLE_TEXT, name);
    }
    if (rect.height > 2 && present)
        draw_bar(&ui->canvas, (struct rect){inside.x, rect.y + rect.height - 1, inside.width, 1},
                 fraction, ROLE_TEXT);
}

void tile_draw(struct ui *ui, struct rect rect, size_t column, size_t owner, double fraction,
               const char *who)
{
    struct pen pen = pen_at(&ui->canvas, rect_inset(rect, 1, 0), 1);

    (rect.width < NUMBER_WIDTH ? draw_small_tile : draw_large_tile)(ui, rect, column, owner,
                                                                    fraction);
    if (who)
        draw_key_name(&pen, ROLE_TEXT, who);
}
