/* Actions that change only how things are shown. */
#include <string.h>
#include <strings.h>

#include "actions.h"
#include "percore/base/number.h"
#include "percore/ui/ui.h"
#include "ui/widgets/widgets.h"

void act_view(struct ui *ui, int view)
{
    if (!ui_offers_view(ui, (enum view_id)view)) {
        ui_say(ui, ROLE_WARNING, "A file holds no tasks and no output");
        return;
    }
    if (ui->view == VIEW_TASKS && view != VIEW_TASKS)
        tasks_free(&ui->tasks);
    ui->view = (enum view_id)view;
}

void act_next_view(struct ui *ui, int direction)
{
    int view = (int)ui->view;

    do
        view = (view + VIEW_COUNT + direction) % VIEW_COUNT;
    while (!ui_offers_view(ui, (enum view_id)view));
    act_view(ui, view);
}

void act_across(struct ui *ui, int steps)
{
    views[ui->view]->move(ui, MOTION_ACROSS, steps);
}

void act_down(struct ui *ui, int steps)
{
    views[ui->view]->move(ui, MOTION_DOWN, steps);
}

void act_page(struct ui *ui, int steps)
{
    views[ui->view]->move(ui, MOTION_PAGE, steps);
}

void act_field(struct ui *ui, int steps)
{
    move_field(ui, steps);
}

static bool find(struct ui *ui, const char *text, struct error *error)
{
    struct scene *const scene = &ui->scene;
    uint64_t cpu;

    if (number_parse(text, &cpu))
        return (cpu < CPU_LIMIT && scene_go_to_cpu(scene, (uint32_t)cpu)) ||
               error_set(error, STATUS_BAD_INPUT, "CPU %s is not measured", text);
    for (size_t step = 1; step <= scene->field_count; step++) {
        const size_t index = (scene->field + step) % scene->field_count;

        if (strcasestr(row_title(ui, &scene->fields[index]), text)) {
            scene_choose_field(scene, index);
            return true;
        }
    }
    return error_set(error, STATUS_BAD_INPUT, "nothing on screen is named '%s'", text);
}

void act_find(struct ui *ui, UNUSED int argument)
{
    dialog_open(ui, DIALOG_PROMPT, "Go to", "A CPU's number, or part of a metric's name.", find);
}

void act_sort(struct ui *ui, UNUSED int argument)
{
    struct scene *const scene = &ui->scene;
    const struct shown_row *const field = scene_field(scene);

    if (!field)
        return;
    scene->sort =
        field->row == scene->sort_row ? (scene->sort + 1) % SORT_ORDER_COUNT : SORT_DESCENDING;
    scene->sort_row = field->row;
    scene_sort(scene);
    if (scene->sort != SORT_NONE)
        scene->column = scene->order[0];
}

void act_by(struct ui *ui, int direction)
{
    struct scene *const scene = &ui->scene;
    const bool hybrid = scene->current.schema->machine->core_type_count > 1;
    const struct origin *const origin = scene->current.schema->origin;

    do
        scene->by = (enum by)(((int)scene->by + BY_COUNT + direction) % BY_COUNT);
    while (origin ? !origin->supports_by[scene->by] && scene->by != origin->finest
                  : scene->by == BY_TYPE && !hybrid);
    scene_rebuild(scene);
}

void act_transpose(struct ui *ui, UNUSED int argument)
{
    ui->transposed = !ui->transposed;
    ui->first_line = ui->first_field = 0;
}

void act_timeline(struct ui *ui, UNUSED int argument)
{
    ui->timeline = !ui->timeline;
}

void act_events(struct ui *ui, UNUSED int argument)
{
    struct scene *const scene = &ui->scene;

    scene->kind = scene->kind == ROW_EVENT ? ROW_METRIC : ROW_EVENT;
    scene->sort = SORT_NONE;
    scene->chosen_row = 0;
    scene_rebuild(scene);
}

void act_detail(struct ui *ui, UNUSED int argument)
{
    ui->detail = rect_is_empty(ui->layout.detail) ? PANE_SHOWN : PANE_HIDDEN;
    if (!ui->layout.framed)
        ui_say(ui, ROLE_WARNING, "The window is too small for the details");
}

void act_stretch(struct ui *ui, UNUSED int argument)
{
    ui->stretched = !ui->stretched;
    ui_say(ui, ROLE_TEXT,
           ui->stretched ? "Scales run from the lowest value to the highest"
                         : "Scales start at zero");
}

void act_keep(struct ui *ui, UNUSED int argument)
{
    const struct shown_row *const field = scene_field(&ui->scene);

    if (field)
        ui->scene.row_states[ui->scene.kind][field->row].graphed ^= true;
}

/* A theme whose file is bad is named and passed over. */
void act_theme(struct ui *ui, UNUSED int argument)
{
    const struct name_list list = theme_names(&ui->canvas.arena);
    struct error error = {0};
    const struct theme *theme = NULL;
    size_t next = 0;
    bool found;

    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.names[i], ui->theme->name) == 0)
            next = i + 1;
    while (!theme) /* the first is built in */
        theme = theme_load(ui->arena, list.names[next < list.count ? next++ : 0], &found, &error);
    ui->theme = theme;
    ui_say(ui, *error.text ? ROLE_ERROR : ROLE_TEXT, "Theme: %s%s%s", ui->theme->name,
           *error.text ? "; passed over " : "", error.text);
}

void act_help(struct ui *ui, UNUSED int argument)
{
    struct dialog *const dialog = dialog_open(ui, DIALOG_PAGER, "Help", "", NULL);
    const char *const signs[][2] = {
        {"~12.3", "An estimate: the event shared its counter, and was scaled up"},
        {ui->canvas.glyphs->shared,
         "The value belongs to a core or package, and stands with its first CPU"},
        {"off  n/a  denied", "The CPU is offline, cannot count this, or may not"},
        {"n/c  -", "Not counted in this window; undefined, such as 0/0"},
        {"Total", "The formula over the counts of all CPUs; Min, Max and Avg compare the lines"},
    };

    for (const struct action *action = actions; action < actions + action_count; action++) {
        if (action->section)
            dialog_add(dialog, action->section, NULL);
        if (action->help && action_exists(ui, action))
            dialog_add(dialog, action_keys(&ui->canvas.arena, action), action->help);
    }
    dialog_add(dialog, "Signs", NULL);
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        dialog_add(dialog, signs[i][0], signs[i][1]);
}

void act_redraw(struct ui *ui, UNUSED int argument)
{
    ui->repaint = true;
}

static bool end_command(struct ui *ui, UNUSED const char *text, UNUSED struct error *error)
{
    session_signal_command(&ui->session, SIGTERM);
    ui->done = true;
    return true;
}

void act_quit(struct ui *ui, UNUSED int argument)
{
    ui->done = !session_command_runs(&ui->session);
    if (!ui->done)
        dialog_open(ui, DIALOG_QUESTION, "Quit",
                    canvas_printf(&ui->canvas, "End %s and quit?",
                                  basename(ui->session.schema->command[0])),
                    end_command);
}
