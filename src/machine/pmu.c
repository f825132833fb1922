#include "percore/machine/pmu.h"

#include <string.h>

#include "percore/base/sysfs.h"

static enum pmu_kind read_kind(const char *name, struct cpuset *cpus)
{
    if (sysfs_cpuset(cpus, PMU_DIRECTORY "/%s/cpus", name) || strcmp(name, "cpu") == 0)
        return PMU_CORE;
    return sysfs_cpuset(cpus, PMU_DIRECTORY "/%s/cpumask", name) ? PMU_SHARED : PMU_SOFTWARE;
}

struct pmu_list pmu_list_read(struct arena *arena)
{
    const struct name_list entries = sysfs_list(arena, PMU_DIRECTORY);
    struct pmu_list list = {.pmus = ARENA_NEW(arena, struct pmu, entries.count)};

    for (size_t i = 0; i < entries.count; i++) {
        struct pmu *const pmu = &list.pmus[list.count];
        int64_t type;

        if (!sysfs_integer(&type, PMU_DIRECTORY "/%s/type", entries.names[i]))
            continue;
        pmu->name = entries.names[i];
        pmu->type = (uint32_t)type;
        pmu->kind = read_kind(pmu->name, &pmu->cpus);
        list.count++;
    }
    return list;
}

const struct pmu *pmu_find(const struct pmu_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->pmus[i].name, name) == 0)
            return &list->pmus[i];
    return NULL;
}
