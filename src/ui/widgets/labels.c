#include "labels.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "cursor.h"
#include "describe.h"
#include "percore/base/text.h"

enum {
    MARK_WIDTH = 2, /* one cell marks the cursor, and one marks selected CPUs */
};

void draw_row_strip(struct ui *ui, struct rect line)
{
    const struct shown_table *const shown = &ui->shown;
    struct pen pen = pen_at(&ui->canvas, line, 0);
    size_t first = shown->cursor_row + 1;

    for (int room = line.width - 2; first > 0; first--) {
        room -= 2 + canvas_text_width(&ui->canvas, shown->rows[first - 1].title);
        if (room < 0 && first <= shown->cursor_row)
            break;
    }
    if (first > 0)
        pen_whole(&pen, ROLE_KEY, ui->canvas.glyphs->before);
    for (size_t i = first; i < shown->row_count; i++) {
        const char *const text = canvas_printf(&ui->canvas, " %s ", shown->rows[i].title);
        const int x = pen.x;

        if (i > shown->cursor_row && canvas_text_width(&ui->canvas, text) >= pen_room(&pen)) {
            pen_right(&pen, ROLE_KEY, ui->canvas.glyphs->after);
            break;
        }
        pen_text(&pen, i == shown->cursor_row ? ROLE_FOCUS : ROLE_HEADING, text);
        cursor_on_click(ui, (struct rect){x, line.y, pen.x - x, line.height}, -1, (int)i, NULL);
    }
}

int label_width(const struct ui *ui)
{
    size_t width = strlen(stat_titles[STAT_TOTAL]) - 1;

    for (size_t i = 0; i < ui->shown.table->column_count; i++) {
        const char *const type = column_type(ui, i);

        width = MAX(width, strlen(ui->shown.table->columns[i].name) + strlen(type) + (*type != 0));
    }
    return MARK_WIDTH + (int)width;
}

void draw_key_name(struct pen *pen, enum role role, const char *name)
{
    struct canvas *const canvas = pen->canvas;
    const char *const dash = strrchr(name, '-');
    const bool has_id = dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789")];

    if (pen_whole(pen, role, name) || pen_room(pen) < 2)
        return;
    if (*name == '/') {
        const char *tail =
            name + strlen(name) - MIN(strlen(name), (size_t)(MB_LEN_MAX * pen_room(pen)));

        for (int excess = canvas_text_width(canvas, tail) + 1 - pen_room(pen); excess > 0 && *tail;)
            excess -= canvas->glyphs->unicode ? text_next(&tail).cells : (text_next(&tail), 1);
        canvas_put(canvas, pen->x++, pen->y, role, canvas->glyphs->ellipsis);
        pen_whole(pen, role, tail);
    } else if (has_id && (int)strlen(dash) + 4 <= pen_room(pen)) {
        struct pen head = *pen;

        head.end -= (int)strlen(dash);
        pen_text(&head, role, arena_strndup(&canvas->arena, name, (size_t)(dash - name)));
        pen->x = head.x;
        pen_whole(pen, role, dash);
    } else {
        pen_text(pen, role, name);
    }
}

void draw_label(struct ui *ui, struct rect rect, size_t slot)
{
    const struct glyphs *const glyphs = ui->canvas.glyphs;
    struct pen pen = pen_at(&ui->canvas, rect, 0);

    if (slot >= ui->shown.table->column_count) {
        pen_skip(&pen, rect.width > (int)strlen(stat_titles[STAT_TOTAL]));
        pen_text(&pen, ROLE_HEADING, slot_title(ui, slot));
        return;
    }

    const struct column *const column = &ui->shown.table->columns[slot];
    const bool selected = ui_column_is_selected(ui, slot);
    const bool pinned = cpuset_has(&session_schema(&ui->session)->pinned, column_first_cpu(column));

    if (rect.width >= MARK_WIDTH + (int)strlen(column->name)) {
        pen_whole(&pen, ROLE_KEY, slot == ui->shown.cursor_column ? glyphs->cursor : " ");
        pen_whole(&pen, ROLE_SELECTED, selected ? glyphs->selected : " ");
    }
    pen_text(&pen, selected ? ROLE_SELECTED : pinned ? ROLE_KEY : ROLE_TEXT, column->name);
    pen_right(&pen, ROLE_FAINT, column_type(ui, slot));
    cursor_on_click(ui, rect, (int)slot, -1, cursor_select);
}
