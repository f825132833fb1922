/* Tracks which CPUs are online. It notices one that went offline even if it is back already. */
#pragma once

#include "percore/collector/plan.h"

struct hotplug {
    int seqnum_fd, online_fd;
    char seqnum[24]; /* how many uevents the kernel had sent at the last poll */
    struct cpuset watched, changed, online;
    uint64_t *stamps;  /* by CPU, of cpu_online_stamp */
    bool some_offline; /* A measured CPU is offline. */
    char *online_text;
};

/* On failure errno is set, and hotplug_close must still be called. */
bool hotplug_open(struct hotplug *hotplug, const struct machine *machine);
void hotplug_close(const struct hotplug *hotplug);

/* Adds the CPUs of a new plan to those that are watched. */
void hotplug_watch(struct hotplug *hotplug, const struct plan *plan);

/* Returns the CPUs that went or came since the last poll, or NULL. It does not allocate. */
const struct cpuset *hotplug_poll(struct hotplug *hotplug);

/*
 * Adds an interval to the presence of each CPU that was online at both its ends. With `reread`, it
 * first reads which CPUs are online, and returns whether that has changed.
 */
bool hotplug_add_presence(struct hotplug *hotplug, const struct plan *plan, struct snapshot *totals,
                          uint64_t elapsed_ns, bool reread);
