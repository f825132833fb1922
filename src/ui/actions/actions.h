/* Everything that the user can do. One table feeds the keys, the key bar, the help and the manual.
 */
#pragma once

#include "ui/model/state.h"

typedef void action_handler(struct ui *ui, int argument);

/* Where an action stands in the key bar, which ends when it is full. */
enum rank {
    RANK_NONE,
    RANK_FIRST,
    RANK_EARLY,
    RANK_LATE,
    RANK_COUNT,
};

enum {
    ONLY_LIVE = 1 << VIEW_COUNT,
    ONLY_FILE = 2 << VIEW_COUNT,
};

struct action {
    const char *section; /* starts a new one, unless NULL */
    uint32_t keys[3];
    uint32_t views; /* a bit for each, or none for all; and perhaps ONLY_LIVE or ONLY_FILE */
    action_handler *run;
    int argument;
    enum rank rank;
    const char *label; /* in the key bar */
    const char *help;  /* NULL: its keys join those of the action above */
};

extern const struct action actions[];
extern const size_t action_count;

/* In this session at all, and in its present view. */
bool action_exists(const struct ui *ui, const struct action *action);
bool action_applies(const struct ui *ui, const struct action *action);
const char *key_name(struct arena *arena, uint32_t key);

/* The keys of an action that has help, with those of the actions that join it: "Up Down k j". */
const char *action_keys(struct arena *arena, const struct action *action);

/* Acts on a key or click. The canvas must hold the last frame. */
void ui_press(struct ui *ui, struct input input);

/* act_look.c */
action_handler act_view, act_next_view, act_across, act_down, act_page, act_field, act_find;
action_handler act_sort, act_by, act_transpose, act_timeline, act_events, act_detail, act_stretch;
action_handler act_keep, act_theme, act_help, act_redraw, act_quit;
/* act_time.c */
action_handler act_pause, act_step, act_leap, act_cumulative, act_mark, act_baseline, act_percent;
action_handler act_interval, act_ask_interval, act_clear;
/* act_file.c */
action_handler act_play, act_speed, act_edge, act_seek, act_run, act_save;
/* act_cpus.c */
action_handler act_select, act_select_all, act_select_expression, act_measure, act_pin;
/* act_groups.c */
action_handler act_group, act_add_event, act_add_metric;
/* with their views */
action_handler act_notices, act_dump, act_task_scope, act_task_sort, act_task_find;
action_handler act_output_find;
