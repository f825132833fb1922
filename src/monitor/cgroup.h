/* Opens the folders of the cgroup that is measured. */
#pragma once

#include "percore/source/source.h"

/* The target's path is a folder, or a cgroup's name as /proc/PID/cgroup gives it. */
bool cgroup_open(struct target *target, struct error *error);

/* If the cgroup was removed and made again, this opens the new one and returns true. */
bool cgroup_reopen(struct target *target);
void cgroup_close(const struct target *target);
