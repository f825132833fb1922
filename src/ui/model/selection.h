/* What the user has chosen to look at. It is a plain value: to go back to an earlier selection,
 * assign a copy of it and call ui_rebuild. Its group must still be counted, and its mark still be
 * in the history. */
#pragma once

#include "dialog.h"
#include "held_key.h"
#include "percore/metric/table.h"

enum sort_order {
    SORT_NONE,
    SORT_DESCENDING,
    SORT_ASCENDING,
    SORT_ORDER_COUNT,
};

enum key_order {
    KEYS_BY_VALUE,
    KEYS_BY_CPU,
    KEYS_BY_NAME,
    KEYS_BY_ID,
    KEY_ORDER_COUNT,
};

/* Which keys the Tasks view lists, and in which order. */
struct key_listing {
    bool of_workload; /* Others' tasks are left out, if there is a workload. */
    char search[DIALOG_TEXT_BYTES];
    enum key_order order;
    char sort[HELD_NAME_BYTES]; /* the name of the row that gives the values; "" for the first */
    bool ascending;
};

struct selection {
    const struct view *view;
    bool lists_keys; /* The view is that of the tasks. */
    bool shows_tree; /* It is that of the top-down tree. */
    const struct group *group;
    enum by by;
    enum row_kind kind;
    enum sort_order sort;
    size_t sort_row;    /* the table's row by which the columns are sorted */
    struct cpuset cpus; /* the selected CPUs */

    /* The cursor. It names a CPU and a row of the table, so it outlasts a change of layout. */
    uint32_t cpu;
    size_t row;

    /* What the user has gone down into. */
    struct cpuset within_cpus; /* empty for all */
    struct held_key within_key;

    enum by key_by; /* It is no kind of key until the user has chosen one. */
    struct key_listing listing;

    /* The cursor of the Tasks view. Without a key it stays on the first line. */
    struct held_key key;
    struct period key_seen;
    size_t key_row;

    struct held_key tree_key;    /* Without one, the tree is that of the cursor's CPUs. */
    const struct group *sampled; /* the event of the node whose functions are listed; or NULL */

    /* The window of time runs between the playhead and the mark. Without a mark, it reaches back
     * to the group's start if `cumulative` is set, and else to the previous sample. */
    bool cumulative, marked;
    bool range_ended; /* the user has given the marked range its other end */
    uint64_t mark_ns;
};
