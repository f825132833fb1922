/* Actions that change what is counted. */
#include <string.h>
#include <strings.h>

#include "actions.h"
#include "percore/base/user.h"
#include "percore/store/store.h"

#define EDITED_SUFFIX "+"

/* A group of the command line, which is counted all along; else NULL. */
static const struct group *find_standing(const struct ui *ui, const char *name)
{
    const struct schema *const schema = ui->session.first_schema;

    for (size_t i = 0; i < schema->group_count; i++)
        if (strcasecmp(schema->groups[i].group->name, name) == 0)
            return schema->groups[i].group;
    return NULL;
}

static bool show_group(struct ui *ui, const char *name, struct error *error)
{
    const struct group *const standing = find_standing(ui, name);
    const struct group *group = standing;
    struct stat status;

    if (!group && ui->edited && strcasecmp(ui->edited->name, name) == 0)
        group = ui->edited;
    if (!group && strcasecmp(ui->scene.group->name, name) == 0)
        group = ui->scene.group;
    /* A pipe without a writer would stop the screen. */
    if (!group && strchr(name, '/') && user_stat(name, &status) && !S_ISREG(status.st_mode))
        return error_set(error, STATUS_BAD_INPUT, "%s is not a file", name);
    if (!group)
        group = catalog_find_group(ui->arena, name, error);
    if (!group ||
        !session_count(&ui->session, standing && ui->session.monitor ? NULL : group, error))
        return false;
    scene_show_group(&ui->scene, group->name);
    return true;
}

static void offer_group(struct dialog *dialog, const char *name, const char *description)
{
    for (size_t i = 0; i < dialog->entry_count; i++)
        if (strcasecmp(dialog->entries[i].name, name) == 0)
            return;
    dialog_add(dialog, name, description ? description : "");
}

static void list_groups(struct ui *ui)
{
    struct arena *const arena = &ui->canvas.arena;
    const struct schema *const schema = ui->session.first_schema;
    const struct name_list list = catalog_group_names(arena);
    struct dialog *const dialog = &ui->dialog;

    for (size_t i = 0; i < schema->group_count; i++)
        offer_group(dialog, schema->groups[i].group->name, schema->groups[i].group->summary);
    if (ui->edited)
        offer_group(dialog, ui->edited->name, "With the events and metrics that you added");
    for (size_t i = 0; i < list.count; i++) {
        struct error error;
        const struct group *const group = catalog_find_group(arena, list.names[i], &error);

        offer_group(dialog, list.names[i], group ? group->summary : error.text);
    }
}

void act_group(struct ui *ui, UNUSED int argument)
{
    struct dialog *const dialog =
        dialog_open(ui, DIALOG_PROMPT, "Group", "Type to search, or give the path of a group file.",
                    show_group);

    dialog->fill = list_groups;
}

/* Schemas point to the old group, so additions go into a copy, under a name of its own. */
static struct group *copy_group(struct ui *ui)
{
    const struct group *const original = ui->scene.group;
    struct group *const copy = ARENA_COPY(ui->arena, original, 1);

    if (original != ui->edited)
        copy->name = arena_printf(ui->arena, "%s" EDITED_SUFFIX, original->name);
    copy->events = NULL;
    copy->metrics = NULL;
    copy->event_count = copy->metric_count = 0;
    for (size_t i = 0; i < original->event_count; i++)
        *ARENA_PUSH(ui->arena, copy->events, copy->event_count) = original->events[i];
    for (size_t i = 0; i < original->metric_count; i++)
        *ARENA_PUSH(ui->arena, copy->metrics, copy->metric_count) = original->metrics[i];
    return copy;
}

/*
 * Fails if no core type can measure one of the group's metrics from `first` on. The error names an
 * event that no type can count, or else the metric, whose events lie on different types.
 */
static bool check_additions(struct arena *arena, const struct schema *schema,
                            const struct bound_group *group, size_t first, struct error *error)
{
    const struct resolver resolver = store_resolver(arena, schema, NULL);

    for (const struct bound_metric *metric = group->metrics + first;
         metric < group->metrics + group->metric_count; metric++) {
        for (size_t i = 0; i <= metric->event_count; i++) {
            struct bound_metric part = *metric;

            if (i < metric->event_count)
                part = (struct bound_metric){group->events[metric->events[i]].name,
                                             .events = &metric->events[i], .event_count = 1};

            const struct availability availability = bind_availability(&resolver, group, &part);

            if (availability.absence)
                return error_set(error, STATUS_UNMEASURABLE, "cannot measure %s: %s", part.name,
                                 availability_text(arena, availability)
                                     ?: absence_names[availability.absence]);
        }
    }
    return true;
}

typedef bool group_editor(struct arena *arena, struct group *group, const char *text,
                          struct error *error);

static bool add_to_group(struct ui *ui, group_editor *add, const char *text, struct error *error)
{
    struct scene *const scene = &ui->scene;
    const struct group *const extra = ui->session.extra;
    struct group *const group = copy_group(ui);
    struct error ignored;

    if (!add(ui->arena, group, arena_strdup(ui->arena, text), error) ||
        !session_count(&ui->session, group, error))
        return false;
    if (!check_additions(ui->arena, ui->session.schema,
                         schema_find_group(ui->session.schema, group->name),
                         scene->group->metric_count, error)) {
        session_count(&ui->session, extra, &ignored);
        scene_show_group(scene, scene->group->name);
        return false;
    }
    ui->edited = group;
    scene->kind = ROW_METRIC;
    scene_show_group(scene, group->name);
    scene_choose_row(scene, group->metric_count - 1);
    return true;
}

static bool add_event(struct ui *ui, const char *text, struct error *error)
{
    return add_to_group(ui, group_add_events, text, error);
}

static bool add_metric(struct ui *ui, const char *text, struct error *error)
{
    return add_to_group(ui, group_add_metric, text, error);
}

static void list_events(struct ui *ui)
{
    struct arena arena = {0};
    struct event_matches events = {0};

    session_list_events(&ui->session, &arena, &events, &ui->dialog.error);
    for (size_t i = 0; i < events.count; i++)
        if (!events.items[i].refusal)
            dialog_add(&ui->dialog, events.items[i].name,
                       events.items[i].description ? events.items[i].description : "");
    arena_free(&arena);
}

void act_add_event(struct ui *ui, UNUSED int argument)
{
    dialog_open(ui, DIALOG_PROMPT, "Add an event",
                "Type to search, or give any event as for -e. Tab completes.", add_event)
        ->fill = list_events;
}

void act_add_metric(struct ui *ui, UNUSED int argument)
{
    dialog_open(ui, DIALOG_PROMPT, "New metric",
                "NAME=FORMULA, such as Faults [/s]={page-faults}/time. Its events are opened; "
                "names with a hyphen go in braces.",
                add_metric);
}
