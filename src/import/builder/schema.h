/* Describes an imported run as a schema, in which each event has a channel of its own. */
#pragma once

#include "imported_run.h"

/* Returns the run as a history, which points into the run. `tool` is the name of the format. */
const struct history *run_builder_history(struct arena *arena, struct run_builder *run,
                                          const char *tool);
