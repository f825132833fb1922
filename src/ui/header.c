/* The lines at the top and the key bar. What matters most is drawn first, while there is room. */
#include <string.h>
#include <time.h>

#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/store/store.h"
#include "ui/actions/actions.h"

enum {
    NAMED_TABS_WIDTH = 46,
};

static bool add_right(struct pen *pen, enum role role, const char *text)
{
    const char *const separator = pen->canvas->glyphs->separator;

    if (canvas_text_width(pen->canvas, text) + canvas_text_width(pen->canvas, separator) >
        pen_room(pen))
        return false;
    pen_right(pen, ROLE_FAINT, separator);
    return pen_right(pen, role, text);
}

static void draw_live_time(struct ui *ui, struct pen *pen)
{
    struct canvas *const canvas = &ui->canvas;
    const uint64_t time_ns = ui->scene.current.time_ns;
    const char *const time =
        ui->scene.paused ? ui_time_text(ui, time_ns) : format_time(canvas, time_ns);

    if (!ui->scene.paused)
        pen_right(pen, ROLE_GOOD, canvas_printf(canvas, "%s %s", canvas->glyphs->live, time));
    else if (!pen_right(pen, ROLE_WARNING,
                        canvas_printf(canvas, "%s paused at %s", canvas->glyphs->paused, time)))
        pen_right(pen, ROLE_WARNING, "paused");
}

static void draw_file_time(struct ui *ui, struct pen *pen)
{
    const struct scene *const scene = &ui->scene;
    const double speed = ui->session.playback->speed;
    struct canvas *const canvas = &ui->canvas;

    pen_right(pen, scene->paused ? ROLE_WARNING : ROLE_GOOD,
              canvas_printf(canvas, "%s %s of %s",
                            scene->paused ? canvas->glyphs->paused : canvas->glyphs->cursor,
                            ui_time_text(ui, scene->current.time_ns),
                            ui_time_text(ui, scene->history->span(scene->history).newest_ns)));
    if (speed != 1)
        add_right(pen, ROLE_KEY,
                  speed > 1 ? canvas_printf(canvas, "%.0fx", speed)
                            : canvas_printf(canvas, "1/%.0fx", 1 / speed));
}

/* In place of the CPU's name: which file and run this is, and the time of day that is shown. */
static const char *describe_file(struct ui *ui)
{
    const struct playback *const playback = ui->session.playback;
    const double start_s = playback->schema->start_unix_s;
    const time_t now = (time_t)(start_s + seconds_from_ns(ui->scene.current.time_ns));
    struct canvas *const canvas = &ui->canvas;
    const char *const separator = canvas->glyphs->separator;
    const char *text = basename(playback->store->name);
    struct tm parts;
    char date[64];

    if (playback->store->run_count > 1)
        text = canvas_printf(canvas, "%s%srun %td of %zu", text, separator,
                             playback->run - playback->store->runs + 1, playback->store->run_count);
    if (*playback->run->label)
        text = text_join(&canvas->arena, text, separator, playback->run->label);
    if (start_s > 0 && localtime_r(&now, &parts) && strftime(date, sizeof(date), "%F %T", &parts))
        text = text_join(&canvas->arena, text, separator, date);
    return text;
}

void title_draw(struct ui *ui)
{
    const struct rect line = ui->layout.header;
    const struct scene *const scene = &ui->scene;
    const struct schema *const schema = scene->current.schema;
    struct canvas *const canvas = &ui->canvas;
    const size_t online = cpuset_count(&schema->machine->online), measured = schema->measured.count;
    struct pen pen = pen_at(canvas, rect_inset(line, line.width > NAMED_TABS_WIDTH, 0), 0);

    canvas_shade(canvas, line, ROLE_STRIP);
    if (schema_has_time(schema)) {
        (ui->session.playback ? draw_file_time : draw_live_time)(ui, &pen);
        add_right(&pen, ROLE_TEXT,
                  canvas_printf(canvas, "every %s",
                                duration_format(&canvas->arena, ui->session.interval_ns)));
    }
    add_right(&pen, ROLE_TITLE, scene->group->name);
    pen.end -= pen_room(&pen) > 0;
    if (!pen_whole(&pen, ROLE_KEY, "percore "))
        return;
    pen_text(&pen, ROLE_TEXT,
             canvas_printf(canvas, " %s",
                           ui->session.playback ? describe_file(ui) : schema->machine->name));
    if (!schema_has_cpus(schema))
        return;
    pen_whole(&pen, ROLE_FAINT,
              measured < online ? canvas_printf(canvas, "%s%zu of %zu CPUs",
                                                canvas->glyphs->separator, measured, online)
                                : canvas_printf(canvas, "%s%zu CPU%s", canvas->glyphs->separator,
                                                online, online == 1 ? "" : "s"));
}

