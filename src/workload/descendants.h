/* Finds and signals a command's descendants. As their subreaper, percore gets their orphans. */
#pragma once

#include "percore/base/arena.h"
#include "percore/base/process.h"

/* Makes percore a subreaper. Returns the children that it already has, as after a shell's exec. */
struct pid_list descendants_begin(struct arena *arena);
void descendants_end(void);

/* Reaps ended children other than the command. Does not block. */
void descendants_reap_orphans(pid_t command);

/* Lists the orphans that still run after the command's end, but not their children. */
struct pid_list descendants_survivors(struct arena *arena, pid_t command,
                                      const struct pid_list *earlier_children);

/* Signals all descendants but the earlier children's trees. `command` is 0 once it is reaped. */
void descendants_signal(pid_t command, const struct pid_list *earlier_children, int signal_number);
