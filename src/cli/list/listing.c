#include "listing.h"

const struct target listing_target = {.scope = SCOPE_SYSTEM, .mode = MODE_ALL, .cgroup_fd = -1};

struct planner *listing_planner(const struct listing *listing)
{
    const struct cpu_list cpus = cpuset_to_list(listing->arena, &listing->machine->allowed);

    return planner_new(listing->catalog, listing->machine, &listing_target, &cpus);
}
