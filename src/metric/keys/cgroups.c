#include "cgroups.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* A cgroup's files are read a moment after the counters, so their times never match exactly. */
#define LEAST_EXACT_COVERAGE 0.95

struct cgroup_counts cgroup_counts_of(struct arena *arena, const struct breakdown *cgroups)
{
    if (!cgroups)
        return (struct cgroup_counts){0};

    const struct breakdown *const copy = breakdown_copy(arena, cgroups);
    struct cgroup_counts counts = {.watched_ns = copy->watched_ns};

    for (size_t i = 0; i < copy->item_count; i++)
        if (copy->items[i].key.kind == KEY_CGROUP && copy->items[i].entry_count)
            *name_index_slot(arena, &counts.entries, copy->items[i].key.cgroup) =
                copy->items[i].entries;
    return counts;
}

/* Returns -1 if the cgroup has no quota, or no work under it. */
static double throttled_share(const struct breakdown_entry *entry)
{
    const uint64_t periods = entry ? breakdown_entry_count(entry, KEY_PERIODS) : 0;

    return periods ? (double)breakdown_entry_count(entry, KEY_THROTTLED_PERIODS) / (double)periods
                   : -1;
}

/* The quota of any ancestor stops a task. A cgroup that has a quota shows its own. */
static const struct breakdown_entry *most_throttled(const struct name_index *cgroups,
                                                    const struct key *key)
{
    const struct breakdown_entry *best = name_index_find(cgroups, key->cgroup);
    char path[PATH_MAX];

    if (key->kind == KEY_CGROUP && throttled_share(best) >= 0)
        return best;
    snprintf(path, sizeof(path), "%s", key->cgroup);
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';

        const struct breakdown_entry *const entry = name_index_find(cgroups, *path ? path : "/");

        if (throttled_share(entry) > throttled_share(best))
            best = entry;
    }
    return best;
}

struct cgroup_value cgroup_value_of(const struct cgroup_counts *cgroups,
                                    const struct folded_key *key, enum key_quantity quantity,
                                    uint64_t length_ns)
{
    const bool is_of_quota = quantity >= KEY_PERIODS && quantity <= KEY_QUOTA_NS;

    if (key->key.kind > KEY_CGROUP || (key->key.kind == KEY_COMMAND && key->has_many_cgroups))
        return (struct cgroup_value){.absence = ABSENT_UNDEFINED};

    const struct breakdown_entry *const entry =
        is_of_quota ? most_throttled(&cgroups->entries, &key->key)
                    : name_index_find(&cgroups->entries, key->key.cgroup);
    const struct key_count *const count = entry ? breakdown_entry_find(entry, quantity) : NULL;

    if (is_of_quota && !count && *key->key.cgroup)
        return (struct cgroup_value){.absence = ABSENT_UNDEFINED};
    if (!count || !count->covered)
        return (struct cgroup_value){.absence = ABSENT_NOT_COUNTED};

    /* An interval lacks a cgroup only if its counts stood still, so that time is not scaled up. */
    const double factor = (double)length_ns / (double)MAX(count->covered, cgroups->watched_ns);
    const double overlap = fmin(factor, 1 / factor);
    const bool is_estimate = count->estimates || key->has_many_cgroups;

    return (struct cgroup_value){PRESENT, (double)count->count * factor,
                                 overlap < LEAST_EXACT_COVERAGE ? overlap
                                 : is_estimate                  ? COVERAGE_OF_A_KEY_ESTIMATE
                                                                : 1};
}
