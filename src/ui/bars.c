#include "bars.h"

#include <string.h>
#include <time.h>

#include "percore/base/text.h"
#include "ui/actions/actions.h"
#include "ui/actions/display.h"
#include "ui/actions/path.h"
#include "ui/views/views.h"
#include "ui/widgets/describe.h"
#include "ui/widgets/format.h"
#include "ui/widgets/labels.h"

enum {
    PADDED_TITLE_WIDTH = 47,
    NAMED_TABS_WIDTH = 60, /* a narrower screen names only the active tab */
};

/* Adds a text and a separator at the right end, if both fit. */
static bool add_right(struct pen *pen, enum role role, const char *text)
{
    const char *const separator = pen->canvas->glyphs->separator;

    if (canvas_text_width(pen->canvas, text) + canvas_text_width(pen->canvas, separator) >
        pen_room(pen))
        return false;
    pen_right(pen, ROLE_FAINT, separator);
    return pen_right(pen, role, text);
}

static void draw_time(struct ui *ui, struct pen *pen)
{
    struct canvas *const canvas = &ui->canvas;
    const struct playback *const playback = ui->session.playback;
    const bool paused = ui->playhead.paused;
    const uint64_t time_ns = ui->playhead.current.time_ns;
    const char *const time =
        playback || paused ? sample_time_text(ui, time_ns) : format_time(canvas, time_ns);

    if (playback)
        pen_right(pen, paused ? ROLE_WARNING : ROLE_GOOD,
                  canvas_printf(canvas, "%s %s of %s",
                                paused ? canvas->glyphs->paused : canvas->glyphs->cursor, time,
                                sample_time_text(ui, playhead_newest_ns(&ui->playhead))));
    else if (!paused)
        pen_right(pen, ROLE_GOOD, canvas_printf(canvas, "%s %s", canvas->glyphs->live, time));
    else if (!pen_right(pen, ROLE_WARNING,
                        canvas_printf(canvas, "%s paused at %s", canvas->glyphs->paused, time)))
        pen_right(pen, ROLE_WARNING, "paused");
    if (playback && playback->speed != 1)
        add_right(pen, ROLE_KEY,
                  playback->speed > 1 ? canvas_printf(canvas, "%.0fx", playback->speed)
                                      : canvas_printf(canvas, "1/%.0fx", 1 / playback->speed));
    if (!playback || playback->has_interval)
        add_right(
            pen, ROLE_TEXT,
            canvas_printf(canvas, "every %s",
                          duration_format(&canvas->arena, session_interval_ns(&ui->session))));
}

/* Says which file and run are shown, and the time of day at the playhead. */
static const char *describe_file(struct ui *ui)
{
    const struct playback *const playback = ui->session.playback;
    const double start_s = ui->playhead.current.schema->start_unix_s;
    const time_t now = (time_t)(start_s + seconds_from_ns(ui->playhead.current.time_ns));
    const char *const separator = ui->canvas.glyphs->separator;
    const char *text = basename(playback->store->name);
    struct tm parts;
    char date[64];

    if (playback->store->run_count > 1)
        text = canvas_printf(&ui->canvas, "%s%srun %td of %zu", text, separator,
                             playback->run - playback->store->runs + 1, playback->store->run_count);
    if (*playback->run->label)
        text = text_join(&ui->canvas.arena, text, separator, playback->run->label);
    if (start_s > 0 && localtime_r(&now, &parts) && strftime(date, sizeof(date), "%F %T", &parts))
        text = text_join(&ui->canvas.arena, text, separator, date);
    return text;
}

static void draw_title(struct ui *ui, struct rect line)
{
    const struct schema *const schema = ui->playhead.current.schema;
    struct canvas *const canvas = &ui->canvas;
    const size_t online = cpuset_count(&schema->machine->online), measured = schema->measured.count;
    const char *const cpus =
        measured < online ? canvas_printf(canvas, "%zu of %zu CPUs", measured, online)
                          : canvas_printf(canvas, "%zu CPU%s", online, online == 1 ? "" : "s");
    struct pen pen = pen_at(canvas, rect_inset(line, line.width >= PADDED_TITLE_WIDTH, 0), 0);

    canvas_shade(canvas, line, ROLE_STRIP);
    if (schema_has_time(schema))
        draw_time(ui, &pen);
    add_right(&pen, ROLE_TITLE, ui->selection.group->name);
    pen.end -= pen_room(&pen) > 0;
    if (!pen_whole(&pen, ROLE_KEY, "percore "))
        return;
    pen_text(&pen, ROLE_TEXT,
             canvas_printf(canvas, " %s",
                           ui->session.playback ? describe_file(ui) : schema->machine->name));
    if (schema_has_cpus(schema))
        pen_whole(&pen, ROLE_FAINT, canvas_printf(canvas, "%s%s", canvas->glyphs->separator, cpus));
}

