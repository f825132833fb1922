/* Knows the files that tell of a cgroup's CPU quota and of pressure, in versions 1 and 2. */
#pragma once

#include <stdint.h>

#include "percore/base/arena.h"

/* The cgroup may run for `quota_ns` in each period. */
struct quota {
    uint64_t quota_ns, period_ns;
};

struct throttling {
    uint64_t periods, throttled_periods;
};

enum resource {
    RESOURCE_CPU,
    RESOURCE_MEMORY,
    RESOURCE_IO,
    RESOURCE_COUNT,
};

/* As in /proc/pressure/NAME and in a cgroup's NAME.pressure. */
extern const char *const resource_names[RESOURCE_COUNT];

/* Returns the folder with a cgroup's quota and cpu.stat, or NULL if no mount shows it. */
const char *cgroup_quota_folder(struct arena *arena, const char *path);

/* Returns false if the cgroup has no quota of its own. */
bool cgroup_read_quota(const char *folder, struct quota *quota);

/* Parses cpu.stat. */
bool throttling_parse(const char *text, struct throttling *throttling);

/* Finds the time for which some task has stalled. */
bool pressure_parse(const char *text, uint64_t *some_ns);
