/* Tells trackers which cgroup a task is in, and whether that counts as the target. */
#pragma once

#include "percore/source/source.h"

/*
 * Returns a path from the root of the hierarchy, or NULL if the task has gone. Under cgroup v1 that
 * includes a zombie, whose cgroup the kernel does not show. If `tid` is 0, the first thread counts.
 */
const char *cgroup_path_of(struct arena *arena, pid_t pid, pid_t tid);

/* Whether a path is that of --cgroup, or lies below it. It makes no system call. */
bool cgroup_holds(const struct target *target, const char *path);
