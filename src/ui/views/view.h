/* What a view must offer. A view draws the main panel of the screen and moves the cursor in it. */
#pragma once

#include "percore/report/report.h"
#include "ui/widgets/cursor.h"
#include "ui/widgets/layout.h"
#include "ui/widgets/panel.h"

enum {
    ALL_THE_WAY = 1 << 16, /* the number of pages by which Home and End move */
};

/* Each action belongs to some sets of keys, and each view names the sets that work in it. */
enum key_set {
    KEYS_VALUES = 1 << 0, /* every view that shows the table has this set without naming it */
    KEYS_TABLE = 1 << 1,
    KEYS_MAP = 1 << 2,
    KEYS_GRAPH = 1 << 3,
    KEYS_TASKS = 1 << 4,
    KEYS_OUTPUT = 1 << 5,
    KEYS_TREE = 1 << 6,
};

struct view {
    const char *name;
    bool shows_table; /* only such a view has a chart and the pane of tasks */
    uint32_t key_sets;
    /* Says how many lines of `room` the view can fill. If this is NULL, the view takes them all. */
    void (*request)(struct ui *ui, struct rect room, struct screen_request *request);
    void (*draw)(struct ui *ui, struct panel *panel);
    void (*move)(struct ui *ui, enum motion motion, int steps);
    /* Does work between frames until the deadline, and sets `changed` if a new frame is needed.
     * Returns the clock time at which it wants to be called again. It may be NULL. */
    uint64_t (*work)(struct ui *ui, uint64_t deadline_ns, bool *changed);
    void (*dump)(struct ui *ui, struct report *report); /* writes what the view shows */
    const char *dump_hint; /* NULL if the file's name decides the format */
};
