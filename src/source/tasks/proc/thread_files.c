#include "thread_files.h"

#include <errno.h>

#include "percore/base/sysfs.h"

struct usage lasting_usage(uint64_t time_ns, uint64_t faults, uint64_t user_ticks,
                           uint64_t system_ticks)
{
    return (struct usage){{[KEY_TIME_NS] = time_ns,
                           [KEY_FAULTS] = faults,
                           [KEY_USER_NS] = user_ticks * TICK_NS,
                           [KEY_SYSTEM_NS] = system_ticks * TICK_NS}};
}

static bool read_schedstat(pid_t pid, pid_t tid, struct usage *usage)
{
    char text[96];

    if (!sysfs_read(text, sizeof(text), "/proc/%d/task/%d/schedstat", pid, tid))
        return false;

    const struct thread_schedstat totals = process_parse_schedstat(text);

    usage->of[KEY_TIME_NS] = totals.time_ns;
    usage->of[KEY_WAIT_NS] = totals.wait_ns;
    usage->of[KEY_SWITCHES] = totals.turns;
    return true;
}

static bool read_switches(pid_t pid, pid_t tid, struct usage *usage)
{
    struct thread_switches switches = {usage->of[KEY_SWITCHES], UNKNOWN_COUNT};
    char text[16384];

    if (!sysfs_read(text, sizeof(text), "/proc/%d/task/%d/status", pid, tid))
        return false;
    process_parse_switches(text, &switches);
    usage->of[KEY_SWITCHES] = switches.all;
    usage->of[KEY_PREEMPTIONS] = switches.preemptions;
    return true;
}

enum thread_state thread_read_files(pid_t pid, pid_t tid, uint32_t quantities, uint64_t known_ns,
                                    struct usage *usage, struct process_stat *stat)
{
    const bool has_schedstat = quantities & OF_QUANTITY(KEY_WAIT_NS);

    errno = ESRCH;
    if (has_schedstat && !read_schedstat(pid, tid, usage))
        return THREAD_UNREADABLE;
    if (has_schedstat && usage->of[KEY_TIME_NS] == known_ns)
        return THREAD_SLEPT;
    if (!process_read_stat(pid, tid, stat) ||
        (quantities & OF_QUANTITY(KEY_PREEMPTIONS) && !read_switches(pid, tid, usage)))
        return THREAD_UNREADABLE;

    const uint64_t ticks_ns = (stat->user_ticks + stat->system_ticks) * TICK_NS;
    const struct usage more = lasting_usage(has_schedstat ? 0 : ticks_ns, stat->faults,
                                            stat->user_ticks, stat->system_ticks);

    usage_add(usage, &more);
    return THREAD_RAN;
}
