/* Puts one frame together on the canvas. */
#include <stdarg.h>
#include <sys/param.h>

#include "percore/base/number.h"
#include "ui/widgets/widgets.h"

const struct view *const views[VIEW_COUNT] = {
    &table_view, &map_view, &graph_view, &tasks_view, &output_view,
};

void ui_say(struct ui *ui, enum role role, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(ui->message, sizeof(ui->message), format, arguments);
    va_end(arguments);
    ui->message_role = role;
}

void ui_on_click(struct ui *ui, struct rect rect, click_handler *click, int first, int second)
{
    *ARENA_PUSH(&ui->canvas.arena, ui->click_targets, ui->click_target_count) =
        (struct click_target){rect, click, first, second};
}

void ui_free(struct ui *ui)
{
    dialog_close(&ui->dialog);
    tasks_free(&ui->tasks);
    scene_free(&ui->scene);
    canvas_free(&ui->canvas);
}

struct panel panel_open(struct canvas *canvas, struct rect rect, bool framed)
{
    const struct rect border = framed ? rect_inset(rect, 2, 0) : (struct rect){0};

    return (struct panel){
        .rect = rect,
        .inside = framed ? rect_inset(rect, rect.width > 80 ? 2 : 1, 1) : rect,
        .top = pen_at(canvas, border, 0),
        .bottom = pen_at(canvas, border, border.height - 1),
        .framed = framed,
    };
}

void panel_close(struct panel *panel, enum role border)
{
    if (panel->framed)
        canvas_frame(panel->top.canvas, panel->rect, border);
}

void border_text(struct pen *pen, enum role role, const char *text)
{
    if (pen_room(pen) < 6)
        return;
    pen_text(pen, role, canvas_printf(pen->canvas, " %s ", text));
    pen_skip(pen, 1);
}

void border_text_right(struct pen *pen, enum role role, const char *text)
{
    if (pen_right(pen, role, canvas_printf(pen->canvas, " %s ", text)) && pen_room(pen))
        pen->end--;
}

void panel_range(struct panel *panel, const char *things, int first, int visible, int count)
{
    if (visible > 0 && visible < count)
        border_text_right(&panel->bottom, ROLE_KEY,
                          canvas_printf(panel->bottom.canvas, "%s %d-%d of %d", things, first + 1,
                                        MIN(first + visible, count), count));
}

void panel_explain(struct panel *panel, const char *text)
{
    struct canvas *const canvas = panel->top.canvas;
    struct rect rect = panel->inside;

    rect = rect_inset(rect, (rect.width - canvas_text_width(canvas, text)) / 2, 0);
    rect_take_top(&rect, (rect.height - canvas_count_lines(canvas, text, rect.width)) / 2);
    canvas_paragraph(canvas, &rect, ROLE_FAINT, text);
}

static struct screen_layout arrange(struct ui *ui, int width, int height)
{
    const struct view *const view = views[ui->view];
    const bool has_panes = view->shows_table && ui->scene.field_count;
    const bool has_time = schema_has_time(ui->scene.current.schema);
    struct screen_request request = {

        .detail = has_panes ? ui->detail : PANE_HIDDEN,
        .chart = has_panes && has_time && !(ui->view == VIEW_MAP && ui->timeline) ? PANE_IF_ROOM
                                                                                  : PANE_HIDDEN,
    };

    notices_request(ui, width, &request);

    const struct screen_layout full = layout_screen(width, height, &request);

    if (!has_panes || !view->lines)
        return full;
    request.view_lines = view->lines(ui, panel_open(&ui->canvas, full.view, full.framed).inside);
    return layout_screen(width, height, &request);
}

static void draw_chart(struct ui *ui, struct panel *panel)
{
    chart_draw(ui, panel, scene_field(&ui->scene));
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
    ui->map = NULL;
    ui->points_wanted = 0;
    ui->layout = arrange(ui, width, height);
    title_draw(ui);
    draw_panel(ui, ui->layout.view, views[ui->view]->draw);
    ui->page = MAX(ui->page, 1);
    tabs_draw(ui);
    draw_panel(ui, ui->layout.chart, draw_chart);
    draw_panel(ui, ui->layout.detail, detail_draw);
    notices_draw(ui, ui->layout.notices);
    key_bar_draw(ui);
    if (ui->dialog.kind != DIALOG_NONE)
        dialog_draw(ui);
}
