#include "tree.h"

#include <string.h>

#include "path.h"
#include "ui/views/tree.h"

#define SAMPLED_GROUP "NODE"

/* Returns a group of one event. It is made once, since the monitor keeps each that it has bound. */
static const struct group *group_of_event(struct ui *ui, const char *event)
{
    void **const known = name_index_slot(ui->arena, &ui->tree.groups, event);

    if (*known)
        return *known;

    struct group *const group = group_custom(ui->arena);

    group->name = SAMPLED_GROUP;
    group->summary = "The event that shows where a node of the tree happens";
    return *known = group_add_events(ui->arena, group, event, &(struct error){0}) ? group : NULL;
}

/* A sum of several counters is no one event that could be sampled. */
static bool can_sample(struct ui *ui, const struct group *group, uint32_t cpu)
{
    const uint32_t type = ui->shown.measured->schema->machine->cpus[cpu].type;
    struct bound_group bound;

    return group && session_bind_group(&ui->session, group, &bound, &(struct error){0}) &&
           bound.events[0].bindings[type].term_count == 1;
}

/* Without an event of the node's own, cycles at least tell where the time goes. */
void act_sample_node(struct ui *ui, UNUSED int argument)
{
    const struct tree_lines lines = tree_view_lines(ui);

    if (!lines.count || !ui->tree.shown)
        return;

    const struct group_metric *const metric = lines.lines[lines.cursor].metric;
    const uint32_t cpu = tree_view_cpus(ui).cpus[0];

    for (char *rest = canvas_printf(&ui->canvas, "%s;cycles", metric->node->sample_events); rest;) {
        const char *const event = strsep(&rest, ";");
        const struct group *const group = *event ? group_of_event(ui, event) : NULL;

        if (!can_sample(ui, group, cpu))
            continue;
        if (path_enter_node(ui, metric->label.title, group) && !rest)
            ui_say(ui, ROLE_TEXT, "No event here shows where %s happens, so these are all cycles",
                   metric->label.title);
        return;
    }
    ui_say(ui, ROLE_WARNING, "No event that shows where %s happens %s", metric->label.title,
           ui->session.monitor ? "can be counted here" : "is in this file");
}

void act_enter_node(struct ui *ui, int argument)
{
    const struct tree_lines lines = tree_view_lines(ui);

    if (lines.count && lines.lines[lines.cursor].has_children)
        tree_set_open(ui, &lines.lines[lines.cursor], !lines.lines[lines.cursor].is_open);
    else
        act_sample_node(ui, argument);
}

void act_tree_column(struct ui *ui, int steps)
{
    if (!ui->selection.tree_key.is_set)
        cursor_move(ui, MOTION_DOWN, steps);
    ui->selection.tree_key.is_set = false;
}
