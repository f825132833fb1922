#include "thread_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/sysfs.h"

struct usage lasting_usage(uint64_t time_ns, uint64_t faults, uint64_t user_ticks,
                           uint64_t system_ticks)
{
    return (struct usage){{[KEY_TIME_NS] = time_ns,
                           [KEY_FAULTS] = faults,
                           [KEY_USER_NS] = user_ticks * TICK_NS,
                           [KEY_SYSTEM_NS] = system_ticks * TICK_NS}};
}

/* The third number counts the times that the thread got a CPU. */
static bool read_schedstat(pid_t pid, pid_t tid, struct usage *usage)
{
    char text[96], *rest = text;

    if (!sysfs_read(text, sizeof(text), "/proc/%d/task/%d/schedstat", pid, tid))
        return false;
    usage->of[KEY_TIME_NS] = strtoull(rest, &rest, 10);
    usage->of[KEY_WAIT_NS] = strtoull(rest, &rest, 10);
    usage->of[KEY_SWITCHES] = strtoull(rest, &rest, 10);
    return true;
}

/* The counts end the file, after a list of groups that may be of any length. */
static bool read_switches(pid_t pid, pid_t tid, struct usage *usage)
{
    char text[16384];

    if (!sysfs_read(text, sizeof(text), "/proc/%d/task/%d/status", pid, tid))
        return false;

    const char *const voluntary = strstr(text, "\nvoluntary_ctxt_switches:");
    const char *const forced = voluntary ? strstr(voluntary, "\nnonvoluntary_ctxt_sw") : NULL;

    usage->of[KEY_PREEMPTIONS] = UNKNOWN_COUNT;
    if (forced && strchr(forced + 1, '\n') && strchr(forced, ':')) {
        usage->of[KEY_PREEMPTIONS] = strtoull(strchr(forced, ':') + 1, NULL, 10);
        usage->of[KEY_SWITCHES] =
            usage->of[KEY_PREEMPTIONS] + strtoull(strchr(voluntary, ':') + 1, NULL, 10);
    }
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
