/* The live view's state, and the interface of its views. */
#pragma once

#include "dialog.h"
#include "percore/report/report.h"
#include "session.h"
#include "shown_table.h"
#include "tasks.h"
#include "ui/widgets/layout.h"

/* For a parameter that a callback's type has and this one does not need. */
#define UNUSED __attribute__((unused))

enum view_id {
    VIEW_TABLE,
    VIEW_MAP,
    VIEW_GRAPH,
    VIEW_TASKS,
    VIEW_OUTPUT,
    VIEW_COUNT,
};

enum motion {
    MOTION_ACROSS,
    MOTION_DOWN,
    MOTION_PAGE,
};

enum {
    ALL_THE_WAY = 1 << 16, /* pages */
};

/* A box whose border can hold text. Without a border its pens have no room. */
struct panel {
    struct rect rect, inside;
    struct pen top, bottom;
    bool framed;
};

struct view {
    const char *name;
    bool shows_table;
    /* How many lines of `room` it can fill; NULL for all. */
    int (*lines)(struct ui *ui, struct rect room);
    void (*draw)(struct ui *ui, struct panel *panel);
    void (*move)(struct ui *ui, enum motion motion, int steps);
    /* Work between frames, or NULL. Sets `changed`, and returns when it is next due. */
    uint64_t (*work)(struct ui *ui, uint64_t deadline_ns, bool *changed);
    bool (*dump)(struct ui *ui, struct report *report, struct error *error);
};

extern const struct view table_view, map_view, graph_view, tasks_view, output_view;
extern const struct view *const views[VIEW_COUNT];

typedef void click_handler(struct ui *ui, int first, int second);

/* A place on the last frame that answers to the mouse. */
struct click_target {
    struct rect rect;
    click_handler *click;
    int first, second;
};

struct output_state {
    struct spool *spool;    /* or NULL */
    struct spool_span kept; /* when it was last looked at */
    off_t top;
    bool scrolled; /* else it follows the end */
    int indent;
    char search[DIALOG_TEXT_BYTES];
};

struct ui {
    struct arena *arena; /* outlives the monitor */
    struct session session;
    struct scene scene;
    struct canvas canvas;
    struct dialog dialog;
    const struct theme *theme;
    const char *warning;
    const struct group *edited; /* the last group that the user added to */
    bool done, repaint;

    enum view_id view;
    bool transposed, timeline, stretched;
    enum pane_request detail;
    int first_line, first_field; /* where the view is scrolled to */
    struct task_list tasks;
    struct output_state output;
    pid_t pin_thread; /* whom the open prompt is about */

    char message[sizeof(struct error)]; /* stays until the next key */
    enum role message_role;

    /* Left by the last frame. */
    struct screen_layout layout;
    struct click_target *click_targets;
    size_t click_target_count;
    int click_x, click_width; /* where in its hotspot the last click fell */
    const struct map *map;
    int page;          /* how far a page key goes */
    int points_wanted; /* of the trend */
};

/* frame.c */
void ui_draw(struct ui *ui, int width, int height);
void ui_say(struct ui *ui, enum role role, const char *format, ...) PRINTF_LIKE(3);
void ui_on_click(struct ui *ui, struct rect rect, click_handler *click, int first, int second);
void ui_free(struct ui *ui);

struct panel panel_open(struct canvas *canvas, struct rect rect, bool framed);
void panel_close(struct panel *panel, enum role border);

/* Text in a border, with space around it. On the right it is drawn whole or not at all. */
void border_text(struct pen *pen, enum role role, const char *text);
void border_text_right(struct pen *pen, enum role role, const char *text);

/* Says in the bottom border which of `count` things are in sight, unless all are. */
void panel_range(struct panel *panel, const char *things, int first, int visible, int count);

/* A few words in the middle of an empty panel. */
void panel_explain(struct panel *panel, const char *text);

/* act_file.c */
void ui_start_showing(struct ui *ui);   /* the session's first group, in a new scene */
void ui_follow_playback(struct ui *ui); /* the playhead goes where the scene is */

/* describe.c: a time of the run, as exact as its samples are apart. */
const char *ui_time_text(struct ui *ui, uint64_t time_ns);

/* dump.c. The path is NULL for a bad % code. */
const char *dump_expand_path(struct ui *ui, const char *name, struct error *error);
const char *dump_default_name(struct ui *ui, const char *extension);

/* A file has no tasks and no output. */
static inline bool ui_offers_view(const struct ui *ui, enum view_id view)
{
    return ui->session.monitor || views[view]->shows_table;
}

/* header.c and notices.c */
void title_draw(struct ui *ui);
void tabs_draw(struct ui *ui);
void key_bar_draw(struct ui *ui);
void notices_request(struct ui *ui, int width, struct screen_request *request);
void notices_draw(struct ui *ui, struct rect rect);

/* view_tasks.c: the threads in the list, in its order. */
struct task_rows {
    struct proc_task **tasks;
    int count, cursor;
};

struct task_rows tasks_listed(struct ui *ui);
