/* /proc/PID: what a process and its descendants used, but not on which CPU. */
#include "percore/base/process.h"

#include <stdlib.h>
#include <unistd.h>

#include "polled.h"

enum total {
    TIME,
    USER_TIME,
    SYSTEM_TIME,
    FAULTS,
    SWITCHES,
    TOTAL_COUNT
};

#define TOTAL(which) DOMAIN_MACHINE, .own = true, .scopes = IN_SCOPE(SCOPE_TASK), .code = (which)

static const struct quantity quantities[] = {
    {"process.time", "CPU time of the process tree", "s", PROC_TICK_S, TOTAL(TIME)},
    {"process.user", "The process tree's time in user mode", "s", PROC_TICK_S, TOTAL(USER_TIME)},
    {"process.system", "The process tree's time in the kernel", "s", PROC_TICK_S,
     TOTAL(SYSTEM_TIME)},
    {"process.page_faults", "Page faults of the process tree", "", 1, TOTAL(FAULTS)},
    {"process.context_switches", "Context switches of the tree's living threads", "", 1,
     TOTAL(SWITCHES)},
};

/* For findings, which must not take what our own reads cost for a disturbance. */
static const struct quantity workload_quantities[] = {
    {"workload.time", "CPU time of the process, or of the command and percore, in any scope", "s",
     PROC_TICK_S, DOMAIN_MACHINE, .code = TIME},
};

struct census {
    bool with_switches; /* they cost a file for each thread */
    bool found;
    uint64_t totals[TOTAL_COUNT];
    /* Both change when a thread or child ends, which takes its context switches with it. */
    uint64_t thread_id_sum, reaped_faults;
    uint64_t stranger_id_sum;
};

struct tree {
    struct process_tree members;
    struct census now, before;
    /* A stranger leaves all its past to the parent that reaps it, which may show one read later. */
    uint32_t spoilt_reads;
};

static void *prepare(struct arena *arena, const struct setting *setting, int *fd)
{
    struct tree *const tree = ARENA_NEW(arena, struct tree, 1);

    *fd = -1;
    tree->members = setting->target->tree;
    tree->now.with_switches = true;
    return tree;
}

static void *prepare_workload(struct arena *arena, const struct setting *setting, int *fd)
{
    struct tree *const tree = prepare(arena, setting, fd);

    tree->now.with_switches = false;
    tree->members.without_root = false;
    return tree;
}

static uint64_t switches_of(pid_t process, pid_t thread)
{
    static const char *const keys[] = {"voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"};
    const int fd = sysfs_open("/proc/%d/task/%d/status", process, thread);
    char status[16384];
    uint64_t switches = 0;

    if (fd < 0)
        return 0;
    sysfs_reread(fd, status, sizeof(status));
    close(fd);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        switches += strtoull(sysfs_field(status, keys[i]) ?: "", NULL, 10);
    return switches;
}

static void count_process(struct census *census, pid_t process, bool with_its_own)
{
    struct process_stat stat;

    if (!process_read_stat(process, 0, &stat))
        return;
    census->totals[USER_TIME] += with_its_own * stat.user_ticks + stat.reaped_user_ticks;
    census->totals[SYSTEM_TIME] += with_its_own * stat.system_ticks + stat.reaped_system_ticks;
    census->totals[TIME] = census->totals[USER_TIME] + census->totals[SYSTEM_TIME];
    census->totals[FAULTS] += with_its_own * stat.faults + stat.reaped_faults;
    census->reaped_faults += stat.reaped_faults;
    census->found = true;
}

static void count_thread(pid_t process, pid_t thread, void *context)
{
    struct census *const census = context;

    census->thread_id_sum += (uint64_t)thread;
    census->totals[SWITCHES] += census->with_switches ? switches_of(process, thread) : 0;
    if (thread == process)
        count_process(census, process, true);
}

static void take_census(struct tree *tree)
{
    tree->now = (struct census){.with_switches = tree->before.with_switches};
    if (tree->members.without_root)
        count_process(&tree->now, tree->members.root, false);
    tree->now.stranger_id_sum = process_each_in_tree(&tree->members, count_thread, &tree->now);
}

static bool refresh(void *state)
{
    struct tree *const tree = state;

    tree->before = tree->now;
    take_census(tree);
    /* A child that was reaped during the walk is in neither place, and would later count twice. */
    if (tree->now.totals[TIME] < tree->before.totals[TIME] ||
        tree->now.totals[FAULTS] < tree->before.totals[FAULTS])
        take_census(tree);
    if (tree->before.found && tree->now.stranger_id_sum != tree->before.stranger_id_sum)
        tree->spoilt_reads = 2;
    else if (tree->spoilt_reads)
        tree->spoilt_reads--;
    return tree->now.found;
}

static enum tap_result read_tap(void *state, const struct tap *tap, uint64_t *value)
{
    const struct tree *const tree = state;
    const bool same_threads = tree->now.thread_id_sum == tree->before.thread_id_sum &&
                              tree->now.reaped_faults == tree->before.reaped_faults;

    *value = tree->now.totals[tap->quantity->code];
    return (tap->quantity->code == SWITCHES ? same_threads : !tree->spoilt_reads) ? TAP_VALUE
                                                                                  : TAP_RESTART;
}

static const struct poller poller = {
    .prepare = prepare,
    .refresh = refresh,
    .read = read_tap,
    .unreadable = "/proc does not show the process",
};

const struct source process_source = {
    "/proc/PID",
    QUANTITIES(quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    .longest_period_ns = NS_PER_S / 4, /* what it does after the last read is lost with it */
    POLLED_BY(poller),
};

static const struct poller workload_poller = {
    .prepare = prepare_workload,
    .refresh = refresh,
    .read = read_tap,
    .unreadable = "there is no command or process",
};

const struct source workload_source = {
    "/proc/PID",
    QUANTITIES(workload_quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLED_BY(workload_poller),
};
