#include "tasks.h"

#include <sys/param.h>

#include "dump.h"
#include "key_list.h"
#include "percore/metric/table_keys.h"
#include "ui/model/breakdown/key_lines.h"
#include "ui/model/breakdown/shown_keys.h"
#include "ui/widgets/describe.h"
#include "ui/widgets/format.h"

enum {
    DETAILED_HEIGHT = 36, /* A view this tall leaves room for the detail pane. */
    DETAIL_HEIGHT = 7,
    SUMMED_ROOM = 4, /* A pane with this many lines for keys gives one to `other`. */
    NARROWEST_REMARK = 20,
    NOTABLE_PARTS = 100,
    LEAST_SPLIT_HEIGHT = 16, /* for a list of tasks and their functions under it */
    FRAME_LINES = 2,
};

/* Returns a title such as "Threads of postgres-4711 on CPU 3". */
static const char *title_of(struct ui *ui, const struct key_query *query)
{
    struct canvas *const canvas = &ui->canvas;
    const struct key within = held_key_get(&query->within);
    const char *title = query->listing.of_workload
                            ? canvas_printf(canvas, "The workload's %s", by_plural(query->by))
                            : capitalised(ui, by_plural(query->by));

    if (query->within.is_set && within.kind != KEY_CGROUP)
        title = canvas_printf(canvas, "%s of %s", title, key_column_name(&canvas->arena, &within));
    else if (query->within.is_set)
        title = canvas_printf(canvas, "%s of the cgroup", title);
    return cpuset_count(&query->cpus)
               ? canvas_printf(canvas, "%s on %s", title, cpus_title(ui, &query->cpus))
               : title;
}

/* Returns why there is no line to draw, or NULL. */
static const char *why_empty(struct ui *ui, const struct shown_keys *keys)
{
    const char *const plural = by_plural(keys->query.by);
    const char *const cause = ui_why_no_keys(ui, keys->query.by);

    if (cause)
        return canvas_printf(&ui->canvas, "No %s: %s.", plural, cause);
    if (ui->windows.is_adding_up)
        return "Adding up the window.";
    if (!keys->shown.table && !ui->playhead.paused)
        return "Waiting for the first interval.";
    if (!keys->shown.table)
        return keys->query.by == BY_FUNCTION ? "No functions were sampled at this time."
                                             : "Nothing was tracked at this time.";
    if (keys->line_count && keys->shown.row_count)
        return NULL;
    return canvas_printf(&ui->canvas, "No %s %s.%s", plural,
                         *keys->query.listing.search ? "match" : "in this window",
                         keys->query.listing.of_workload ? " o lists everybody's." : "");
}

static const char *cursor_remark(struct ui *ui, const struct shown_keys *keys)
{
    const struct key_line *const line = keys_cursor_line(keys);

    if (line->key->function && line->key->function->is_nameless)
        return canvas_printf(&ui->canvas, "no name: %s", line->key->function->detail);
    if (line->column != NO_COLUMN)
        return cell_remark(ui, shown_cursor_row(&keys->shown), line->column);
    if (line->key->kind == KEY_THREAD && ui->session.monitor && !keys_thread(ui, line))
        return "it has ended";
    return keys_have_other(keys) ? "not seen in this window" : "it did not run here in this window";
}

/* The line of `other` is often out of sight, and may be the largest. So this gives its share. */
static void draw_other_remark(struct ui *ui, struct panel *panel, const struct shown_keys *keys)
{
    const struct table *const table = keys->shown.measured;

    /* Without root, a thread's time in the kernel is such time. */
    if (table->keys->unassigned >= (table->to_ns - table->from_ns) / NOTABLE_PARTS)
        border_text(&panel->bottom, ROLE_WARNING,
                    canvas_printf(&ui->canvas, "without %s of unknown threads",
                                  format_duration(&ui->canvas, table->keys->unassigned)));
    if (!keys_have_other(keys) || pen_room(&panel->bottom) < NARROWEST_REMARK ||
        keys_hide_others(&keys->query) || *keys->query.listing.search)
        return;

    const double percent = keys_busy_percent(keys, table_compared_columns(table));
    const char *const share =
        percent >= 1 ? canvas_printf(&ui->canvas, " (%.0f %% busy)", percent) : "";

    border_text(&panel->bottom, ROLE_FAINT,
                canvas_printf(&ui->canvas, "other%s: %s", share, other_text(ui, keys)));
}

