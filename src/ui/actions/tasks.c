#include "tasks.h"

#include <stdio.h>

#include "ui/model/breakdown/shown_keys.h"
#include "ui/views/tasks.h"
#include "ui/views/views.h"
#include "ui/widgets/describe.h"

static bool say_if_missing(struct ui *ui, enum by by)
{
    const char *const cause = ui_why_no_keys(ui, by);

    if (cause)
        ui_say(ui, ROLE_WARNING, "No %s: %s", by_plural(by), cause);
    return cause;
}

void act_tasks(struct ui *ui, UNUSED int argument)
{
    if (view_is_offered(ui, &tasks_view))
        view_choose(ui, &tasks_view);
    else
        say_if_missing(ui, ui_key_kind(ui));
}

/* The timeline shows shares of time, which only tasks have. So it passes over the rest. */
void act_key_kind(struct ui *ui, int direction)
{
    const bool in_timeline = ui->timeline_of_keys && ui->selection.view->key_sets & KEYS_MAP;
    const enum by last = ui_is_in_region(ui) ? BY_COMMAND
                         : in_timeline       ? BY_CGROUP
                         : ui_newest_keys_ns(ui, BY_REGION) || ui_key_kind(ui) == BY_REGION
                             ? BY_REGION
                             : BY_FUNCTION;
    const int count = (int)last + 1 - BY_THREAD;
    const enum by by =
        (enum by)(BY_THREAD + ((int)ui_key_kind(ui) - BY_THREAD + count + direction) % count);

    ui->selection.key_by = by;
    ui->selection.key.is_set = false;
    session_open_keys(&ui->session, by);
    if (!ui->selection.lists_keys && !say_if_missing(ui, by) && !in_timeline &&
        rect_is_empty(ui->layout.keys))
        ui_say(ui, ROLE_TEXT, "Enter now lists the %s of a CPU", by_plural(by));
}

void act_whose_keys(struct ui *ui, UNUSED int argument)
{
    const struct schema *const schema = ui->playhead.current.schema;

    if (ui_has_workload(ui)) {
        ui->selection.listing.of_workload = !ui->selection.listing.of_workload;
        ui->selection.key.is_set = false;
    } else if (schema->scope == SCOPE_SYSTEM) {
        ui_say(ui, ROLE_WARNING,
               "There is no workload. Select CPUs with x to list only their tasks");
    } else {
        ui_say(ui, ROLE_WARNING, "Only %s is measured", schema->target);
    }
}

static bool set_search(struct ui *ui, const char *text, UNUSED struct error *error)
{
    snprintf(ui->selection.listing.search, sizeof(ui->selection.listing.search), "%s", text);
    ui->selection.key.is_set = false;
    return true;
}

void act_find_keys(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "Filter",
                ui_key_kind(ui) == BY_FUNCTION
                    ? "Part of the name of a function or its file."
                    : "Part of a name, or the ID of a process or thread.",
                "", set_search);
}

void act_order_keys(struct ui *ui, UNUSED int argument)
{
    ui->selection.listing.order = (ui->selection.listing.order + 1) % KEY_ORDER_COUNT;
}

void act_timeline_of_keys(struct ui *ui, UNUSED int argument)
{
    if (say_if_missing(ui, BY_PROCESS))
        return;
    if (!ui_shows_tasks(ui))
        ui->selection.key_by = BY_PROCESS;
    ui->timeline_of_keys = !ui->timeline_of_keys;
    ui->timeline = true;
}
