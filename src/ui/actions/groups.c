#include "groups.h"

#include <string.h>

#include "percore/base/user.h"
#include "percore/bind/availability.h"
#include "percore/catalog/top_down/tree.h"
#include "percore/store/resolve.h"
#include "ui/model/update.h"
#include "ui/views/views.h"

/* Returns a group that is in use already, or NULL. */
static const struct group *known_group(const struct ui *ui, const char *name)
{
    const struct bound_group *const own = schema_find_group(session_own_schema(&ui->session), name);

    if (own)
        return own->group;
    if (ui->edited && strcasecmp(ui->edited->name, name) == 0)
        return ui->edited;
    return strcasecmp(ui->selection.group->name, name) == 0 ? ui->selection.group : NULL;
}

static const struct group *find_group(struct ui *ui, struct arena *arena, const char *name,
                                      struct error *error)
{
    const struct group *const group = catalog_find_group(arena, name, error);

    return group && ui->session.monitor
               ? catalog_fit_group(monitor_catalog(ui->session.monitor), group, 1, error)
               : group;
}

/* The user's own choice of a group ends that of the tree. */
static bool show_chosen(struct ui *ui, const struct group *group, struct error *error)
{
    if (!ui_count_and_show(ui, group, error))
        return false;
    ui->tree.shown = ui->selection.sampled = NULL;
    if (ui->selection.shows_tree)
        view_choose(ui, views[0]);
    return true;
}

static bool show_group(struct ui *ui, const char *name, struct error *error)
{
    const struct group *group = known_group(ui, name);
    struct stat status;

    if (!group && strchr(name, '/') && user_stat(name, &status) && !S_ISREG(status.st_mode))
        return error_set(error, STATUS_BAD_INPUT, "%s is not a file", name); /* A pipe may block. */
    group = group ?: find_group(ui, ui->arena, name, error);
    return group && show_chosen(ui, group, error);
}

static void offer_group(struct dialog *dialog, const char *name, const char *description)
{
    for (size_t i = 0; i < dialog->entry_count; i++)
        if (strcasecmp(dialog->entries[i].name, name) == 0)
            return;
    dialog_add(dialog, name, description ?: "");
}

static void list_groups(struct ui *ui)
{
    const struct schema *const schema = session_own_schema(&ui->session);
    const struct name_list list = catalog_group_names(&ui->canvas.arena);
    struct dialog *const dialog = &ui->dialog;
    struct error error;

    for (size_t i = 0; i < schema->group_count; i++)
        offer_group(dialog, schema->groups[i].group->name, schema->groups[i].group->summary);
    if (ui->edited)
        offer_group(dialog, ui->edited->name, "With the events and metrics that you added");
    for (size_t i = 0; i < list.count; i++) {
        const struct group *group = catalog_find_group(&ui->canvas.arena, list.names[i], &error);

        offer_group(dialog, list.names[i], group ? group->summary : error.text);
    }
}

/* Returns in a few words why a group cannot be shown: the cause, without what leads up to it and
 * without the advice. Picking the group gives the whole error. */
static const char *group_obstacle(struct ui *ui, const char *name)
{
    struct arena *const arena = &ui->canvas.arena;
    struct error error;

    if (known_group(ui, name))
        return NULL;

    const struct group *const group = find_group(ui, arena, name, &error);

    if (!group)
        return "its file is faulty";
    if (session_check_group(&ui->session, group, &error))
        return NULL;

    const char *const lead = strstr(error.text, "measured: ");
    const char *const cause = lead ? lead + strlen("measured: ") : error.text;

    return arena_strndup(arena, cause, strcspn(cause, ";"));
}

void act_group(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "Group",
                "Type to search, or give the path of a group file.", "", show_group);
    ui->dialog.fill = list_groups;
    ui->dialog.check = group_obstacle;
}

/* Copies the shown group under a name such as "OVERVIEW+". Schemas point to the original, so it
 * must not change. The copy's arrays are built with ARENA_PUSH, so that they can grow. */
