/* The table of actions, from which the keys, the key bar, the help and the manual are all made. */
#pragma once

#include "ui/model/state.h"

/* The key bar shows actions in this order until it is full. */
enum bar_rank {
    BAR_NEVER,
    BAR_FIRST,
    BAR_EARLY,
    BAR_LATE,
    BAR_RANK_COUNT,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order suits the table's rows. */
struct action {
    uint32_t keys[2];
    uint32_t where; /* some of enum key_set, or none for all views; and ONLY_LIVE or ONLY_FILE */
    ui_handler *run;
    int argument;
    enum bar_rank rank;
    const char *label;   /* in the key bar */
    uint32_t bar_only;   /* if not 0, only views with this key set show the label */
    const char *help;    /* if NULL, the keys are listed with those of the action above */
    const char *section; /* if not NULL, the action starts this section of the help */
};

extern const struct action actions[];
extern const size_t action_count;

/* Returns whether an action works in this session and in the present view. */
bool action_applies(const struct ui *ui, const struct action *action);

const char *key_name(struct arena *arena, uint32_t key);

/* Lists the keys that belong to an action's line of the help, as in "Up Down k j". */
const char *action_keys(struct arena *arena, const struct action *action);

/* Acts on a key or a click. The canvas must still hold the last frame. */
void ui_press(struct ui *ui, struct input input);
