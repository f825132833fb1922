/* The live view. */
#pragma once

#include "percore/base/sysfs.h"
#include "percore/metric/table.h"
#include "percore/monitor/monitor.h"

struct store;

/* How the live view starts. Zeroed is the built-in default. */
struct ui_settings {
    /* For the monitor's settings, where no option gives them. */
    const struct group *group;
    uint64_t interval_ns;

    enum by by;
    size_t view;
    const struct theme *theme;
    const char *warning; /* about a settings or theme file that was passed over */
};

/* Reads percore.ini. A bad file gives the defaults and a complaint, which the view shows. */
struct ui_settings ui_settings_read(struct arena *arena);

/*
 * --theme: a name, or a file if it holds '/'. One that cannot be found is an error; a file with a
 * bad line gives the default theme and a complaint.
 */
bool ui_settings_set_theme(struct arena *arena, struct ui_settings *settings, const char *name,
                           struct error *error);

/*
 * Shows a started monitor until the user quits, the terminal is lost or measuring ends, and gives
 * the terminal back. If the user chose to end the command, it has been signalled. Groups that the
 * user adds are allocated in `arena`, which must outlive the monitor.
 */
bool ui_run(struct arena *arena, struct monitor *monitor, const struct ui_settings *settings,
            struct error *error);

/* As ui_run, on a file. `arena` must outlive the store. */
bool ui_play(struct arena *arena, struct store *store, const struct ui_settings *settings,
             struct error *error);
