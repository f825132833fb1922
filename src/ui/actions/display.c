#include "display.h"

#include <string.h>

#include "percore/base/text.h"
#include "percore/group/tree.h"
#include "percore/term/terminal.h"
#include "ui/model/update.h"
#include "ui/views/tasks.h"
#include "ui/views/tree.h"
#include "ui/views/views.h"
#include "ui/widgets/describe.h"

void act_view(struct ui *ui, int index)
{
    if (!view_is_offered(ui, views[index])) {
        ui_say(ui, ROLE_WARNING,
               views[index] == &tasks_view  ? "This file holds no tasks"
               : views[index] == &tree_view ? "This file holds no top-down tree"
                                            : "A file holds no output");
    } else {
        view_choose(ui, views[index]);
    }
}

/* The tree changes what is counted, so it is passed over unless its group is shown. */
void act_next_view(struct ui *ui, int direction)
{
    int index = 0;

    while (views[index] != ui->selection.view)
        index++;
    do
        index = (index + view_count + direction) % view_count;
    while (!view_is_offered(ui, views[index]) ||
           (views[index] == &tree_view && !tree_depth(ui->selection.group)));
    act_view(ui, index);
}

void act_across(struct ui *ui, int steps)
{
    ui->selection.view->move(ui, MOTION_ACROSS, steps);
}

void act_down(struct ui *ui, int steps)
{
    ui->selection.view->move(ui, MOTION_DOWN, steps);
}

void act_page(struct ui *ui, int steps)
{
    ui->selection.view->move(ui, MOTION_PAGE, steps);
}

void act_metric(struct ui *ui, int steps)
{
    (ui->selection.lists_keys ? act_across : cursor_move_row)(ui, steps);
}

static bool find(struct ui *ui, const char *text, struct error *error)
{
    uint64_t cpu;

    if (number_parse(text, &cpu))
        return (cpu < CPU_LIMIT && shown_go_to_cpu(&ui->shown, &ui->selection, (uint32_t)cpu)) ||
               error_set(error, STATUS_BAD_INPUT, "CPU %s is not measured", text);
    for (size_t step = 1; step <= ui->shown.row_count; step++) {
        const size_t index = (ui->shown.cursor_row + step) % ui->shown.row_count;

        if (strcasestr(row_title(ui, &ui->shown.rows[index]), text)) {
            cursor_place(ui, -1, (int)index);
            return true;
        }
    }
    return error_set(error, STATUS_BAD_INPUT, "nothing on screen is named '%s'", text);
}

void act_find(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "Go to", "A CPU's number, or part of a metric's name.",
                "", find);
}

void act_by(struct ui *ui, int direction)
{
    const struct schema *const schema = ui->playhead.current.schema;
    enum by by = ui->selection.by;

    do
        by = (enum by)(((int)by + BY_CPUS_COUNT + direction) % BY_CPUS_COUNT);
    while (schema->origin ? !schema->origin->supports_by[by] && by != schema->origin->finest
                          : by == BY_TYPE && schema->machine->core_type_count <= 1);
    ui->selection.by = by;
    ui_rebuild(ui);
}

void act_transpose(struct ui *ui, UNUSED int argument)
{
    ui->transposed = !ui->transposed;
    ui->first_line = ui->first_field = 0;
}

void act_timeline(struct ui *ui, UNUSED int argument)
{
    ui->timeline = !ui->timeline;
    ui->timeline_of_keys = false;
}

void act_events(struct ui *ui, UNUSED int argument)
{
    ui->selection.kind = ui->selection.kind == ROW_EVENT ? ROW_METRIC : ROW_EVENT;
    ui->selection.sort = SORT_NONE;
    ui->selection.row = ui->selection.key_row = 0;
    ui_rebuild(ui);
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
    if (ui->shown.row_count)
        ui->shown.states[shown_cursor_row(&ui->shown)->index].graphed ^= true;
}

void act_notices(struct ui *ui, UNUSED int argument)
{
    const struct table *const table = ui->shown.measured;
    const struct table *const keys = ui->selection.lists_keys || !rect_is_empty(ui->layout.keys)
                                         ? ui->keys.shown.measured
                                         : NULL;
    const char *notes[KEY_NOTE_LIMIT];
    const size_t note_count = keys ? table_keys_notes(&ui->canvas.arena, keys, notes) : 0;
    const char *const no_tasks = ui_why_no_keys(ui, BY_THREAD);
    struct dialog *const dialog = &ui->dialog;

    dialog_open(dialog, DIALOG_PAGER, "Findings and what is missing", "", "", NULL);
    for (size_t i = 0; i < table->finding_count; i++)
        dialog_add(dialog, table->findings[i].kind, table->findings[i].text);
    if (table->group->missing)
        dialog_add(dialog, ui->selection.group->name, table->group->missing);
    for (size_t i = 0; i < table->row_count[ui->selection.kind]; i++) {
        const struct row *const row = &table->rows[ui->selection.kind][i];
        const char *const absence = absence_names[row->stats[STAT_TOTAL].absence];
        const char *const cause = row_cause(ui, table, i, ui->shown.cursor_column);

        if (ui->shown.states[i].hidden)
            dialog_add(dialog, row->name,
                       cause ? text_join(&ui->canvas.arena, absence, ": ", cause) : absence);
    }
    if (keys && keys->group->missing)
        dialog_add(dialog, "Tasks", keys->group->missing);
    for (size_t i = 0; i < note_count; i++)
        dialog_add(dialog, "Tasks", notes[i]);
    if (no_tasks)
        dialog_add(dialog, "Tasks", no_tasks);
    if (ui->warning)
        dialog_add(dialog, "Settings", ui->warning);
    if (!dialog->entry_count)
        dialog_add(dialog, "", "There are no findings, and the whole group is being measured.");
}

/* Switches to the next theme that loads, and names a bad one that it skips. The loop always ends,
 * because the first theme is built in. */
void act_theme(struct ui *ui, UNUSED int argument)
{
    const struct name_list list = theme_names(&ui->canvas.arena);
    struct error error = {0};
    size_t next = 0;
    bool found;

    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.names[i], ui->theme->name) == 0)
            next = i + 1;
    do
        ui->theme =
            theme_load(ui->arena, list.names[next < list.count ? next++ : 0], &found, &error);
    while (!ui->theme);
    ui_say(ui, *error.text ? ROLE_ERROR : ROLE_TEXT, "Theme: %s%s%s", ui->theme->name,
           *error.text ? "; passed over " : "", error.text);
}

void act_redraw(UNUSED struct ui *ui, UNUSED int argument)
{
    terminal_forget();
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
        dialog_open(&ui->dialog, DIALOG_QUESTION, "Quit",
                    canvas_printf(&ui->canvas, "End %s and quit?",
                                  basename(session_schema(&ui->session)->command[0])),
                    "", end_command);
}
