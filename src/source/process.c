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

/* A command's orphans come to us, so its tree is ours. What our own reads cost is in it too. */
static const struct quantity workload_quantities[] = {
    {"workload.time", "CPU time of the process, or of the command and percore, in any scope", "s",
     PROC_TICK_S, DOMAIN_MACHINE, .code = TIME},
};

struct census {
    bool with_switches; /* they cost a file for each thread */
    uint64_t totals[TOTAL_COUNT];
    /* Both change when a thread or child ends, which takes its context switches with it. */
    uint64_t thread_id_sum, reaped_faults;
};

struct tree {
    pid_t root;
    struct census now, before;
};

static void *prepare(struct arena *arena, const struct setting *setting, int *fd)
{
    struct tree *const tree = ARENA_NEW(arena, struct tree, 1);

    *fd = -1;
    tree->root = setting->target->pid;
    tree->now.with_switches = true;
    return tree;
}

static void *prepare_workload(struct arena *arena, const struct setting *setting, int *fd)
{
    struct tree *const tree = prepare(arena, setting, fd);

    tree->now.with_switches = false;
    tree->root = setting->target->is_command ? getpid() : tree->root;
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

static void count_thread(pid_t process, pid_t thread, void *context)
{
    struct census *const census = context;
    struct process_stat stat;

    census->thread_id_sum += (uint64_t)thread;
    census->totals[SWITCHES] += census->with_switches ? switches_of(process, thread) : 0;
    if (thread != process || !process_read_stat(process, 0, &stat))
        return;
    census->totals[USER_TIME] += stat.user_ticks + stat.reaped_user_ticks;
    census->totals[SYSTEM_TIME] += stat.system_ticks + stat.reaped_system_ticks;
    census->totals[TIME] = census->totals[USER_TIME] + census->totals[SYSTEM_TIME];
    census->totals[FAULTS] += stat.faults + stat.reaped_faults;
    census->reaped_faults += stat.reaped_faults;
}

static bool refresh(void *state)
{
    struct tree *const tree = state;

    tree->before = tree->now;
    tree->now = (struct census){.with_switches = tree->before.with_switches};
    return tree->root && process_each_thread(tree->root, true, count_thread, &tree->now);
}

static enum tap_result read_tap(void *state, const struct tap *tap, uint64_t *value)
{
    const struct tree *const tree = state;
    const bool same_threads = tree->now.thread_id_sum == tree->before.thread_id_sum &&
                              tree->now.reaped_faults == tree->before.reaped_faults;

    *value = tree->now.totals[tap->quantity->code];
    return tap->quantity->code == SWITCHES && !same_threads ? TAP_RESTART : TAP_VALUE;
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
