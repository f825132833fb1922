/* What the views show: a window of a history as a table, and a cursor in it. Knows no monitor. */
#pragma once

#include "percore/metric/baseline.h"
#include "percore/metric/trend.h"
#include "ui/widgets/format.h"

enum sort_order {
    SORT_NONE,
    SORT_DESCENDING,
    SORT_ASCENDING,
    SORT_ORDER_COUNT,
};

/* A row of the table that is on the screen. */
struct shown_row {
    size_t row;
    const char *title, *unit; /* its name, taken apart */
    const char *shown_unit;   /* which differs for changes in percent */
    bool whole_machine;       /* in a table of less than that */
    struct scale scale;       /* of its measured values */
    struct scale heat_scale;  /* wider, where all CPUs are alike and so none is hot */
    struct scale shown_scale;
};

struct row_state {
    bool seen; /* it has had a value, so it stays while it has none, and the layout keeps still */
    bool graphed;
};

/* Findings take long to draw, so they are kept while their window stays. */
struct kept_findings {
    struct arena arena;
    const struct finding *items;
    size_t count;
    const struct bound_group *group;
    uint64_t from_ns, to_ns;
    bool unfinished; /* each scene_rebuild looks further */
};

struct scene {
    /* Chosen by the user; call scene_rebuild after a change. */
    enum by by;
    enum row_kind kind;
    bool paused, cumulative, percent;
    enum sort_order sort;
    size_t sort_row;

    size_t field, column; /* the cursor */
    size_t chosen_row;    /* the cursor's row, to which it goes once that is shown */
    struct cpuset selected;

    const struct history *history;
    bool replays; /* a file: every schema has the group, which may start anew on the way */
    const struct group *group;
    uint64_t since_ns;
    struct snapshot previous, current; /* the interval at the moment on screen */
    struct snapshot start, mark;       /* these have no schema until they are needed */
    bool range_ended;                  /* the user has given the mark its other end */
    struct baseline baseline;
    struct row_state *row_states[ROW_KIND_COUNT];
    struct trend trend;

    struct kept_findings findings;

    struct arena arena; /* holds the rest, until the next rebuild */
    const struct table *measured;
    const struct table *table; /* the same, or its changes from the baseline */
    struct shown_row *fields;
    size_t field_count;
    size_t *order; /* the columns, sorted */
};

/* Shows a group of the history's newest schema. Stays paused if the group reaches back so far. */
void scene_show_group(struct scene *scene, const char *name);

/* Takes in the newest snapshot, unless paused. */
void scene_advance(struct scene *scene);
void scene_resume(struct scene *scene);

/* Pauses, and goes to the snapshot at a time or the nearest that there is. */
void scene_seek(struct scene *scene, uint64_t time_ns);

/* Pauses, and goes one snapshot forward or back if there is one; with 0 it stays. */
void scene_step(struct scene *scene, int direction);

struct window {
    const struct snapshot *from, *to;
};

/* From the mark if there is one, else from the group's start or the previous snapshot. */
struct window scene_window(struct scene *scene);

void scene_rebuild(struct scene *scene);
void scene_sort(struct scene *scene); /* enough after a change of order */
void scene_free(struct scene *scene);

void scene_set_mark(struct scene *scene, bool marked);
bool scene_is_marked(const struct scene *scene);

/* Makes the table on screen the baseline. */
void scene_set_baseline(struct scene *scene);

/* No interval has ended yet. */
bool scene_is_waiting(const struct scene *scene);

/* Puts the cursor on a row of the table, or on the nearest field while the row is not shown. */
void scene_choose_row(struct scene *scene, size_t row);
void scene_choose_field(struct scene *scene, size_t index);

/* The field under the cursor; NULL if no row has a value. */
const struct shown_row *scene_field(const struct scene *scene);

const struct row *scene_row(const struct scene *scene, const struct shown_row *field);

/* A slot is a column or, after those, a STAT. */
const struct cell *scene_cell(const struct scene *scene, const struct shown_row *field,
                              size_t slot);

/* For each column, the one in which its value of the field stands: itself, unless it is shared. */
const size_t *scene_owners(const struct scene *scene, struct arena *arena,
                           const struct shown_row *field);

/* The cursor's place in the order. */
size_t scene_rank(const struct scene *scene);

/* False, and the cursor stays, if the CPU is not measured. */
bool scene_go_to_cpu(struct scene *scene, uint32_t cpu);

bool scene_is_selected(const struct scene *scene, size_t column);
