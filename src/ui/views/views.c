#include "views.h"

#include "tasks.h"
#include "tree.h"
#include "ui/model/breakdown/shown_keys.h"

/* To add a view, define its `struct view` in a file of its own, and name it here. */
extern const struct view table_view, map_view, graph_view, output_view;
const struct view *const views[] = {&table_view, &map_view,    &graph_view,
                                    &tasks_view, &output_view, &tree_view};
const int view_count = COUNT_OF(views);

bool view_is_offered(const struct ui *ui, const struct view *view)
{
    if (view == &tree_view)
        return tree_is_offered(ui);
    if (view == &tasks_view && !ui->session.monitor)
        return !ui_why_no_keys(ui, BY_THREAD) || !ui_why_no_keys(ui, BY_IRQ) ||
               !ui_why_no_keys(ui, BY_FUNCTION) || !ui_why_no_keys(ui, BY_REGION);
    return ui->session.monitor || view->shows_table;
}

/* From a list of tasks or of a task's functions, the tree is that of the task. */
static void choose_tree_key(struct ui *ui)
{
    struct selection *const selection = &ui->selection;
    const struct key_line *const line =
        selection->lists_keys && ui_shows_tasks(ui) ? keys_cursor_line(keys_for_view(ui)) : NULL;

    selection->tree_key = selection->within_key;
    selection->tree_key.is_set &= !ui_is_in_region(ui);
    if (line && line->key->kind <= KEY_CGROUP)
        held_key_set(&selection->tree_key, line->key);
}

void view_choose(struct ui *ui, const struct view *view)
{
    if (view == &tree_view && !ui->selection.shows_tree)
        choose_tree_key(ui);
    ui->selection.shows_tree = view == &tree_view;
    ui->selection.view = view;
    ui->selection.lists_keys = view == &tasks_view;
}
