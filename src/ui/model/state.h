/* The whole state of the live view, which every part of the view reads. */
#pragma once

#include "dialog.h"
#include "history/narrowing.h"
#include "key_state.h"
#include "panes.h"
#include "percore/base/index.h"
#include "percore/metric/baseline.h"
#include "percore/metric/trend.h"
#include "percore/term/canvas.h"
#include "session.h"
#include "shown_table.h"

/* Marks a parameter that the type of a callback requires, but the function does not need. */
#define UNUSED __attribute__((unused))

/* What a key or a click does. */
typedef void ui_handler(struct ui *ui, int argument);

/* A part of the last frame that reacts to the mouse. A click first moves the cursor to the column
 * and the shown row, unless they are -1, and then calls the handler, unless that is NULL. */
struct click_target {
    struct rect rect;
    ui_handler *handler;
    int argument, column, row;
};

/* What ui_rebuild keeps from one call to the next. */
struct rebuild_cache {
    const struct group *group; /* the snapshots and row states belong to this group, */
    uint64_t since_ns;         /* as counted from this time */
    struct snapshot start, mark;
    struct row_state *row_states[ROW_KIND_COUNT];

    /* Findings take long to compute, so they are kept with the table that they were made for. */
    struct arena findings_arena;
    struct table findings_table;
    bool findings_unfinished; /* each further ui_rebuild does a part of the work */
};

struct output_state {
    struct scrollback *scrollback; /* or NULL */
    struct scrollback_span kept;   /* what the scrollback held at the last look */
    off_t top;                     /* the offset of the first line in sight */
    bool scrolled;                 /* otherwise the view follows the end of the output */
    int indent;
    char search[DIALOG_TEXT_BYTES];
};

/* What tree.c keeps between frames. */
struct tree_state {
    const struct group *whole;    /* all nodes of a live run; NULL until they are needed */
    struct error failure;         /* why there are none */
    const char *hint;             /* how to get more; or NULL */
    struct name_index open_nodes; /* the user's choice, by a node's name */
    struct name_index groups; /* those that were made for sets of nodes, and for sampled events */
    const char *cursor;       /* the name of a node; or NULL */
    const struct group *placed_in; /* The table's cursor was last put on that node in this group, */
    size_t placed_row;             /* at this row. */

    const struct group *shown;   /* the group that has taken the place of the user's; or NULL */
    const struct group *before;  /* the user's */
    const struct group *refused; /* the last that could not be counted, */
    struct error refusal;        /* and why */
};

enum {
    PATH_LIMIT = 8,
};

/* Where the user was before a step down, and the name of what the step led into. */
struct path_step {
    struct selection selection;
    int first_line, first_field, first_key, key_line;
    char name[HELD_NAME_BYTES];
};

struct ui {
    struct arena *arena; /* outlives the monitor or the store */
    struct session session;
    struct canvas canvas;
    struct dialog dialog;
    const struct theme *theme;
    const char *warning;                /* about the settings; or NULL */
    const struct group *edited;         /* the last group that the user added to; or NULL */
    char message[sizeof(struct error)]; /* is shown until the next key */
    enum role message_role;
    bool done;
    const char *no_keys; /* why a live run tracks nobody; or NULL */
    size_t top;          /* how many keys the Tasks view lists; 0 if the user did not say */

    /* What to show. Call ui_rebuild after a change that affects the table. */
    struct selection selection;
    struct path_step path[PATH_LIMIT];
    struct playhead playhead;
    struct baseline baseline;
    bool percent; /* changes from the baseline are shown in percent */
    int path_length;

    /* What ui_rebuild makes of it. */
    struct shown_table shown;
    struct trend trend;
    struct narrowing narrowing;
    struct rebuild_cache cache;

    /* These are made only when a frame shows them. */
    struct taken_windows windows;
    struct shown_keys keys;
    struct shown_keys functions; /* in the pane under a list of tasks */
    struct thread_cache threads;
    struct who who;

    /* The options and scroll positions of the views. */
    bool transposed, timeline, timeline_of_keys, stretched;
    enum pane_request detail;
    int first_line, first_field, first_key_field;
    struct output_state output;
    struct tree_state tree;
    struct live_thread pin_thread; /* what the open prompt would pin; zeroed for the workload */

    /* What the last frame has left for the next key or click. */
    struct screen_layout layout;
    struct click_target *click_targets;
    size_t click_target_count;
    int click_x, click_width; /* where the last click fell in its target, and the target's width */
    const struct map *map;    /* the tiles, if the frame shows the topology */
    bool shows_functions;     /* They are sampled for as long as frames show them. */
    bool lists_columns;       /* the frame shows the table's columns in their sorted order */
    int page;                 /* how far a page key moves */
    int points_wanted;        /* how many points of the trend the widest plot has room for */
    int key_points_wanted;    /* and how many of them need their keys */
};

/* Shows a message until the next key. */
void ui_say(struct ui *ui, enum role role, const char *format, ...) PRINTF_LIKE(3);

/* Makes a part of this frame react to the mouse. The new target does not move the cursor. */
struct click_target *ui_on_click(struct ui *ui, struct rect rect, ui_handler *handler,
                                 int argument);

/* Passes a key to the open dialog, and carries out the answer if the key gives one. */
void ui_press_in_dialog(struct ui *ui, int key);

/* Returns whether any CPU of a column is selected. */
bool ui_column_is_selected(const struct ui *ui, size_t column);

/* Returns the kind of key that the present view shows. */
enum by ui_key_kind(const struct ui *ui);

/* Whether the user has gone down into a marked region. */
bool ui_is_in_region(const struct ui *ui);
/* Returns the fold whose breakdown has such keys there: BY_REGION within a region. */
enum by ui_key_source(const struct ui *ui, enum by by);

/* Returns whether that kind is one of tasks. Only those have a share of time at each point. */
bool ui_shows_tasks(const struct ui *ui);

/* Returns why the run has no breakdown by a kind of key, or NULL if it has one. */
const char *ui_why_no_keys(const struct ui *ui, enum by by);

/* Returns the end of the newest breakdown by a kind of key, or 0. */
uint64_t ui_newest_keys_ns(const struct ui *ui, enum by by);

/* Frees all that was read from the history, so that another run can be shown. */
void ui_forget_run(struct ui *ui);
void ui_free(struct ui *ui);
