#include "views.h"

/* To add a view, define its `struct view` in a file of its own, and name it here. */
extern const struct view table_view, map_view, graph_view, tasks_view, output_view;
const struct view *const views[] = {&table_view, &map_view, &graph_view, &tasks_view, &output_view};
const int view_count = COUNT_OF(views);

bool view_is_offered(const struct ui *ui, const struct view *view)
{
    return ui->session.monitor || view->shows_table;
}
