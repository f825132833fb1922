#include "frame.h"

#include <sys/param.h>

#include "bars.h"
#include "notices.h"
#include "ui/model/tree.h"
#include "ui/views/tasks.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/detail.h"
#include "ui/widgets/dialog_draw.h"

/* Divides the screen. The view is offered all the room, and the panes get what it does not need. */
static struct screen_layout arrange(struct ui *ui, const struct notice_list *notices)
{
    const struct view *const view = ui->selection.view;
    /* The panes describe the cursor's CPUs, which the tree of a task does not. */
    const bool is_of_cpus =
        !ui->selection.shows_tree || (ui->tree.shown && !ui->selection.tree_key.is_set);
    const bool has_table = view->shows_table && ui->shown.row_count && is_of_cpus;
    const bool has_panes =
        has_table || (ui->selection.lists_keys && !ui_why_no_keys(ui, ui_key_kind(ui)));
    const bool has_chart = has_table && schema_has_time(ui->playhead.current.schema);
    struct screen_request request = {
        .notice_lines = notices->line_count,
        .least_notice_lines = *ui->message ? notices->line_count : (int)notices->count,
        .detail = has_panes ? ui->detail : PANE_HIDDEN,
        .chart = has_chart ? PANE_IF_ROOM : PANE_HIDDEN,
        .has_path = ui->path_length > 0,
    };
    const struct screen_layout full = layout_screen(ui->canvas.width, ui->canvas.height, &request);

    request.has_keys = has_table && view->request && !ui_why_no_keys(ui, ui_key_kind(ui));
    if (has_panes && view->request)
        view->request(ui, panel_open(&ui->canvas, full.view, full.framed).inside, &request);
    return layout_screen(ui->canvas.width, ui->canvas.height, &request);
}

static void draw_chart(struct ui *ui, struct panel *panel)
{
    chart_draw(ui, panel, shown_cursor_row(&ui->shown));
}

static void draw_panel(struct ui *ui, struct rect rect, void (*draw)(struct ui *, struct panel *))
{
    if (rect_is_empty(rect))
        return;

    struct panel panel = panel_open(&ui->canvas, rect, ui->layout.framed);

    draw(ui, &panel);
    panel_close(&panel, ROLE_BORDER);
}

void ui_draw(struct ui *ui, int width, int height)
{
    canvas_begin(&ui->canvas, width, height);
    ui->click_targets = NULL;
    ui->click_target_count = 0;
    ui->windows.is_adding_up = false;
    ui->map = NULL;
    ui->lists_columns = ui->shows_functions = false;
    ui->points_wanted = ui->key_points_wanted = 0;
    tree_follow(ui);

    const struct notice_list notices = notices_list(ui);

    ui->layout = arrange(ui, &notices);
    bars_draw(ui);
    draw_panel(ui, ui->layout.view, ui->selection.view->draw);
    ui->page = MAX(ui->page, 1);
    draw_panel(ui, ui->layout.keys, tasks_draw_pane);
    draw_panel(ui, ui->layout.chart, draw_chart);
    draw_panel(ui, ui->layout.detail, detail_draw);
    notices_draw(ui, &notices, ui->layout.notices);
    dialog_draw(ui);
}