static void click_tab(struct ui *ui, int view, UNUSED int unused)
{
    act_view(ui, view);
}

static void draw_tabs(struct ui *ui, struct pen *pen)
{
    const bool all_named = pen_room(pen) >= NAMED_TABS_WIDTH + 14;

    for (int i = 0; i < VIEW_COUNT && ui_offers_view(ui, (enum view_id)i); i++) {
        const bool active = i == (int)ui->view;
        const int x = pen->x;

        pen_whole(pen, active ? ROLE_FOCUS : ROLE_KEY, canvas_printf(pen->canvas, " %d ", i + 1));
        if (active || all_named)
            pen_whole(pen, active ? ROLE_FOCUS : ROLE_TEXT,
                      canvas_printf(pen->canvas, "%s ", views[i]->name));
        ui_on_click(ui, (struct rect){x, pen->y, pen->x - x, 1}, click_tab, i, 0);
    }
}

/* The scope and the mode, then as much as fits about the workload. */
static void draw_subject(struct ui *ui, struct pen *pen)
{
    static const char *const modes[MODE_COUNT] = {"user+kernel", "user mode", "kernel mode",
                                                  "unknown mode"};
    const struct schema *const schema = ui->session.schema;
    struct canvas *const canvas = &ui->canvas;
    const char *const pinned = cpuset_format(&canvas->arena, &schema->pinned);
    const char *const counted =
        canvas_printf(canvas, "%s, %s ", schema->target, modes[schema->mode]);
    const char *command = NULL;

    pen_skip(pen, 1);
    if (!pen_right(pen, ROLE_TEXT, counted))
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

void tabs_draw(struct ui *ui)
{
    struct pen pen = pen_at(&ui->canvas, ui->layout.tabs, 0);

    if (rect_is_empty(ui->layout.tabs))
        return;
    draw_tabs(ui, &pen);
    draw_subject(ui, &pen);
}

static void click_action(struct ui *ui, int index, UNUSED int unused)
{
    actions[index].run(ui, actions[index].argument);
}

/* Returns false once the bar is full. */
static bool add_to_bar(struct ui *ui, struct pen *pen, size_t index)
{
    const struct action *const action = &actions[index];
    const char *const key =
        canvas_printf(&ui->canvas, " %s ", key_name(&ui->canvas.arena, action->keys[0]));
    const int x = pen->x;

    if ((int)(strlen(key) + strlen(action->label)) > pen_room(pen))
        return false;
    pen_whole(pen, ROLE_KEY, key);
    pen_whole(pen, ROLE_TEXT, action->label);
    ui_on_click(ui, (struct rect){x, pen->y, pen->x - x, 1}, click_action, (int)index, 0);
    pen_skip(pen, 1);
    return true;
}

void key_bar_draw(struct ui *ui)
{
    struct pen pen = pen_at(&ui->canvas, ui->layout.key_bar, 0);

    canvas_shade(&ui->canvas, ui->layout.key_bar, ROLE_STRIP);
    if (rect_is_empty(ui->layout.notices) && *ui->message) {
        pen_text(&pen, ui->message_role, ui->message);
        return;
    }
    for (enum rank rank = RANK_FIRST; rank < RANK_COUNT; rank++)
        for (size_t i = 0; i < action_count; i++)
            if (actions[i].rank == rank && action_applies(ui, &actions[i]) &&
                !add_to_bar(ui, &pen, i))
                return;
}
