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

/* Returns false, and says why, if there are no such keys. */
static bool open_keys(struct ui *ui, enum by by)
{
    if (by == BY_FUNCTION)
        session_open_keys(&ui->session, by);

    const char *const cause = ui_why_no_keys(ui, by);

    if (cause)
        ui_say(ui, ROLE_WARNING, "No %s: %s. i shows the details", by_plural(by), cause);
    return !cause;
}

/* Returns the CPUs of the cursor's column, or the selected ones if that is among them. */
static struct cpuset cursor_cpus(struct ui *ui, const char **name)
{
    const size_t column = ui->shown.cursor_column;
    const bool of_selection = ui_column_is_selected(ui, column);

    *name = of_selection ? cpus_title(ui, &ui->selection.cpus) : slot_title(ui, column);
    return of_selection ? ui->selection.cpus
                        : cpuset_from_list(&ui->shown.table->columns[column].cpus);
}

static void list_keys_of_cpus(struct ui *ui, enum by by)
{
    const char *name;
    const struct cpuset cpus = cursor_cpus(ui, &name);

    if (!open_keys(ui, by) || !push(ui, name))
        return;
    ui->selection.key_by = by;
    view_choose(ui, &tasks_view);
    enter_cpus(ui, &cpus);
}

bool path_enter_node(struct ui *ui, const char *title, const struct group *sampled)
{
    struct selection *const selection = &ui->selection;
    const char *name;
    const struct cpuset cpus = cursor_cpus(ui, &name);

    if (!open_keys(ui, BY_FUNCTION) || !push(ui, title))
        return false;
    selection->sampled = sampled;
    selection->key_by = BY_FUNCTION;
    selection->listing.order = KEYS_BY_VALUE;
    selection->listing.ascending = false;
    snprintf(selection->listing.sort, sizeof(selection->listing.sort), "%s",
             sampled->metrics[0].name);
    view_choose(ui, &tasks_view);
    selection->within_key = selection->tree_key;
    if (!selection->tree_key.is_set)
        enter_cpus(ui, &cpus);
    return true;
}

static void descend_from_cpus(struct ui *ui)
{
    const struct origin *const origin = ui->shown.table->schema->origin;
    const enum by finest = origin ? origin->finest : BY_CPU;
    const bool has_only_functions =
        ui_why_no_keys(ui, ui_key_kind(ui)) && ui_newest_keys_ns(ui, BY_FUNCTION);

    if (ui->selection.by == finest) {
        list_keys_of_cpus(ui, has_only_functions ? BY_FUNCTION : ui_key_kind(ui));
        return;
    }

    const char *name;
    const struct cpuset cpus = cursor_cpus(ui, &name);

    if (push(ui, ui->selection.by == BY_ALL ? "CPUs" : name)) {
        ui->selection.by = finest;
        enter_cpus(ui, &cpus);
    }
}

static void descend_from_key(struct ui *ui)
{
    const struct key_line *const line = keys_cursor_line(keys_for_view(ui));

    if (!line)
        return;
    if (line->key->kind == KEY_OTHER) {
        ui_say(ui, ROLE_TEXT, "Under other stand %s", other_text(ui, &ui->keys));
    } else if (ui_is_in_region(ui) ||
               (line->key->kind > KEY_CGROUP && line->key->kind != KEY_REGION)) {
        ui_say(ui, ROLE_TEXT, "There is nothing further down. i shows the details");
    } else if (ui->selection.within_key.is_set && line->key->kind > KEY_PROCESS &&
               line->key->kind != KEY_REGION) {
        /* A table is within one key only, and this one may have tasks outside the path. */
        ui_say(ui, ROLE_TEXT, "Here only a process can be entered. F leads to the processes");
    } else if (line->key->kind != KEY_THREAD || open_keys(ui, BY_FUNCTION)) {
        /* The order may have changed by the time that the user comes back to this key. */
        key_lines_go_to(ui, &ui->keys, ui->keys.cursor);
        if (!push(ui, line->name))
            return;
        held_key_set(&ui->selection.within_key, line->key);
        ui->selection.key_by = line->key->kind == KEY_THREAD ? BY_FUNCTION : BY_THREAD;
    }
}

void act_descend(struct ui *ui, UNUSED int argument)
{
    (ui->selection.lists_keys ? descend_from_key : descend_from_cpus)(ui);
}

void act_functions(struct ui *ui, UNUSED int argument)
{
    const bool of_workload = ui->selection.listing.of_workload;

    if (!ui->selection.lists_keys) {
        list_keys_of_cpus(ui, BY_FUNCTION);
    } else if (ui_key_kind(ui) != BY_FUNCTION && open_keys(ui, BY_FUNCTION) &&
               push(ui, "functions")) {
        ui->selection.key_by = BY_FUNCTION;
        ui->selection.listing.of_workload = of_workload;
    }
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
