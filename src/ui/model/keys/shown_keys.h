/* The table by key that the Tasks view and the pane of tasks show, with a line for each key. */
#pragma once

#include "percore/metric/table_keys.h"
#include "threads.h"
#include "ui/model/shown_table.h"

/* All that the lines depend on. They are built anew only when this changes. */
struct key_query {
    struct period window;
    uint64_t reached_ns; /* The breakdown of an interval may come a moment after its sample. */
    const struct bound_group *group;
    enum row_kind kind;
    enum by by;
    struct cpuset cpus; /* empty for all */
    struct held_key within;
    struct key_listing listing;
    size_t top;
    bool has_cursor; /* Only the Tasks view has one. It also lists threads that did not run. */
    struct period baseline;
    bool percent;
};

struct key_line {
    const struct key *key;
    const char *name;
    size_t column;                    /* NO_COLUMN if the key has no counts in this window */
    struct period seen;               /* The key lived at some time in this period. */
    const struct live_thread *thread; /* set if the line was listed from /proc */
};

/* The sum of the breakdowns in the shown window. It serves every table and CPU until the next. */
struct taken_window {
    struct arena arena;
    struct key_window window; /* Its breakdown is NULL if there is none. */
    struct period period;
    uint64_t reached_ns;
    const struct bound_group *group;
};

struct shown_keys {
    struct taken_window taken[BREAKDOWN_KIND_COUNT];
    struct key_query query;
    struct shown_table shown; /* Its table is NULL if the window has no breakdown. */
    struct key_line *lines;
    int line_count;
    int cursor; /* an index into `lines` */
    int first;  /* the first line in sight */
    size_t state_count;
};

struct ui;

/* Returns the kind of key that the present view shows. */
enum by ui_key_kind(const struct ui *ui);

/* Returns why the run has no breakdown by a kind of key, or NULL if it has one. */
const char *ui_why_no_keys(const struct ui *ui, enum by by);

/* Returns whether the run has a workload, and measures the tasks of others too. */
bool ui_has_workload(const struct ui *ui);

/* Returns the end of the newest breakdown by a kind of key, or 0. */
uint64_t ui_newest_keys_ns(const struct ui *ui, enum by by);

/* Returns the breakdowns of the shown window, or NULL if there are none. */
const struct key_window *keys_window(struct ui *ui, enum by by);

/* Returns whether the table has counts that it cannot attribute, or has folded into `other`. */
bool keys_have_other(const struct shown_keys *keys);

/* Brings the lines of the Tasks view up to date, and returns them. */
struct shown_keys *keys_for_view(struct ui *ui);

/* Does so for the pane: the top keys of the selected CPUs, or else of the cursor's. */
struct shown_keys *keys_for_pane(struct ui *ui, size_t top);

/* Makes the next call build the lines anew, and read /proc again. */
void keys_forget(struct ui *ui);
void keys_free(struct shown_keys *keys);

/* Returns the line under the cursor, or NULL if there is none. */
const struct key_line *keys_cursor_line(const struct shown_keys *keys);

/* Returns the living thread that a line stands for. Returns NULL in a file, for other kinds of key,
 * and for a thread that has ended, also if a later one has its ID now. */
const struct live_thread *keys_thread(struct ui *ui, const struct key_line *line);

/* Works like keys_thread, and also rules out a thread that got the ID within the line's own window.
 * That takes long, so only actions ask. */
const struct live_thread *keys_certain_thread(struct ui *ui, const struct key_line *line);

/* Returns whether a line stands for a task or an interrupt, and not for `other` or `idle`. */
bool key_line_is_named(const struct key_line *line);
