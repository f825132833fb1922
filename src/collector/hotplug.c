#include "hotplug.h"

#include <string.h>
#include <unistd.h>

#include "percore/base/sysfs.h"
#include "percore/source/source.h"

void hotplug_open(struct hotplug *hotplug)
{
    hotplug->events_fd = sysfs_open("/sys/kernel/uevent_seqnum");
    hotplug_look(hotplug);
}

void hotplug_close(const struct hotplug *hotplug)
{
    if (hotplug->events_fd >= 0)
        close(hotplug->events_fd);
}

void hotplug_watch(struct hotplug *hotplug, const struct cpuset *cpus)
{
    const struct cpuset newcomers = cpuset_difference(cpus, &hotplug->watched);

    if (hotplug->events_fd < 0)
        return;
    CPUSET_EACH(cpu, &newcomers) {
        hotplug->stamps[cpu] = cpu_online_stamp(cpu);
        cpuset_add(&hotplug->watched, cpu);
    }
}

/* One read tells whether any device has changed, and only then is each CPU asked. */
const struct cpuset *hotplug_look(struct hotplug *hotplug)
{
    char events[sizeof(hotplug->events)] = {0};

    if (hotplug->events_fd < 0 || !sysfs_reread(hotplug->events_fd, events, sizeof(events)) ||
        strcmp(events, hotplug->events) == 0)
        return NULL;
    memcpy(hotplug->events, events, sizeof(events));
    hotplug->changed = (struct cpuset){0};
    CPUSET_EACH(cpu, &hotplug->watched) {
        const uint64_t stamp = cpu_online_stamp(cpu);

        if (stamp != hotplug->stamps[cpu])
            cpuset_add(&hotplug->changed, cpu);
        hotplug->stamps[cpu] = stamp;
    }
    return cpuset_count(&hotplug->changed) ? &hotplug->changed : NULL;
}
