/* Shows a history through a window of time, or with other groups than its own. */
#pragma once

#include "percore/store/format.h"

/* Applies the window and the groups of the store's settings to a run. */
bool history_filter_run(struct store *store, struct arena *arena, struct run *run,
                        struct error *error);

/* Returns the history with one group in place of its own. */
struct history *history_filter_group(struct arena *arena, const struct history *history,
                                     const struct group *group);
