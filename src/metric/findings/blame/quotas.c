#include "quotas.h"

#include <math.h>

#include "percore/base/cgroup.h"

/* A cgroup is throttled if the periods in which it was stopped fill this share of the step. */
#define THROTTLED_SHARE 0.25

struct throttled_cgroup {
    const struct key *key;
    double values[CULPRIT_VALUE_COUNT];
    struct cpuset cpus; /* Those on which its tasks of the run's scope ran. */
};

struct throttling {
    struct throttled_cgroup *cgroups;
    size_t count;
    struct cpuset cpus; /* Those of all cgroups. */
};

/* A quota also stops the cgroups below its own. In a container, it may be that of "/". */
static bool is_in_cgroup(const struct key *task, const struct key *cgroup)
{
    return *task->cgroup && *cgroup->cgroup && cgroup_is_within(task->cgroup, cgroup->cgroup);
}

static struct cpuset cpus_of_cgroup(struct causes *causes, const struct key *cgroup)
{
    const struct breakdown *const tasks = causes_breakdown(causes, BREAKDOWN_TASKS);
    struct cpuset cpus = {0};

    EACH_ITEM(item, tasks) {
        if (!key_in_scope(&item->key, causes->schema->scope) || !is_in_cgroup(&item->key, cgroup))
            continue;
        EACH_ENTRY(entry, item)
            if (entry->cpu < causes->cpu_limit && entry_amount(entry, KEY_TIME_NS) > 0)
                cpuset_add(&cpus, entry->cpu);
    }
    return cpus;
}

static const struct throttling *find_throttling(struct causes *causes)
{
    if (causes->throttling)
        return causes->throttling;

    const struct breakdown *const cgroups = causes_breakdown(causes, BREAKDOWN_CGROUPS);
    struct throttling *const all = ARENA_NEW(causes->arena, struct throttling, 1);

    EACH_ITEM(item, cgroups) {
        const double periods = item_amount(item, KEY_PERIODS, NULL);
        const double period_ns = item_amount(item, KEY_PERIOD_NS, NULL);
        const double share =
            periods > 0 ? item_amount(item, KEY_THROTTLED_PERIODS, NULL) / periods : 0;
        /* A read that was put off covers more than the step. */
        const double time_ns =
            fmax(item_amount(item, KEY_POLLED_NS, NULL), (double)causes->step_ns);

        if (item->key.kind != KEY_CGROUP || share * period_ns < THROTTLED_SHARE * time_ns)
            continue;

        const struct throttled_cgroup cgroup = {
            &item->key,
            {100 * share, 100 * item_amount(item, KEY_QUOTA_NS, NULL) / period_ns},
            cpus_of_cgroup(causes, &item->key)};

        *ARENA_PUSH(causes->arena, all->cgroups, all->count) = cgroup;
        all->cpus = cpuset_union(&all->cpus, &cgroup.cpus);
    }
    return causes->throttling = all;
}

bool quotas_throttle_cpu(struct causes *causes, uint32_t cpu)
{
    return cpuset_has(&find_throttling(causes)->cpus, cpu);
}

bool quotas_throttle_task(struct causes *causes, const struct key *task)
{
    const struct throttling *const all = find_throttling(causes);

    for (size_t i = 0; i < all->count; i++)
        if (is_in_cgroup(task, all->cgroups[i].key))
            return true;
    return false;
}

struct culprits *blame_quotas(struct causes *causes, const struct effect *effect)
{
    const struct throttling *const all = find_throttling(causes);
    struct suspects suspects = {.arena = causes->arena};

    for (size_t i = 0; i < all->count; i++) {
        const struct throttled_cgroup *const it = &all->cgroups[i];
        const struct cpuset shown = cpuset_intersection(&it->cpus, &effect->cpus);

        if (cpuset_count(&shown))
            suspects_add(&suspects, it->key, it->values[0] / 100 * (double)causes->step_ns,
                         it->values);
    }
    return suspects_select_all(&suspects, causes->step_ns);
}
