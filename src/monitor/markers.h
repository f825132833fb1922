/* Prepares a command for marked regions: their memory, and the library for LIKWID's programs. */
#pragma once

#include "percore/source/regions/memory.h"
#include "state.h"

/* Makes the memory if regions are tracked, and tells the launch how to hand it on. */
bool markers_prepare(struct monitor *monitor, struct launch *launch, struct error *error);
/* Whether the command's threads may count only user mode, although percore may count more. */
bool markers_need_user_mode(struct monitor *monitor);
/* Warns of what the marker library could not count. */
void markers_note_losses(const struct monitor *monitor);
