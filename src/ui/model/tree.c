#include "tree.h"

#include <string.h>

#include "percore/catalog/top_down/tree.h"
#include "update.h"

static const bool truths[] = {false, true};

/* Returns the tree of the command line or of the file, or NULL. */
static const struct group *own_tree(const struct ui *ui)
{
    const struct bound_group *const own =
        schema_find_group(session_own_schema(&ui->session), TOP_DOWN_GROUP);

    return own && tree_depth(own->group) ? own->group : NULL;
}

bool tree_is_offered(const struct ui *ui)
{
    return ui->session.monitor || own_tree(ui);
}

/* A file has only what was counted, which may change as it plays. */
static const struct group *whole_tree(struct ui *ui)
{
    struct tree_state *const tree = &ui->tree;

    if (!ui->session.monitor)
        return own_tree(ui);
    if (!tree->whole && !tree->failure.status) {
        struct catalog *const catalog = monitor_catalog(ui->session.monitor);

        tree->whole = catalog_top_down(catalog, TREE_LEVEL_LIMIT, &tree->failure);
        tree->hint = catalog_top_down_hint(catalog);
    }
    return tree->whole;
}

/* Until the user says otherwise, a node is open if its children are counted anyway. */
static bool is_open(const struct ui *ui, const struct group *own, const char *name)
{
    const bool *const chosen = name_index_find(&ui->tree.open_nodes, name);
    const size_t index = own && !chosen ? group_find_metric(own, name) : NO_METRIC;

    if (chosen)
        return *chosen;
    return index != NO_METRIC && index + 1 < own->metric_count &&
           tree_parent(own, index + 1) == index;
}

void tree_set_open(struct ui *ui, const struct tree_line *line, bool opens)
{
    *name_index_slot(ui->arena, &ui->tree.open_nodes, line->metric->name) = (void *)&truths[opens];
}

/* Returns for each metric whether all nodes above it are open. */
static bool *nodes_in_sight(struct ui *ui, const struct group *whole)
{
    const struct group *const own = own_tree(ui);
    bool *const in_sight = ARENA_NEW(&ui->canvas.arena, bool, whole->metric_count);

    for (size_t i = 0; i < whole->metric_count; i++) {
        const size_t parent = tree_parent(whole, i);

        in_sight[i] = whole->metrics[i].node &&
                      (parent == NO_METRIC ||
                       (in_sight[parent] && is_open(ui, own, whole->metrics[parent].name)));
    }
    return in_sight;
}

/* A recording does not say which core types lack a node, but its bindings do. */
static bool some_cpu_has(const struct ui *ui, const struct group_metric *metric,
                         struct cpu_list cpus)
{
    const struct table *const table = ui->shown.measured;
    const size_t index = group_find_metric(table->group->group, metric->name);

    for (size_t i = 0; i < cpus.count; i++) {
        const uint32_t type = table->schema->machine->cpus[cpus.cpus[i]].type;

        if (ui->session.monitor
                ? !(metric->node->lacking_types >> type & 1)
                : index == NO_METRIC ||
                      !bound_metric_obstacle(table->group, &table->group->metrics[index], type))
            return true;
    }
    return !cpus.count;
}

struct tree_lines tree_lines_of(struct ui *ui, struct cpu_list cpus)
{
    struct arena *const arena = &ui->canvas.arena;
    const struct group *const whole = whole_tree(ui);
    struct tree_lines lines = {0};

    if (!whole)
        return lines;

    const uint32_t *const levels = tree_levels(arena, whole);
    const bool *const in_sight = nodes_in_sight(ui, whole);
    struct tree_line **const line_of = ARENA_NEW(arena, struct tree_line *, whole->metric_count);

