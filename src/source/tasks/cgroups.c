/*
 * Tracks the quotas and the pressure of the cgroups whose tasks ran, and of their ancestors. It
 * reads every cgroup once, at the start, and later mostly those that are at work.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cgroup_tree.h"
#include "percore/base/cgroup.h"
#include "percore/base/sysfs.h"
#include "percore/source/tracker.h"
#include "source/pacer.h"

/* This is above the period of breakdowns, so that a run with short intervals never walks again. */
#define SHORTEST_PERIOD_NS (BREAKDOWN_PERIOD_NS * 3 / 2)
/* A run that may last for days reads between its seconds only while a quota is at work. */
#define CALM_PERIOD_NS (NS_PER_S * 5 / 4)
#define LONGEST_REST_NS NS_PER_S

enum {
    QUIET_READS = 32, /* So many other cgroups are read in turn, within a long interval. */
    REPORTS_PER_TURN = 256,
    PERIOD_PER_COST = 200,
};

struct cgroup_tracker {
    struct tracker base;
    struct cgroup_tree tree;
    struct pacer pacer;
    uint64_t calm_period_ns;
    size_t next_quiet, report_count;
    uint64_t reported_ns; /* when gains were last reported; 0 before the start */
    uint64_t rest_ns;     /* The next report is put off for so long, as reading was costly. */
};

static bool is_at_work(const struct cgroup *cgroup)
{
    return cgroup->has_run || cgroup->has_descendant_run || cgroup->is_active;
}

/* A removed cgroup takes its files with it, so they are also read within a long interval. */
static void drain(struct tracker *base, struct breakdown_sum *sum)
{
    struct cgroup_tracker *const tracker = (struct cgroup_tracker *)base;
    struct cgroup_tree *const tree = &tracker->tree;
    const uint64_t began_cpu_ns = pacer_cpu_time_ns();

    (void)sum;
    cgroup_tree_walk(tree);
    for (size_t i = 0; i < tree->count && !*tree->waiting_ends; i++) {
        struct cgroup *const cgroup = tree->cgroups[i];
        const size_t turn = (i + tree->count - tracker->next_quiet % tree->count) % tree->count;

        if (!cgroup->read_ns || cgroup->has_moved || is_at_work(cgroup) || turn < QUIET_READS)
            cgroup_read(tree, cgroup);
    }
    tracker->next_quiet += QUIET_READS;
    pacer_rearm(&tracker->pacer, began_cpu_ns);
}

/* Ancestors are read even without a quota, or old gains would show when a task of theirs runs. */
static void mark_lineage(struct cgroup_tree *tree, const struct key *key)
{
    struct arena scratch = {0};
    const bool is_workloads = key->owner == OWNER_WORKLOAD;

    for (const char *path = key->cgroup; path; path = cgroup_parent(&scratch, path)) {
        struct cgroup *const cgroup = cgroup_tree_get(tree, path);

        if (!cgroup)
            continue;

        const bool was_marked = cgroup->has_run || cgroup->has_descendant_run;

        *(path == key->cgroup ? &cgroup->has_run : &cgroup->has_descendant_run) = true;
        if (was_marked && cgroup->is_workloads >= is_workloads)
            break;
        cgroup->is_workloads |= is_workloads;
    }
    arena_free(&scratch);
}

static void report(struct cgroup *cgroup, uint64_t polled_ns, struct breakdown_sum *sum)
{
    const bool has_quota = cgroup->quantities & OF_CGROUP_QUANTITY(KEY_PERIODS);
    struct key key = key_other(cgroup->is_workloads ? OWNER_WORKLOAD : OWNER_OTHERS, 0);
    struct key_count counts[CGROUP_QUANTITY_COUNT] = {
        {KEY_POLLED_NS, 0, polled_ns, .covered = polled_ns}};
    size_t count = 1;

    if (!cgroup->has_run && !cgroup->is_active && !has_quota)
        return;
    key.kind = KEY_CGROUP;
    key.cgroup = cgroup->path;
    for (uint32_t i = 1; i < CGROUP_QUANTITY_COUNT; i++) {
        const uint32_t quantity = KEY_POLLED_NS + i;

        /* A longer stall than the interval began while no task that we track was there. */
        if (quantity >= KEY_PRESSURE_CPU_NS && cgroup->gains[i] > polled_ns + BREAKDOWN_PERIOD_NS)
            continue;
        if (cgroup->quantities & OF_CGROUP_QUANTITY(quantity))
            counts[count++] =
                (struct key_count){quantity, cgroup->is_gone ? ESTIMATE_INCOMPLETE : 0,
                                   cgroup->gains[i], .covered = polled_ns};
    }
    if (count > 1)
        breakdown_sum_add(sum, &key, NO_CPU, counts, count);
    /* Tasks that are stopped or stalled do not run, so it is read until its counts stand still. */
    cgroup->is_active = cgroup->has_run || cgroup->has_descendant_run || cgroup->has_moved;
}

