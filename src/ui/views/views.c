#include "views.h"

#include "tasks.h"

/* To add a view, define its `struct view` in a file of its own, and name it here. */
extern const struct view table_view, map_view, graph_view, output_view;
const struct view *const views[] = {&table_view, &map_view, &graph_view, &tasks_view, &output_view};
const int view_count = COUNT_OF(views);

bool view_is_offered(const struct ui *ui, const struct view *view)
{
    if (view == &tasks_view && !ui->session.monitor)
        return !ui_why_no_keys(ui, BY_THREAD) || !ui_why_no_keys(ui, BY_IRQ) ||
               !ui_why_no_keys(ui, BY_FUNCTION);
    return ui->session.monitor || view->shows_table;
}

void view_choose(struct ui *ui, const struct view *view)
{
    ui->selection.view = view;
    ui->selection.lists_keys = view == &tasks_view;
}
