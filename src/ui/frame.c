/* Puts one frame together on the canvas. */
#include <stdarg.h>
#include <sys/param.h>

#include "percore/base/number.h"
#include "ui/widgets/widgets.h"

#define SMOOTH_INTERVAL_NS (500 * NS_PER_MS) /* from here on plots move by single points */
/* A formula cannot be read ten times a second, and the panes are half the cost of a frame. */
#define PANE_PERIOD_NS (350 * NS_PER_MS)

enum {
    FAST_STRIDE = 64,
};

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

void ui_hotspot(struct ui *ui, struct rect rect, click_handler *click, int first, int second)
{
    *ARENA_PUSH(&ui->canvas.arena, ui->hotspots, ui->hotspot_count) =
        (struct hotspot){rect, click, first, second};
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

    notices_wish(ui, width, &request);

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

/* Only while more samples are sure to come soon. */
bool ui_panes_lag(const struct ui *ui)
{
    return ui->session.monitor && 2 * ui->session.interval_ns < PANE_PERIOD_NS && !ui->scene.paused;
}

static bool panes_can_wait(const struct ui *ui, int width, int height)
{
    const struct scene *const scene = &ui->scene;

    return ui_panes_lag(ui) && scene->current.time_ns < ui->panes.due_ns &&
           scene->field == ui->panes.field && scene->field_count == ui->panes.field_count &&
           scene->column == ui->panes.column && ui->dialog.kind == DIALOG_NONE &&
           width == ui->canvas.width && height == ui->canvas.height;
}

static void repeat_panes(struct ui *ui)
{
    const struct screen_layout *const layout = &ui->layout;
    const struct rect rects[] = {layout->tabs, layout->chart, layout->detail, layout->notices,
                                 layout->key_bar};

    for (size_t i = 0; i < COUNT_OF(rects); i++)
        canvas_repeat(&ui->canvas, rects[i]);
    ui->panes.repeated = true;
}

static void draw_panes(struct ui *ui)
{
    tabs_draw(ui);
    draw_panel(ui, ui->layout.chart, draw_chart);
    draw_panel(ui, ui->layout.detail, detail_draw);
    notices_draw(ui, ui->layout.notices);
    key_bar_draw(ui);
    ui->panes = (struct pane_state){
        .field = ui->scene.field, .field_count = ui->scene.field_count, .column = ui->scene.column};
    if (!scene_is_waiting(&ui->scene))
        ui->panes.due_ns = ui->scene.current.time_ns + PANE_PERIOD_NS;
}

static void begin_frame(struct ui *ui, int width, int height)
{
    canvas_begin(&ui->canvas, width, height);
    ui->hotspots = NULL;
    ui->hotspot_count = 0;
    ui->map = NULL;
}

static void draw_view(struct ui *ui)
{
    title_draw(ui);
    draw_panel(ui, ui->layout.view, views[ui->view]->draw);
    ui->page = MAX(ui->page, 1);
}

void ui_draw(struct ui *ui, int width, int height)
{
    begin_frame(ui, width, height);
    ui->points_wanted = 0;
    ui->scene.trend.stride = ui->session.interval_ns < SMOOTH_INTERVAL_NS ? FAST_STRIDE : 1;
    ui->layout = arrange(ui, width, height);
    draw_view(ui);
    draw_panes(ui);
    if (ui->dialog.kind != DIALOG_NONE)
        dialog_draw(ui);
}

void ui_draw_sample(struct ui *ui, int width, int height)
{
    if (!panes_can_wait(ui, width, height)) {
        ui_draw(ui, width, height);
        return;
    }
    begin_frame(ui, width, height);
    draw_view(ui);
    repeat_panes(ui);
}
