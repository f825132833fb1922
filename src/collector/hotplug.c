#include "hotplug.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/source/sources.h"

#define ONLINE_TEXT_BYTES (CPU_LIMIT * sizeof("8191,") / 2)

bool hotplug_open(struct hotplug *hotplug, const struct machine *machine)
{
    hotplug->stamps = must_have(calloc(machine->cpu_limit, sizeof(*hotplug->stamps)));
    hotplug->online_text = must_have(malloc(ONLINE_TEXT_BYTES));
    hotplug->online = machine->online;
    hotplug->online_fd = sysfs_open("%s", machine_online_path(machine));

    const int cause = errno;

    hotplug->seqnum_fd = sysfs_open("/sys/kernel/uevent_seqnum");
    hotplug_poll(hotplug);
    errno = cause;
    return hotplug->online_fd >= 0 || cause == ENOENT;
}

void hotplug_close(const struct hotplug *hotplug)
{
    if (hotplug->online_fd >= 0)
        close(hotplug->online_fd);
    if (hotplug->seqnum_fd >= 0)
        close(hotplug->seqnum_fd);
    free(hotplug->stamps);
    free(hotplug->online_text);
}

void hotplug_watch(struct hotplug *hotplug, const struct plan *plan)
{
    const struct cpuset added =
        cpuset_difference(&plan->schema->machine->online, &hotplug->watched);

    /* If a CPU that the plan left out is back already, that must show as a change. */
    hotplug->online = cpuset_difference(&hotplug->online, &plan->offline);
    if (hotplug->seqnum_fd < 0)
        return;
    CPUSET_EACH(cpu, &added) {
        hotplug->stamps[cpu] = cpu_online_stamp(cpu);
        cpuset_add(&hotplug->watched, cpu);
    }
}

/* One read tells whether any device has changed. Only then is each CPU checked. */
const struct cpuset *hotplug_poll(struct hotplug *hotplug)
{
    char seqnum[sizeof(hotplug->seqnum)] = {0};

    if (hotplug->seqnum_fd < 0 || !sysfs_reread(hotplug->seqnum_fd, seqnum, sizeof(seqnum)) ||
        strcmp(seqnum, hotplug->seqnum) == 0)
        return NULL;
    memcpy(hotplug->seqnum, seqnum, sizeof(seqnum));
    hotplug->changed = (struct cpuset){0};
    CPUSET_EACH(cpu, &hotplug->watched) {
        const uint64_t stamp = cpu_online_stamp(cpu);

        if (stamp != hotplug->stamps[cpu])
            cpuset_add(&hotplug->changed, cpu);
        hotplug->stamps[cpu] = stamp;
    }
    return cpuset_count(&hotplug->changed) ? &hotplug->changed : NULL;
}

static bool task_has_run_on(const struct snapshot *totals, uint32_t cpu)
{
    for (size_t i = 0; i < totals->schema->channel_count; i++) {
        const struct channel *const channel = &totals->schema->channels[i];
        const uint32_t reading = channel->reading_of_cpu[cpu];

        if (channel->scope == SCOPE_TASK && channel->source == perf_source.name &&
            channel->domain == DOMAIN_CPU && reading != NO_READING &&
            totals->readings[reading].enabled_ns)
            return true;
    }
    return false;
}

bool hotplug_add_presence(struct hotplug *hotplug, const struct plan *plan, struct snapshot *totals,
                          uint64_t elapsed_ns, bool reread)
{
    const struct schema *const schema = plan->schema;
    const struct cpuset before = hotplug->online;

    if (reread && !(sysfs_reread(hotplug->online_fd, hotplug->online_text, ONLINE_TEXT_BYTES) &&
                    machine_parse_online(schema->machine, hotplug->online_text, &hotplug->online)))
        hotplug->online = before;
    hotplug->some_offline = false;
    for (size_t i = 0; i < schema->measured.count; i++) {
        const uint32_t cpu = schema->measured.cpus[i];

        if (!cpuset_has(&hotplug->online, cpu))
            hotplug->some_offline = true;
        else if (cpuset_has(&before, cpu))
            totals->readings[schema->presence_of_cpu[cpu]].watched_ns += elapsed_ns;
    }
    CPUSET_EACH(cpu, &plan->followed)
        if (task_has_run_on(totals, cpu))
            totals->readings[schema->presence_of_cpu[cpu]].watched_ns += elapsed_ns;
    return reread && !cpuset_equal(&before, &hotplug->online);
}
