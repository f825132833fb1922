#include "percore/machine/pmu.h"

#include <string.h>

#include "percore/base/sysfs.h"

/* A server has over a hundred PMUs, so no file is opened that the caller does not need. */
static struct pmu_list read_list(struct arena *arena, bool only_cores)
{
    const struct name_list entries = sysfs_list(arena, PMU_DIRECTORY);
    struct pmu_list list = {.pmus = ARENA_NEW(arena, struct pmu, entries.count)};

    for (size_t i = 0; i < entries.count; i++) {
        const char *const name = entries.names[i];
        struct pmu *const pmu = &list.pmus[list.count];
        const bool is_core =
            sysfs_cpuset(&pmu->cpus, PMU_DIRECTORY "/%s/cpus", name) || strcmp(name, "cpu") == 0;
        int64_t type;

        if ((only_cores && !is_core) || !sysfs_integer(&type, PMU_DIRECTORY "/%s/type", name))
            continue;
        pmu->name = name;
        pmu->type = (uint32_t)type;
        pmu->kind = is_core                                                       ? PMU_CORE
                    : sysfs_cpuset(&pmu->cpus, PMU_DIRECTORY "/%s/cpumask", name) ? PMU_SHARED
                                                                                  : PMU_SOFTWARE;
        list.count++;
    }
    return list;
}

struct pmu_list pmu_list_read(struct arena *arena)
{
    return read_list(arena, false);
}

struct pmu_list pmu_list_read_cores(struct arena *arena)
{
    return read_list(arena, true);
}

const struct pmu *pmu_find(const struct pmu_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->pmus[i].name, name) == 0)
            return &list->pmus[i];
    return NULL;
}
