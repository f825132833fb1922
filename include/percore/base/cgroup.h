/*
 * Translates between the paths of cgroups, as in /proc/PID/cgroup, and their folders. Version 2 has
 * one hierarchy, and version 1 has one for each controller. Any thread may call these functions.
 */
#pragma once

#include <sys/types.h>

#include "percore/base/arena.h"

/* This stands for the hierarchy of version 2 wherever a controller is asked for. */
#define CGROUP_V2 ""

/*
 * Names the folder of --cgroup, as an absolute path without symbolic links. Its hierarchy then
 * comes first when a task's cgroup is chosen. Call it before any thread starts.
 */
void cgroup_set_target(const char *folder);

/* Returns the path of that cgroup, or NULL if there is none or it lies in no known hierarchy. */
const char *cgroup_target_path(void);

/*
 * Chooses from the text of /proc/PID/cgroup the path that tells most about CPU use. That is the one
 * of the controller `cpu`, unless another hierarchy divides that cgroup further.
 */
const char *cgroup_choose_path(struct arena *arena, const char *text);

/* Returns that path for a thread, or NULL if the thread has gone. */
const char *cgroup_read_path(struct arena *arena, pid_t pid, pid_t tid);

/* Whether a path is the ancestor itself, or lies below it. */
bool cgroup_is_within(const char *path, const char *ancestor);

/* Returns NULL for the root. */
const char *cgroup_parent(struct arena *arena, const char *path);

/* Returns the path of the highest cgroup that is mounted, or NULL if the hierarchy is not. */
const char *cgroup_mounted_root(const char *controller);

/* Returns where a cgroup's folder would be, or NULL if no mount of the hierarchy shows it. */
const char *cgroup_folder(struct arena *arena, const char *controller, const char *path);
