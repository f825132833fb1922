#include "cgroup_path.h"

#include "percore/base/cgroup.h"

const char *cgroup_path_of(struct arena *arena, pid_t pid, pid_t tid)
{
    return cgroup_read_path(arena, pid, tid ?: pid);
}

bool cgroup_holds(const struct target *target, const char *path)
{
    return target->scope == SCOPE_CGROUP && path &&
           cgroup_is_within(path, cgroup_target_path() ?: target->cgroup_path);
}