static void draw(struct ui *ui, struct panel *panel)
{
    struct shown_keys *const keys = keys_for_view(ui);
    const char *const excuse = why_empty(ui, keys);

    draw_window_title(ui, panel, keys->shown.table ?: ui->shown.table);
    if (*keys->query.listing.search)
        border_text_right(&panel->top, ROLE_WARNING,
                          canvas_printf(&ui->canvas, "matching '%s'", keys->query.listing.search));
    border_text(&panel->top, ROLE_TITLE, title_of(ui, &keys->query));
    if (excuse) {
        panel_explain(panel, excuse);
        return;
    }
    key_list_draw(ui, panel, keys);

    const char *const remark = cursor_remark(ui, keys);

    if (remark)
        border_text(&panel->bottom, ROLE_WARNING, remark);
    draw_other_remark(ui, panel, keys);
}

static bool has_function_pane(const struct ui *ui)
{
    return ui->selection.lists_keys && ui->path_length && ui_shows_tasks(ui) &&
           !ui_why_no_keys(ui, BY_FUNCTION);
}

void tasks_draw_pane(struct ui *ui, struct panel *panel)
{
    const int room = key_list_room(panel->inside);
    const size_t top = (size_t)MAX(1, room >= SUMMED_ROOM ? room - 1 : room);
    struct shown_keys *const keys =
        ui->selection.lists_keys ? keys_for_function_pane(ui, top) : keys_for_pane(ui, top);
    const struct table *const table = keys->shown.table, *const above = ui->shown.table;
    const char *const excuse = why_empty(ui, keys);

    if (table && (table->from_ns != above->from_ns || table->to_ns != above->to_ns))
        border_text_right(&panel->top, ROLE_FAINT,
                          canvas_printf(&ui->canvas, "%s up to %s",
                                        format_duration(&ui->canvas, table->to_ns - table->from_ns),
                                        sample_time_text(ui, table->to_ns)));
    if (ui->selection.lists_keys)
        border_text_right(&panel->bottom, ROLE_FAINT, "u lists all");
    border_text(&panel->top, ROLE_TITLE, title_of(ui, &keys->query));
    if (excuse) {
        panel_explain(panel, excuse);
        return;
    }
    key_list_draw(ui, panel, keys);
    draw_other_remark(ui, panel, keys);
}

static void request_lines(struct ui *ui, struct rect room, struct screen_request *request)
{
    const int detail =
        room.height >= DETAILED_HEIGHT || ui->detail == PANE_SHOWN ? DETAIL_HEIGHT : 0;

    request->has_keys = has_function_pane(ui) && room.height - detail >= LEAST_SPLIT_HEIGHT;
    if (request->has_keys)
        request->view_lines = (room.height - detail - FRAME_LINES + 1) / 2;
    else if (room.height >= DETAILED_HEIGHT)
        request->view_lines = room.height - DETAIL_HEIGHT;
}

static void move(struct ui *ui, enum motion motion, int steps)
{
    struct shown_keys *const keys = keys_for_view(ui);
    const struct shown_table *const shown = &keys->shown;

    if (motion != MOTION_ACROSS)
        key_lines_go_to(ui, keys,
                        keys->cursor + (motion == MOTION_PAGE ? steps * ui->page : steps));
    else if (shown->row_count)
        ui->selection.key_row =
            shown->rows[clamp((int)shown->cursor_row + steps, 0, (int)shown->row_count - 1)].index;
}

const struct view tasks_view = {
    .name = "Tasks",
    .key_sets = KEYS_TASKS,
    .request = request_lines,
    .draw = draw,
    .move = move,
    .dump = dump_tasks,
};