    lines.lines = ARENA_NEW(arena, struct tree_line, whole->metric_count);
    for (size_t i = 0; i < whole->metric_count; i++) {
        const struct group_metric *const metric = &whole->metrics[i];
        const size_t parent = tree_parent(whole, i);

        if (!metric->node || (parent != NO_METRIC && !line_of[parent]) ||
            !some_cpu_has(ui, metric, cpus))
            continue;
        if (parent != NO_METRIC) {
            line_of[parent]->has_children = true;
            line_of[parent]->is_open = in_sight[i];
        }
        if (!in_sight[i])
            continue;
        if (ui->tree.cursor && strcmp(ui->tree.cursor, metric->name) == 0)
            lines.cursor = lines.count;
        line_of[i] = &lines.lines[lines.count++];
        *line_of[i] = (struct tree_line){metric, .level = levels[i]};
    }
    return lines;
}

/* Each set of nodes keeps its group, so that opening and closing a node takes no more memory. */
static const struct group *group_in_sight(struct ui *ui)
{
    const struct group *const whole = whole_tree(ui), *const own = own_tree(ui);

    if (!whole || !ui->session.monitor)
        return whole;

    const bool *const in_sight = nodes_in_sight(ui, whole);
    char *const signature = ARENA_NEW(&ui->canvas.arena, char, whole->metric_count + 1);
    bool own_has_all = own != NULL;

    for (size_t i = 0; i < whole->metric_count; i++) {
        signature[i] = in_sight[i] ? '1' : '0';
        own_has_all = own_has_all &&
                      (!in_sight[i] || group_find_metric(own, whole->metrics[i].name) != NO_METRIC);
    }
    if (own_has_all)
        return own;

    void **const known = name_index_slot(ui->arena, &ui->tree.groups, signature);

    if (!*known)
        *known = (void *)tree_keep(ui->arena, whole, in_sight);
    return *known;
}

static void switch_group(struct ui *ui, const struct group *wanted)
{
    struct tree_state *const tree = &ui->tree;
    const struct group *const present = ui->selection.group;
    struct error error;

    if (ui_count_and_show(ui, wanted ?: tree->before, &error)) {
        tree->before = tree->shown ? tree->before : present;
        tree->shown = wanted;
        tree->refused = NULL;
        return;
    }
    /* A tree that is in sight stays as it is. */
    if (tree->shown)
        ui_say(ui, ROLE_ERROR, "%s", error.text);
    tree->shown = wanted ? tree->shown : NULL;
    tree->refused = wanted;
    tree->refusal = error;
}

/* The chart and the details show the cursor's row. A search for a name moves that, and the node. */
static void follow_cursor(struct ui *ui)
{
    struct tree_state *const tree = &ui->tree;
    struct selection *const selection = &ui->selection;
    const struct group *const group = selection->group;

    if (tree->placed_in == group && tree->placed_row != selection->row)
        tree->cursor = group->metrics[selection->row].name;

    const size_t row = tree->cursor ? group_find_metric(group, tree->cursor) : NO_METRIC;
    const size_t earlier_row = selection->row;

    tree->placed_in = group;
    tree->placed_row = selection->row = row == NO_METRIC ? 0 : row;
    if (baseline_is_set(&ui->baseline))
        ui_say(ui, ROLE_WARNING, "The tree has no baseline; the table of the group TMA has");
    if (selection->row != earlier_row || selection->kind != ROW_METRIC ||
        baseline_is_set(&ui->baseline)) {
        selection->kind = ROW_METRIC;
        baseline_clear(&ui->baseline);
        ui_rebuild(ui);
    }
}

void tree_follow(struct ui *ui)
{
    struct tree_state *const tree = &ui->tree;
    const struct group *const wanted =
        ui->selection.shows_tree ? group_in_sight(ui) : ui->selection.sampled;
    const bool has_it = ui->session.monitor ? wanted == tree->shown
                                            : strcmp(wanted ? wanted->name : "",
                                                     tree->shown ? tree->shown->name : "") == 0;

    if (!has_it && (!wanted || wanted != tree->refused))
        switch_group(ui, wanted);
    if (ui->selection.shows_tree && tree->shown)
        follow_cursor(ui);
    else
        tree->placed_in = NULL;
}
