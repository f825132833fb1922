/* The live view. */
#pragma once

#include "percore/metric/table.h"
#include "percore/monitor/monitor.h"

/*
 * Shows a started monitor until the user quits, the terminal is lost or measuring ends, and gives
 * the terminal back. If the user chose to end the command, it has been signalled. Groups that the
 * user adds are allocated in `arena`, which must outlive the monitor.
 */
bool ui_run(struct arena *arena, struct monitor *monitor, enum by by, struct error *error);

/* Whether $TERM can show the view. Ask before a command is started. */
bool ui_check_terminal(struct error *error);