static void report_all(struct cgroup_tracker *tracker, struct breakdown_sum *sum)
{
    struct cgroup_tree *const tree = &tracker->tree;

    tracker->pacer.shortest_period_ns = tracker->calm_period_ns;
    for (size_t i = 0; i < tree->count; i++) {
        struct cgroup *const cgroup = tree->cgroups[i];
        /* The others are read in turn, so that removed ones are forgotten in the end. */
        const bool has_turn =
            !tracker->reported_ns || (i + tracker->report_count) % REPORTS_PER_TURN == 0;

        if (is_at_work(cgroup) || (has_turn && !*tree->waiting_ends))
            cgroup_read(tree, cgroup);
        if (is_at_work(cgroup))
            report(cgroup, cgroup->read_ns - MAX(cgroup->since_ns, tracker->reported_ns), sum);
        if (cgroup->gains[KEY_PERIODS - KEY_POLLED_NS])
            tracker->pacer.shortest_period_ns = SHORTEST_PERIOD_NS;
        memset(cgroup->gains, 0, sizeof(cgroup->gains));
        cgroup->quantities = 0;
        cgroup->since_ns = cgroup->read_ns;
        cgroup->has_run = cgroup->has_descendant_run = false;
        cgroup->is_workloads &= cgroup->is_active;
    }
    tracker->report_count++;
    cgroup_tree_prune(tree);
}

static void end_interval(struct tracker *base, const struct interval_end *end,
                         struct breakdown_sum *sum)
{
    struct cgroup_tracker *const tracker = (struct cgroup_tracker *)base;
    const uint64_t began_cpu_ns = pacer_cpu_time_ns();

    for (size_t i = 0; end->tasks && i < end->tasks->item_count; i++)
        if (*end->tasks->items[i].key.cgroup == '/')
            mark_lineage(&tracker->tree, &end->tasks->items[i].key);
    if (!tracker->reported_ns)
        cgroup_tree_walk(&tracker->tree);
    if (end->is_last || end->clock_ns >= tracker->reported_ns + tracker->rest_ns) {
        report_all(tracker, sum);
        tracker->rest_ns = MIN((pacer_cpu_time_ns() - began_cpu_ns) * PERIOD_PER_COST,
                               tracker->reported_ns ? LONGEST_REST_NS : 0);
        tracker->reported_ns = end->clock_ns;
    }
    pacer_postpone(&tracker->pacer);
}

static struct tracker *open_tracker(const struct tracker_type *type,
                                    const struct tracker_context *context)
{
    char text[256];

    if (sysroot_is_set() || (!cgroup_mounted_root("cpu") && !cgroup_mounted_root(CGROUP_V2)))
        return NULL;

    struct cgroup_tracker *const tracker = must_have(calloc(1, sizeof(*tracker)));

    tracker->pacer = pacer_new(context->level, context->target);
    tracker->calm_period_ns = context->level == TRACKING_ON ? CALM_PERIOD_NS : SHORTEST_PERIOD_NS;
    tracker->base =
        (struct tracker){.type = type, .owners = OF_ALL_OWNERS, .fd = tracker->pacer.fd};
    tracker->tree.waiting_ends = context->waiting_ends;
    /* Findings do not use pressure. */
    tracker->tree.with_pressure =
        context->level >= TRACKING_ON && sysfs_read(text, sizeof(text), "/proc/pressure/cpu");
    return &tracker->base;
}

static void close_tracker(struct tracker *base)
{
    struct cgroup_tracker *const tracker = (struct cgroup_tracker *)base;

    pacer_close(&tracker->pacer);
    cgroup_tree_free(&tracker->tree);
    free(tracker);
}

const struct tracker_type cgroup_tracker = {BREAKDOWN_CGROUPS, .open = open_tracker, .drain = drain,
                                            .end_interval = end_interval, .close = close_tracker};
