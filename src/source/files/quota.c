/*
 * Reads how often a CPU quota stopped --cgroup, or the cgroup of the measured process. Its
 * ancestors may have quotas too, so the counts are taken from the level that throttled last.
 */
#include <string.h>

#include "cgroup_files.h"
#include "percore/base/cgroup.h"
#include "source/polled.h"

#define NO_QUOTA "there is no CPU quota"

enum {
    LEVEL_LIMIT = 8,
    MEMBERSHIP_BYTES = 4096,
};

enum count {
    PERIODS,
    THROTTLED_PERIODS,
};

#define COUNT(count)                                                                             \
    "", 1, DOMAIN_MACHINE, .own = true, .scopes = IN_SCOPE(SCOPE_TASK) | IN_SCOPE(SCOPE_CGROUP), \
                           .code = (count)

static const struct quantity quantities[] = {
    {"cgroup.periods", "Periods of the cgroup's CPU quota in which it had work", COUNT(PERIODS)},
    {"cgroup.throttled_periods", "Those in which the quota stopped it", COUNT(THROTTLED_PERIODS)},
};

/* A cgroup with a quota. */
struct level {
    const char *folder;
    bool is_read, was_throttled; /* The latter tells of its last periods. */
    struct throttling last;
};

struct quotas {
    struct level levels[LEVEL_LIMIT]; /* the nearest first */
    size_t level_count, chosen;
    struct throttling totals;
    pid_t pid;                         /* 0 for --cgroup */
    char membership[MEMBERSHIP_BYTES]; /* its /proc/PID/cgroup, from which the levels come */
};

static bool read_membership(pid_t pid, char text[MEMBERSHIP_BYTES])
{
    struct process_stat stat;

    /* Version 1 shows a task that is ending in the root. */
    return pid && sysfs_read(text, MEMBERSHIP_BYTES, "/proc/%d/cgroup", pid) &&
           process_read_stat(pid, pid, &stat) && !stat.is_ending;
}

static void *prepare(struct arena *arena, const struct source_context *context)
{
    struct quotas *const quotas = ARENA_NEW(arena, struct quotas, 1);
    const char *path = cgroup_target_path();
    struct quota quota;

    if (context->target->scope == SCOPE_TASK) {
        quotas->pid = context->target->pid;
        path = read_membership(quotas->pid, quotas->membership)
                   ? cgroup_choose_path(arena, quotas->membership)
                   : NULL;
    }
    for (; path && *path && quotas->level_count < LEVEL_LIMIT; path = cgroup_parent(arena, path)) {
        const char *const folder = cgroup_quota_folder(arena, path);

        if (folder && cgroup_read_quota(folder, &quota))
            quotas->levels[quotas->level_count++].folder = folder;
    }
    return quotas;
}

static void take_over(void *shared, const void *previous)
{
    struct quotas *const quotas = shared;
    const struct quotas *const old = previous;

    quotas->totals = old->totals;
    for (size_t i = 0; i < quotas->level_count; i++) {
        for (size_t j = 0; j < old->level_count; j++) {
            const char *const folder = quotas->levels[i].folder;

            if (strcmp(folder, old->levels[j].folder) != 0)
                continue;
            quotas->levels[i] = old->levels[j];
            quotas->levels[i].folder = folder;
            quotas->chosen = j == old->chosen ? i : quotas->chosen;
        }
    }
}

/* Returns the gain, which is 0 if the cgroup has been removed or made again. */
static struct throttling read_level(struct level *level)
{
    const struct throttling last = level->last;
    const bool was_read = level->is_read;
    char text[1024];

    level->is_read = sysfs_read(text, sizeof(text), "%s/cpu.stat", level->folder) &&
                     throttling_parse(text, &level->last);
    if (!was_read || !level->is_read || level->last.periods <= last.periods ||
        level->last.throttled_periods < last.throttled_periods)
        return (struct throttling){0};
    level->was_throttled = level->last.throttled_periods > last.throttled_periods;
    return (struct throttling){level->last.periods - last.periods,
                               level->last.throttled_periods - last.throttled_periods};
}

static enum polled_result refresh(void *shared, const struct polled_file *file)
{
    struct quotas *const quotas = shared;
    struct throttling gains[LEVEL_LIMIT] = {0};
    char membership[MEMBERSHIP_BYTES];

    (void)file;
    if (read_membership(quotas->pid, membership) && strcmp(membership, quotas->membership) != 0)
        return POLLED_LOST;
    for (size_t i = 0; i < quotas->level_count; i++)
        gains[i] = read_level(&quotas->levels[i]);
    for (size_t i = 0; i < quotas->level_count; i++) {
        const struct level *const chosen = &quotas->levels[quotas->chosen];
        const struct throttling *const its = &gains[quotas->chosen];

        if (gains[i].throttled_periods > its->throttled_periods &&
            (its->periods || !chosen->was_throttled || !chosen->is_read))
            quotas->chosen = i;
    }
    quotas->totals.periods += gains[quotas->chosen].periods;
    quotas->totals.throttled_periods += gains[quotas->chosen].throttled_periods;
    return POLLED_OK;
}

static enum polled_result read_value(const struct polled_value *value, uint64_t *raw)
{
    const struct quotas *const quotas = value->shared;

    *raw = value->quantity->code == PERIODS ? quotas->totals.periods
                                            : quotas->totals.throttled_periods;
    return quotas->level_count ? POLLED_OK : POLLED_FAILED;
}

const struct source quota_source = {
    "cpu.stat",
    QUANTITIES(quantities),
    .reads_all_at_once = true,
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    .longest_period_ns = TASK_LONGEST_PERIOD_NS,
    POLLER(.prepare = prepare, .take_over = take_over, .refresh = refresh, .read = read_value,
           .unreadable_cause = NO_QUOTA),
};
