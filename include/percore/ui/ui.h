/* The live view: the full-screen display of a running monitor or of a file. */
#pragma once

#include "percore/metric/table.h"
#include "percore/monitor/monitor.h"

struct store;

/* How the live view starts. Zeroed settings are the built-in defaults. */
struct ui_settings {
    /* The caller passes these two on to the monitor, unless an option overrides them. */
    const struct group *group;
    uint64_t interval_ns;

    enum by by;          /* A kind of key opens the Tasks view. */
    size_t top;          /* Tasks lists this many keys and folds the rest; 0 lists all. */
    const char *sort;    /* the name of the row that sorts Tasks; or NULL */
    const char *region;  /* Tasks starts within this marked region; or NULL. */
    const char *no_keys; /* why a live run has no breakdown, such as "--no-tasks is set"; or NULL */
    size_t view;         /* in the order of the tabs */
    const struct theme *theme;
    const char *warning; /* about a settings or theme file that was ignored */
};

/* Reads percore.ini. A bad file gives the defaults and a warning, which the view shows. */
struct ui_settings ui_settings_read(struct arena *arena);

/* Loads a theme by its name, or from a file if the name holds '/'. It fails if there is no such
 * theme. A file with a bad line gives the default theme and a warning. */
bool ui_settings_set_theme(struct arena *arena, struct ui_settings *settings, const char *name,
                           struct error *error);

/* Shows a started monitor until the user quits, the terminal is lost or measuring ends, and gives
 * the terminal back. If the user chose to end the command, it has been signalled. Groups that the
 * user adds are allocated in `arena`, which must outlive the monitor. */
bool ui_run(struct arena *arena, struct monitor *monitor, const struct ui_settings *settings,
            struct error *error);

/* Works like ui_run, but plays a file. `arena` must outlive the store. */
bool ui_play(struct arena *arena, struct store *store, const struct ui_settings *settings,
             struct error *error);
