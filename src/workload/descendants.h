/* A command's descendants. percore adopts their orphans, so each is found below percore itself. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "percore/base/arena.h"
#include "percore/base/process.h"

/* Starts adopting. Returns the strangers: children that percore has already, as after `exec`. */
struct pid_list descendants_begin(struct arena *arena);
void descendants_end(void);

/* Reaps ended children other than the command. Does not block. */
void descendants_reap_orphans(pid_t command);

/* The orphans that still run once the command has ended. Their own children are not listed. */
struct pid_list descendants_survivors(struct arena *arena, pid_t command,
                                      const struct pid_list *earlier_children);

/* Signals all but the strangers and their trees. `command` is 0 once it has been reaped. */
void descendants_signal(pid_t command, const struct pid_list *earlier_children, int signal_number);
