#include "path.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "ui/model/breakdown/key_lines.h"
#include "ui/model/breakdown/shown_keys.h"
#include "ui/model/update.h"
#include "ui/views/tasks.h"
#include "ui/views/views.h"
#include "ui/widgets/describe.h"

/* Remembers where the user is. Of a long name the path keeps the end. */
static bool push(struct ui *ui, const char *name)
{
    if (ui->path_length == PATH_LIMIT) {
        ui_say(ui, ROLE_WARNING, "The path is too long. Esc goes back");
        return false;
    }

    struct path_step *const step = &ui->path[ui->path_length++];
    const size_t length = strlen(name);

    *step = (struct path_step){ui->selection,  ui->first_line,  ui->first_field,
                               ui->keys.first, ui->keys.cursor, ""};
    snprintf(step->name, sizeof(step->name), "%s",
             name + length - MIN(length, sizeof(step->name) - 1));
    ui->selection.listing.of_workload = ui->selection.key.is_set = false;
    ui->selection.listing.search[0] = '\0';
    return true;
}

static void enter_cpus(struct ui *ui, const struct cpuset *cpus)
{
    ui->selection.within_cpus = *cpus;
    ui->selection.cpus = (struct cpuset){0};
    ui->first_line = 0;
    ui_rebuild(ui);
}

static void descend_from_cpus(struct ui *ui)
{
    const struct origin *const origin = ui->shown.table->schema->origin;
    const enum by finest = origin ? origin->finest : BY_CPU, key_by = ui_key_kind(ui);
    const size_t column = ui->shown.cursor_column;
    const struct cpuset own = cpuset_from_list(&ui->shown.table->columns[column].cpus);
    const bool of_selection = ui_column_is_selected(ui, column);
    const struct cpuset cpus = of_selection ? ui->selection.cpus : own;
    const char *const name = of_selection ? cpus_title(ui, &cpus) : slot_title(ui, column);
    const char *const cause = ui_why_no_keys(ui, key_by);

    if (ui->selection.by != finest) {
        if (!push(ui, ui->selection.by == BY_ALL ? "CPUs" : name))
            return;
        ui->selection.by = finest;
        enter_cpus(ui, &cpus);
    } else if (cause) {
        ui_say(ui, ROLE_WARNING, "No %s: %s. i shows the details", by_plural(key_by), cause);
    } else if (push(ui, name)) {
        ui->selection.key_by = key_by;
        view_choose(ui, &tasks_view);
        enter_cpus(ui, &cpus);
    }
}

static void descend_from_key(struct ui *ui)
{
    const struct key_line *const line = keys_cursor_line(keys_for_view(ui));

    if (!line)
        return;
    if (line->key->kind == KEY_OTHER) {
        ui_say(ui, ROLE_TEXT, "Under other stand %s", other_text(ui));
    } else if (line->key->kind == KEY_THREAD || line->key->kind > KEY_CGROUP) {
        ui_say(ui, ROLE_TEXT, "There is nothing further down. i shows the details");
    } else if (ui->selection.within_key.is_set && line->key->kind != KEY_PROCESS) {
        /* A table is within one key only, and this one may have tasks outside the path. */
        ui_say(ui, ROLE_TEXT, "Here only a process can be entered. F leads to the processes");
    } else {
        /* The order may have changed by the time that the user comes back to this key. */
        key_lines_go_to(ui, &ui->keys, ui->keys.cursor);
        if (!push(ui, line->name))
            return;
        held_key_set(&ui->selection.within_key, line->key);
        ui->selection.key_by = BY_THREAD;
    }
}

void act_descend(struct ui *ui, UNUSED int argument)
{
    (ui->selection.lists_keys ? descend_from_key : descend_from_cpus)(ui);
}

/* The group and the window of time are no part of the path, so they stay as they are. */
void act_back_to(struct ui *ui, int length)
{
    if (length >= ui->path_length)
        return;

    const struct path_step *const step = &ui->path[length];
    struct selection *const selection = &ui->selection;
    const struct selection present = *selection;

    *selection = step->selection;
    if (selection->group != present.group || selection->kind != present.kind) {
        selection->group = present.group;
        selection->kind = present.kind;
        selection->sort = SORT_NONE;
        selection->row = selection->key_row = 0;
    }
    selection->cumulative = present.cumulative;
    selection->marked = present.marked;
    selection->range_ended = present.range_ended;
    selection->mark_ns = present.mark_ns;
    ui->first_line = step->first_line;
    ui->first_field = step->first_field;
    ui->keys.first = step->first_key;
    ui->keys.cursor = step->key_line;
    ui->path_length = length;
    ui_rebuild(ui);
}
