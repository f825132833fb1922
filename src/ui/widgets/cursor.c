#include "cursor.h"

#include "percore/base/number.h"

void cursor_place(struct ui *ui, int column, int row)
{
    if (column >= 0)
        shown_go_to_column(&ui->shown, &ui->selection, (size_t)column);
    if (row >= 0 && ui->shown.row_count) {
        ui->shown.cursor_row = (size_t)row;
        ui->selection.row = ui->shown.rows[row].index;
    }
}

void cursor_on_click(struct ui *ui, struct rect rect, int column, int row, ui_handler *handler)
{
    struct click_target *const target = ui_on_click(ui, rect, handler, 0);

    target->column = column;
    target->row = row;
}

void cursor_move_row(struct ui *ui, int steps)
{
    cursor_place(ui, -1, clamp((int)ui->shown.cursor_row + steps, 0, (int)ui->shown.row_count - 1));
}

void cursor_move(struct ui *ui, enum motion motion, int steps)
{
    const int rank = shown_cursor_rank(&ui->shown) + steps * (motion == MOTION_PAGE ? ui->page : 1);
    const int last = (int)ui->shown.table->column_count - 1;

    if (motion == MOTION_ACROSS)
        cursor_move_row(ui, steps);
    else
        cursor_place(ui, (int)ui->shown.order[clamp(rank, 0, last)], -1);
}

void cursor_select(struct ui *ui, UNUSED int argument)
{
    const size_t column = ui->shown.cursor_column;
    const struct cpuset cpus = cpuset_from_list(&ui->shown.table->columns[column].cpus);

    ui->selection.cpus = ui_column_is_selected(ui, column)
                             ? cpuset_difference(&ui->selection.cpus, &cpus)
                             : cpuset_union(&ui->selection.cpus, &cpus);
}

void cursor_sort(struct ui *ui, UNUSED int argument)
{
    struct selection *const selection = &ui->selection;
    const struct shown_row *const row = shown_cursor_row(&ui->shown);

    if (!row)
        return;
    selection->sort = row->index == selection->sort_row ? (selection->sort + 1) % SORT_ORDER_COUNT
                                                        : SORT_DESCENDING;
    selection->sort_row = row->index;
    shown_sort(&ui->shown, selection);
    if (selection->sort != SORT_NONE)
        cursor_place(ui, (int)ui->shown.order[0], -1);
}
