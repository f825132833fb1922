#include "run_time.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "schedstat.h"

/* Only the root of a hierarchy has a release agent. A container may see just its own cgroup. */
#define CPUACCT_ROOT_MARK "/sys/fs/cgroup/cpuacct/release_agent"
#define CPUACCT_PATH "/sys/fs/cgroup/cpuacct/cpuacct.usage_percpu"

struct cpu_account {
    bool has_run_time, has_last;
    uint64_t run_ns, last_run_ns;
    struct sampled_times last;
    int64_t longest_slice_ns; /* How long the slice that is running can have lasted. */
    int64_t slice_ns;         /* How much of that slice has been counted as busy. */
    int64_t correction_ns;
};

struct run_time {
    const struct machine *machine;
    bool has_cpuacct; /* It is updated at each tick, and schedstat only at a context switch. */
    struct polled_file file;
    struct cpu_account *cpus;
};

static bool samples_idle_time(void)
{
    char command_line[4096];

    if (kernel_is_at_least("7.2"))
        return true;
    sysfs_read(command_line, sizeof(command_line), "/proc/cmdline");
    return !fnmatch("?(* )nohz=off?( *)", text_trim(command_line), FNM_EXTMATCH);
}

struct run_time *run_time_new(struct arena *arena, const struct machine *machine)
{
    if (!samples_idle_time())
        return NULL;

    struct run_time *const run_time = ARENA_NEW(arena, struct run_time, 1);

    run_time->machine = machine;
    run_time->has_cpuacct = access(CPUACCT_ROOT_MARK, F_OK) == 0;
    run_time->file = polled_file_new(
        arena, sysfs_open("%s", run_time->has_cpuacct ? CPUACCT_PATH : SCHEDSTAT_PATH), 0);
    run_time->cpus = ARENA_NEW(arena, struct cpu_account, machine->cpu_limit);
    return run_time;
}

const struct polled_file *run_time_file(const struct run_time *run_time)
{
    return &run_time->file;
}

bool run_time_is_exact(const struct run_time *run_time)
{
    return run_time->has_cpuacct;
}

void run_time_take_over(struct run_time *run_time, const struct run_time *previous)
{
    memcpy(run_time->cpus, previous->cpus, run_time->machine->cpu_limit * sizeof(*run_time->cpus));
}

static void set_run_time(struct run_time *run_time, uint64_t cpu, uint64_t run_ns)
{
    if (cpu < run_time->machine->cpu_limit) {
        run_time->cpus[cpu].has_run_time = true;
        run_time->cpus[cpu].run_ns = run_ns;
    }
}

static void parse_cpuacct(struct run_time *run_time, char *rest)
{
    for (uint32_t cpu = 0; isdigit((unsigned char)rest[strspn(rest, " ")]); cpu++)
        set_run_time(run_time, cpu, strtoull(rest, &rest, 10));
}

static void parse_schedstat(struct run_time *run_time, char *rest)
{
    for (struct schedstat_line line; schedstat_next(&rest, &line);)
        set_run_time(run_time, line.cpu, line.run_ns);
}

void run_time_parse(struct run_time *run_time)
{
    for (uint32_t cpu = 0; cpu < run_time->machine->cpu_limit; cpu++)
        run_time->cpus[cpu].has_run_time = false;
    (run_time->has_cpuacct ? parse_cpuacct : parse_schedstat)(run_time, run_time->file.text);
}

static void correct(struct cpu_account *account, struct sampled_times now, bool is_updated_at_ticks)
{
    const int64_t wall_ns = (int64_t)(now.wall_ns - account->last.wall_ns);
    const int64_t sampled_ns = (int64_t)(now.busy_ns - account->last.busy_ns);
    const int64_t run_ns = (int64_t)(account->run_ns - account->last_run_ns);
    const int64_t least_ns = run_ns - account->slice_ns;

    if (is_updated_at_ticks)
        account->longest_slice_ns = TICK_NS;
    else
        account->longest_slice_ns = wall_ns + (run_ns ? 0 : account->longest_slice_ns);

    const int64_t most_ns =
        least_ns + account->longest_slice_ns + (int64_t)(now.irq_ns - account->last.irq_ns);
    /* A slice that began before the first read is reported whole, and may exceed the wall time. */
    const int64_t busy_ns = MIN(MAX(least_ns, MIN(sampled_ns, most_ns)), wall_ns);

    account->slice_ns = MAX(0, MIN(busy_ns - least_ns, account->longest_slice_ns));
    account->correction_ns += busy_ns - sampled_ns;
}

int64_t run_time_correction_ns(struct run_time *run_time, uint32_t cpu, struct sampled_times now)
{
    struct cpu_account *const account = &run_time->cpus[cpu];
    /* An isolated CPU may run without ticks. */
    const bool ticks = !cpuset_has(&run_time->machine->isolated, cpu);

    if (account->has_run_time && account->has_last)
        correct(account, now, run_time->has_cpuacct && ticks);
    account->has_last = account->has_run_time;
    account->last = now;
    account->last_run_ns = account->run_ns;
    return account->correction_ns;
}
