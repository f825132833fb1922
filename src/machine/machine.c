#include "percore/machine/machine.h"

#include <string.h>

#include "percore/base/sysfs.h"

const char *const domain_names[DOMAIN_COUNT] = {"cpu", "core", "cache", "package", "machine"};

bool machine_is_intel_model(const struct machine *machine, const char *models)
{
    const char model = (char)machine->model;

    return machine->vendor == VENDOR_INTEL && machine->family == 6 && model &&
           strchr(models, model);
}

const char *machine_online_path(const struct machine *machine)
{
    return machine->lxcfs.covers_online ? CPU_DIRECTORY "/offline" : CPU_DIRECTORY "/online";
}

bool machine_parse_online(const struct machine *machine, const char *text, struct cpuset *online)
{
    if (!cpuset_parse(text, online))
        return false;
    if (machine->lxcfs.covers_online)
        *online = cpuset_difference(&machine->present, online);
    return cpuset_count(online);
}

struct cpuset machine_online_now(const struct machine *machine)
{
    struct arena scratch = {0};
    const char *const text = sysfs_text(&scratch, "%s", machine_online_path(machine));
    struct cpuset online;
    const bool valid = machine_parse_online(machine, text ?: "", &online);

    arena_free(&scratch);
    return valid ? online : machine->online;
}

struct cpuset machine_still_online(const struct machine *machine)
{
    const struct cpuset online = machine_online_now(machine);

    return cpuset_intersection(&online, &machine->online);
}

struct cpuset machine_domain_cpus(const struct machine *machine, enum domain domain, uint32_t cpu)
{
    struct cpuset sharers = {0};

    for (uint32_t other = 0; other < machine->cpu_limit; other++)
        if (machine->cpus[other].known &&
            machine->cpus[other].instance[domain] == machine->cpus[cpu].instance[domain])
            cpuset_add(&sharers, other);
    return sharers;
}
