/* A cgroup's cpu.stat, which tells how long it ran but not where. */
#include <fcntl.h>

#include "percore/base/caller.h"
#include "polled.h"

#define FIELD(key) \
    "s", 1e-6, DOMAIN_MACHINE, .own = true, .scopes = IN_SCOPE(SCOPE_CGROUP), .text = (key)

static const struct quantity quantities[] = {
    {"cgroup.time", "CPU time of the cgroup", FIELD("usage_usec")},
    {"cgroup.user", "The cgroup's time in user mode", FIELD("user_usec")},
    {"cgroup.system", "The cgroup's time in the kernel", FIELD("system_usec")},
};

static void *prepare(struct arena *arena, const struct setting *setting, int *fd)
{
    *fd = caller_open_at(setting->target->cgroup_fd, "cpu.stat", O_RDONLY | O_NONBLOCK);
    return polled_fields_new(arena, *fd);
}

static const struct poller poller = {
    .prepare = prepare,
    .refresh = polled_file_refresh,
    .read = tap_read_field,
    .unreadable = "the cgroup has no cpu.stat of cgroup version 2",
};

const struct source cgroup_source = {
    "cpu.stat",
    QUANTITIES(quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLED_BY(poller),
};
