#include "process_usage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "source/common.h"

struct living_threads {
    uint64_t time_ns, switches;
};

static void count_thread(pid_t process, pid_t thread, void *context)
{
    struct living_threads *const living = context;
    struct thread_switches switches;
    char text[16384];

    sysfs_read(text, sizeof(text), "/proc/%d/task/%d/status", process, thread);
    if (process_parse_switches(text, &switches))
        living->switches += switches.all;
    sysfs_read(text, sizeof(text), "/proc/%d/task/%d/schedstat", process, thread);
    living->time_ns += process_parse_schedstat(text).time_ns;
}

/* Unlike /proc, this clock has nanoseconds. It includes the threads that have ended. */
static uint64_t cpu_time_ns(pid_t process)
{
    struct timespec time = {0};
    clockid_t clock;

    if (clock_getcpuclockid(process, &clock) == 0)
        clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static void count_switches(struct process_usage *usage, pid_t process, uint64_t time_ns)
{
    struct living_threads living = {0};

    process_each_thread(process, false, count_thread, &living);
    usage->totals[USAGE_SWITCHES] += living.switches;
    usage->ended_least_ns += MAX(time_ns, living.time_ns) - living.time_ns;
    usage->ended_most_ns += MAX(cpu_time_ns(process), living.time_ns) - living.time_ns;
    usage->lacks_switches |= time_ns > living.time_ns;
}

static uint64_t ns_from_timeval(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

static void count_rusage(struct process_usage *usage, const struct rusage *rusage)
{
    const uint64_t user_ns = ns_from_timeval(rusage->ru_utime);
    const uint64_t system_ns = ns_from_timeval(rusage->ru_stime);
    const uint64_t faults = (uint64_t)(rusage->ru_minflt + rusage->ru_majflt);

    usage->totals[USAGE_TIME_NS] += user_ns + system_ns;
    usage->totals[USAGE_USER_NS] += user_ns;
    usage->totals[USAGE_SYSTEM_NS] += system_ns;
    usage->totals[USAGE_FAULTS] += faults;
    usage->totals[USAGE_SWITCHES] += (uint64_t)(rusage->ru_nvcsw + rusage->ru_nivcsw);
    usage->reaped_faults += faults;
}

/* Adds the full usage of our own zombie child. Only the raw waitid call takes a rusage. */
static bool count_ended_child(struct process_usage *usage, pid_t process)
{
    siginfo_t ended = {0};
    struct rusage rusage = {0};

    if (syscall(SYS_waitid, P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT, &rusage) != 0 ||
        !ended.si_pid)
        return false;
    count_rusage(usage, &rusage);
    return true;
}

static void count_reaped(struct process_usage *usage, pid_t process,
                         const struct process_stat *stat)
{
    struct rusage rusage;

    if (process == getpid() && getrusage(RUSAGE_CHILDREN, &rusage) == 0) {
        count_rusage(usage, &rusage);
        return;
    }
    usage->totals[USAGE_TIME_NS] += (stat->reaped_user_ticks + stat->reaped_system_ticks) * TICK_NS;
    usage->totals[USAGE_USER_NS] += stat->reaped_user_ticks * TICK_NS;
    usage->totals[USAGE_SYSTEM_NS] += stat->reaped_system_ticks * TICK_NS;
    usage->totals[USAGE_FAULTS] += stat->reaped_faults;
    usage->reaped_faults += stat->reaped_faults;
    usage->lacks_switches |= stat->reaped_faults > 0;
}

static void count_process(pid_t process, pid_t thread, void *context)
{
    struct process_usage *const usage = context;
    struct process_stat stat;

    if (thread != process || !process_read_stat(process, 0, &stat))
        return;

    const uint64_t time_ns = cpu_time_ns(process);
    const bool is_zombie = stat.state == 'Z' && stat.thread_count <= 1;

    usage->has_ended = is_zombie && (usage->has_ended || !usage->found);
    usage->found = true;
    usage->process_id_sum += (uint64_t)process;
    usage->autoreap_faults += stat.ignores_children ? stat.faults : 0;
    if (is_zombie && count_ended_child(usage, process))
        return;
    count_reaped(usage, process, &stat);
    usage->totals[USAGE_TIME_NS] += time_ns;
    usage->totals[USAGE_USER_NS] += stat.user_ticks * TICK_NS;
    usage->totals[USAGE_SYSTEM_NS] += stat.system_ticks * TICK_NS;
    usage->totals[USAGE_FAULTS] += stat.faults;
    if (usage->with_switches)
        count_switches(usage, process, time_ns);
}

static uint64_t newest_pid(void)
{
    char text[128];

    sysfs_read(text, sizeof(text), "/proc/loadavg");
    return strtoull(strrchr(text, ' ') ?: "", NULL, 10);
}

struct process_usage process_usage_read(const struct process_tree *tree, bool with_switches)
{
    struct process_usage usage = {.with_switches = with_switches};
    struct process_stat stat;

    if (tree->without_root && process_read_stat(tree->root, 0, &stat)) {
        count_reaped(&usage, tree->root, &stat);
        usage.found = true;
    }
    usage.earlier_child_id_sum = process_each_in_tree(tree, count_process, &usage);
    usage.newest_pid = usage.autoreap_faults ? newest_pid() : 0;
    return usage;
}
