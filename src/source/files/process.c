/* Reads what a process and its descendants used from /proc, which does not tell the CPUs apart. */
#include "process_usage.h"
#include "source/polled.h"

#define USAGE(which) DOMAIN_MACHINE, .has_blind_spells = true, .code = (which)
#define OWN_USAGE(which) USAGE(which), .own = true, .scopes = IN_SCOPE(SCOPE_TASK)

/* A child's time is rounded down to ticks when its parent reaps it. */
#define ROUNDING_NS (2 * TICK_NS)

static const struct quantity quantities[] = {
    {"process.time", "CPU time of the process tree", "s", 1e-9, OWN_USAGE(USAGE_TIME_NS)},
    {"process.user", "The process tree's time in user mode", "s", 1e-9, OWN_USAGE(USAGE_USER_NS),
     .ticks = TICKS_SAMPLED},
    {"process.system", "The process tree's time in the kernel", "s", 1e-9,
     OWN_USAGE(USAGE_SYSTEM_NS), .ticks = TICKS_SAMPLED},
    {"process.page_faults", "Page faults of the process tree", "", 1, OWN_USAGE(USAGE_FAULTS)},
    {"process.context_switches", "Context switches of the process tree", "", 1,
     OWN_USAGE(USAGE_SWITCHES)},
};

/* Findings use this, so that they do not take percore's own CPU time for a disturbance. */
static const struct quantity workload_quantities[] = {
    {"workload.time", "CPU time of the process, or of the command and percore, in any scope", "s",
     1e-9, USAGE(USAGE_TIME_NS)},
};

struct tree_state {
    struct process_tree members;
    bool with_switches;
    struct process_usage now, before;
    struct read_timer timer;
    /*
     * Reaping a child that is not measured adds its whole usage to the parent, in this read or the
     * next. This counts down the reads that may include such a jump.
     */
    uint32_t invalid_reads;
    bool has_lost_children; /* at any time during the run */
};

static void *prepare(struct arena *arena, const struct source_context *context)
{
    struct tree_state *const tree = ARENA_NEW(arena, struct tree_state, 1);

    tree->members = context->target->tree;
    return tree;
}

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    struct tree_state *const tree = value->shared;

    (void)context;
    if (value->quantity == workload_quantities)
        tree->members.without_root = false;
    tree->with_switches |= value->quantity->code == USAGE_SWITCHES;
    value->rounding = *value->quantity->unit ? ROUNDING_NS : 0;
    return availability_present;
}

static bool has_fallen(const struct tree_state *tree)
{
    return tree->now.totals[USAGE_TIME_NS] + ROUNDING_NS < tree->before.totals[USAGE_TIME_NS] ||
           tree->now.totals[USAGE_FAULTS] < tree->before.totals[USAGE_FAULTS];
}

/*
 * Returns whether a child may have ended without leaving its usage to its parent. A fork makes the
 * parent fault, which reveals even a child that lived only between two reads.
 */
static bool loses_children(const struct tree_state *tree)
{
    const struct process_usage *const now = &tree->now, *const before = &tree->before;

    return before->found && (now->autoreap_faults || before->autoreap_faults) &&
           (now->process_id_sum != before->process_id_sum ||
            (now->autoreap_faults != before->autoreap_faults &&
             now->newest_pid != before->newest_pid));
}

static void read_usage(struct tree_state *tree)
{
    uint64_t now_ns = clock_now_ns();

    do
        tree->now = process_usage_read(&tree->members, tree->with_switches);
    while (read_was_paused(&tree->timer, &now_ns));
}

static enum polled_result refresh(void *shared, const struct polled_file *file)
{
    struct tree_state *const tree = shared;

    (void)file;
    tree->before = tree->now;
    read_usage(tree);
    /* A child that was reaped during the walk is missed, and would later count twice. */
    if (has_fallen(tree))
        read_usage(tree);
    if (tree->before.found && tree->now.earlier_child_id_sum != tree->before.earlier_child_id_sum)
        tree->invalid_reads = 2;
    else if (tree->invalid_reads)
        tree->invalid_reads--;
    tree->has_lost_children |= loses_children(tree);
    return tree->now.found ? POLLED_OK : POLLED_FAILED;
}

/* /proc loses the context switches of a thread or child when it ends, so such a read is blind. */
static enum polled_result classify_switches(const struct tree_state *tree)
{
    const struct process_usage *const now = &tree->now, *const before = &tree->before;

    if (!now->lacks_switches && !tree->has_lost_children)
        return POLLED_COMPLETE;
    if (now->has_ended) /* Only the last moments of the process are missing. */
        return POLLED_RESTARTED;
    return before->found && (now->ended_least_ns > before->ended_most_ns ||
                             now->reaped_faults != before->reaped_faults ||
                             now->totals[USAGE_SWITCHES] < before->totals[USAGE_SWITCHES])
               ? POLLED_BLIND
               : POLLED_OK;
}

static enum polled_result read_value(const struct polled_value *value, uint64_t *raw)
{
    const struct tree_state *const tree = value->shared;

    *raw = tree->now.totals[value->quantity->code];
    if (loses_children(tree))
        return POLLED_BLIND;
    if (tree->invalid_reads)
        return POLLED_RESTARTED;
    if (value->quantity->code == USAGE_SWITCHES)
        return classify_switches(tree);
    return has_fallen(tree) ? POLLED_RESTARTED : POLLED_OK;
}

const struct source process_source = {
    "/proc/PID",
    QUANTITIES(quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    .longest_period_ns = TASK_LONGEST_PERIOD_NS,
    POLLER(.prepare = prepare, .refresh = refresh, .open = open_value, .read = read_value,
           .unreadable_cause = "/proc does not show the process"),
};

const struct source workload_source = {
    "/proc/PID",
    QUANTITIES(workload_quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLER(.prepare = prepare, .refresh = refresh, .open = open_value, .read = read_value,
           .unreadable_cause = "there is no command or process"),
};
