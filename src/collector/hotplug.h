/* Noticing CPUs that go offline, even if they are back before the next look. */
#pragma once

#include "percore/base/cpuset.h"

struct hotplug {
    int events_fd;
    char events[24]; /* how many device events the kernel had sent at the last look */
    struct cpuset watched, changed;
    uint64_t stamps[CPU_LIMIT];
};

void hotplug_open(struct hotplug *hotplug);
void hotplug_close(const struct hotplug *hotplug);

/* Adds CPUs to those that are watched. */
void hotplug_watch(struct hotplug *hotplug, const struct cpuset *cpus);

/* The CPUs that went or came since the last look; NULL if none did. Does not allocate. */
const struct cpuset *hotplug_look(struct hotplug *hotplug);
