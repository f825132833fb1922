/* Charts of the cursor's metric and of those that the user keeps, one above the other. */
#include <sys/param.h>

#include "ui/widgets/widgets.h"

enum {
    SHORTEST_CHART = 6,
};

static bool is_graphed(const struct scene *scene, size_t index)
{
    return index == scene->field ||
           scene->row_states[scene->kind][scene->fields[index].row].graphed;
}

static void draw(struct ui *ui, struct panel *panel)
{
    const struct scene *const scene = &ui->scene;
    struct rect area = panel->inside;
    int count = 0, cursor = 0;

    if (!describe_table(ui, panel))
        return;
    draw_field_strip(ui, rect_take_top(&area, area.height > 2));
    for (size_t i = 0; i < scene->field_count; i++) {
        cursor = i == scene->field ? count : cursor;
        count += is_graphed(scene, i);
    }

    const int visible = clamp(area.height / SHORTEST_CHART, 1, count);

    ui->first_line = scroll_to_show(ui->first_line, cursor, visible, count);
    for (int i = 0, place = -ui->first_line; place < visible; i++) {
        if (!is_graphed(scene, (size_t)i) || place++ < 0)
            continue;

        struct rect rect = rect_take_top(&area, area.height / (visible - place + 1));
        const struct rect title = rect_take_top(&rect, rect.height > 3);
        struct panel chart = {.inside = rect, .top = pen_at(&ui->canvas, title, 0)};

        if (scene->row_states[scene->kind][scene->fields[i].row].graphed)
            pen_whole(&chart.top, ROLE_SELECTED, ui->canvas.glyphs->selected);
        chart_draw(ui, &chart, &scene->fields[i]);
    }
    panel_range(panel, "graphs", ui->first_line, visible, count);
    describe_cursor(ui, panel);
}

const struct view graph_view = {
    .name = "Graph",
    .shows_table = true,
    .draw = draw,
    .move = move_in_table,
    .dump = dump_intervals,
};
