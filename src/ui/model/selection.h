/* What the user has chosen to look at. It is a plain value: to go back to an earlier selection,
 * assign a copy of it and call ui_rebuild. Its group must still be counted, and its mark still be
 * in the history. */
#pragma once

#include <sys/types.h>

#include "percore/metric/table.h"

enum sort_order {
    SORT_NONE,
    SORT_DESCENDING,
    SORT_ASCENDING,
    SORT_ORDER_COUNT,
};

struct selection {
    const struct view *view;
    const struct group *group;
    enum by by;
    enum row_kind kind;
    enum sort_order sort;
    size_t sort_row;    /* the table's row by which the columns are sorted */
    struct cpuset cpus; /* the selected CPUs */

    /* The cursor. It names a CPU and a row of the table, so it outlasts a change of layout. */
    uint32_t cpu;
    size_t row;
    pid_t thread; /* in the list of tasks; 0 keeps the cursor on the first line */

    /* The window of time runs between the playhead and the mark. Without a mark, it reaches back
     * to the group's start if `cumulative` is set, and else to the previous sample. */
    bool cumulative, marked;
    bool range_ended; /* the user has given the marked range its other end */
    uint64_t mark_ns;
};