static void draw_tabs(struct ui *ui, struct pen *pen)
{
    for (int i = 0; i < view_count; i++) {
        const bool active = views[i] == ui->selection.view;
        const int x = pen->x;

        if (!view_is_offered(ui, views[i]))
            continue;
        pen_whole(pen, active ? ROLE_FOCUS : ROLE_KEY, canvas_printf(pen->canvas, " %d ", i + 1));
        if (active || ui->canvas.width >= NAMED_TABS_WIDTH)
            pen_whole(pen, active ? ROLE_FOCUS : ROLE_TEXT,
                      canvas_printf(pen->canvas, "%s ", views[i]->name));
        ui_on_click(ui, (struct rect){x, pen->y, pen->x - x, 1}, act_view, i);
    }
    pen_skip(pen, 1);
}

/* Says whose events are counted and in which mode, then as much as fits about the workload. */
static void draw_target(struct ui *ui, struct pen *pen)
{
    static const char *const modes[MODE_COUNT] = {"user+kernel", "user mode", "kernel mode",
                                                  "unknown mode"};
    const struct schema *const schema = session_schema(&ui->session);
    struct canvas *const canvas = &ui->canvas;
    const char *const pinned = cpuset_format(&canvas->arena, &schema->pinned);
    const char *command = NULL;

    if (!pen_right(pen, ROLE_TEXT,
                   canvas_printf(canvas, "%s, %s ", schema->target, modes[schema->mode])))
        pen_right(
            pen, ROLE_TEXT,
            canvas_printf(canvas, "%s, %s ", scope_names[schema->scope], mode_names[schema->mode]));
    if (*pinned && !add_right(pen, ROLE_KEY, canvas_printf(canvas, "pinned to %s", pinned)))
        add_right(pen, ROLE_KEY, canvas_printf(canvas, "on %s", pinned));
    for (char *const *word = schema->command;
         word && *word && (!command || strlen(command) < (size_t)canvas->width); word++)
        command = text_join(&canvas->arena, command, " ", *word);
    if (command && !add_right(pen, ROLE_FAINT, command))
        add_right(pen, ROLE_FAINT, basename(schema->command[0]));
}

/* Adds an action to the key bar. Returns false if the bar is full. */
static bool add_to_key_bar(struct ui *ui, struct pen *pen, const struct action *action)
{
    const char *const key =
        canvas_printf(&ui->canvas, " %s ", key_name(&ui->canvas.arena, action->keys[0]));
    const int width = (int)(strlen(key) + strlen(action->label));

    if (width > pen_room(pen))
        return false;
    ui_on_click(ui, (struct rect){pen->x, pen->y, width, 1}, action->run, action->argument);
    pen_whole(pen, ROLE_KEY, key);
    pen_whole(pen, ROLE_TEXT, action->label);
    pen_skip(pen, 1);
    return true;
}

/* On a screen that is too small for notices, a message takes the place of the keys. */
static void draw_key_bar(struct ui *ui, struct rect line)
{
    struct pen pen = pen_at(&ui->canvas, line, 0);

    canvas_shade(&ui->canvas, line, ROLE_STRIP);
    if (rect_is_empty(ui->layout.notices) && *ui->message) {
        pen_text(&pen, ui->message_role, ui->message);
        return;
    }
    for (enum bar_rank rank = BAR_FIRST; rank < BAR_RANK_COUNT; rank++)
        for (const struct action *action = actions; action < actions + action_count; action++)
            if (action->rank == rank && action_applies(ui, action) &&
                !(action->bar_only & ~ui->selection.view->key_sets) &&
                !add_to_key_bar(ui, &pen, action))
                return;
}

/* Draws the way down from all CPUs. If it is too long, its start is left out. */
static void draw_path(struct ui *ui, struct rect line)
{
    struct pen pen = pen_at(&ui->canvas, rect_inset(line, 1, 0), 0);
    int first = ui->path_length;

    for (int room = pen_room(&pen) - (int)strlen("all"); first > 0; first--) {
        room -= (int)strlen(" > ") + canvas_text_width(&ui->canvas, ui->path[first - 1].name);
        if (room < 0 && first < ui->path_length)
            break;
    }
    pen_whole(&pen, ROLE_HEADING, first ? "..." : "all");
    ui_on_click(ui, (struct rect){line.x, line.y, pen.x - line.x, line.height}, act_back_to, 0);
    for (int i = first; i < ui->path_length; i++) {
        const int x = pen.x;

        pen_whole(&pen, ROLE_FAINT, " > ");
        draw_key_name(&pen, i + 1 == ui->path_length ? ROLE_TITLE : ROLE_HEADING, ui->path[i].name);
        ui_on_click(ui, (struct rect){x, line.y, pen.x - x, line.height}, act_back_to, i + 1);
    }
    pen_right(&pen, ROLE_FAINT, "  Esc goes back");
}

void bars_draw(struct ui *ui)
{
    struct pen tabs = pen_at(&ui->canvas, ui->layout.tabs, 0);

    draw_title(ui, ui->layout.header);
    draw_tabs(ui, &tabs);
    draw_target(ui, &tabs);
    if (!rect_is_empty(ui->layout.path))
        draw_path(ui, ui->layout.path);
    draw_key_bar(ui, ui->layout.key_bar);
}