static struct group *copy_group(struct ui *ui)
{
    const struct group *const original = ui->selection.group;
    struct group *const copy = ARENA_COPY(ui->arena, original, 1);

    if (original != ui->edited)
        copy->name = arena_printf(ui->arena, "%s+", original->name);
    copy->events = NULL;
    copy->metrics = NULL;
    copy->event_count = copy->metric_count = 0;
    for (size_t i = 0; i < original->event_count; i++)
        *ARENA_PUSH(ui->arena, copy->events, copy->event_count) = original->events[i];
    for (size_t i = 0; i < original->metric_count; i++)
        *ARENA_PUSH(ui->arena, copy->metrics, copy->metric_count) = original->metrics[i];
    return copy;
}

static bool check_row(const struct resolver *resolver, const struct bound_group *group, size_t row,
                      struct error *error)
{
    const char *name;
    const struct availability availability = bind_row_availability(resolver, group, row, &name);

    return !availability.absence ||
           error_set(error, STATUS_UNMEASURABLE, "cannot measure %s: %s", name,
                     availability_text(resolver->arena, availability)
                         ?: absence_names[availability.absence]);
}

/* Fails if no core type can measure one of the group's metrics from `first` on. The error names an
 * event that no type can count, or else the metric, whose events lie on different types. */
static bool check_additions(struct arena *arena, const struct schema *schema,
                            const struct bound_group *group, size_t first, struct error *error)
{
    const struct resolver resolver = store_resolver(arena, schema);

    for (size_t i = first; i < group_metric_rows(group->group); i++) {
        const struct bound_metric *const metric = &group->metrics[i];

        if (group->group->metrics[i].optional) /* One tracepoint of a wildcard may refuse. */
            continue;
        for (size_t j = 0; j < metric->event_count; j++)
            if (!check_row(&resolver, group, metric->events[j], error))
                return false;
        if (!check_row(&resolver, group, group->event_count + i, error))
            return false;
    }
    return true;
}

/* Counts and shows a copy of the shown group that has been added to. On failure nothing changes. */
static bool show_additions(struct ui *ui, const struct group *group, struct error *error)
{
    struct bound_group bound;

    if (!session_bind_group(&ui->session, group, &bound, error) ||
        !check_additions(ui->arena, session_schema(&ui->session), &bound,
                         group_metric_rows(ui->selection.group), error) ||
        !show_chosen(ui, group, error))
        return false;
    ui->edited = group;
    ui->selection.kind = ROW_METRIC;
    ui->selection.row = group_metric_rows(group) - 1;
    ui_rebuild(ui);
    return true;
}

static bool add_event(struct ui *ui, const char *text, struct error *error)
{
    struct group *const group = copy_group(ui);

    if (!group_add_events(ui->arena, group, arena_strdup(ui->arena, text), error))
        return false;

    const struct group *const expanded = catalog_expand_wildcards(
        ui->arena, group, ui->session.playback ? session_schema(&ui->session) : NULL, error);

    return expanded && show_additions(ui, expanded, error);
}

static bool add_metric(struct ui *ui, const char *text, struct error *error)
{
    struct group *const group = copy_group(ui);

    return group_add_metric(ui->arena, group, arena_strdup(ui->arena, text), error) &&
           show_additions(ui, group, error);
}

static void list_events(struct ui *ui)
{
    struct event_matches events = {0};

    session_list_events(&ui->session, &ui->canvas.arena, &events, &ui->dialog.error);
    for (size_t i = 0; i < events.count; i++)
        if (!events.items[i].refusal)
            dialog_add(&ui->dialog, events.items[i].name, events.items[i].description ?: "");
}

void act_add_event(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "Add an event",
                "Type to search, or give any event as for -e. Tab completes.", "", add_event);
    ui->dialog.fill = list_events;
}

void act_add_metric(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "New metric",
                "NAME=FORMULA, such as Faults [/s]={page-faults}/time. Its events are opened; "
                "names with a hyphen go in braces.",
                "", add_metric);
}
