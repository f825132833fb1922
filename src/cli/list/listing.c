#include "listing.h"

struct planner *listing_planner(const struct listing *listing)
{
    static const struct target target = {.scope = SCOPE_SYSTEM, .mode = MODE_ALL, .cgroup_fd = -1};
    const struct cpu_list cpus = cpuset_to_list(listing->arena, &listing->machine->online);

    return planner_new(listing->catalog, listing->machine, &target, &cpus);
}
