/* The graph view: a chart for the cursor's row, and one for each row that the user keeps. */
#include "dump.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/describe.h"
#include "ui/widgets/labels.h"
#include "view.h"

enum {
    SHORTEST_CHART = 6,
};

static void draw(struct ui *ui, struct panel *panel)
{
    const struct shown_table *const shown = &ui->shown;
    size_t *const graphed = ARENA_NEW(&ui->canvas.arena, size_t, shown->row_count);
    struct rect area = panel->inside;
    int count = 0, cursor = 0;

    if (!draw_table_title(ui, panel))
        return;
    draw_row_strip(ui, rect_take_top(&area, area.height > 2));
    for (size_t i = 0; i < shown->row_count; i++) {
        cursor = i == shown->cursor_row ? count : cursor;
        if (i == shown->cursor_row || shown->states[shown->rows[i].index].graphed)
            graphed[count++] = i;
    }

    const int visible = clamp(area.height / SHORTEST_CHART, 1, count);

    ui->first_line = scroll_to_show(ui->first_line, cursor, visible, count);
    for (int i = 0; i < visible; i++) {
        const struct shown_row *const row = &shown->rows[graphed[ui->first_line + i]];
        struct rect rect = rect_take_top(&area, area.height / (visible - i));
        const struct rect title = rect_take_top(&rect, rect.height > 3);
        struct panel chart = {.inside = rect, .top = pen_at(&ui->canvas, title, 0)};

        if (shown->states[row->index].graphed)
            pen_whole(&chart.top, ROLE_SELECTED, ui->canvas.glyphs->selected);
        chart_draw(ui, &chart, row);
    }
    panel_range(panel, "graphs", ui->first_line, visible, count);
    draw_cursor_remark(ui, panel);
}

const struct view graph_view = {
    .name = "Graph",
    .shows_table = true,
    .key_sets = KEYS_GRAPH,
    .draw = draw,
    .move = cursor_move,
    .dump = dump_intervals,
};
