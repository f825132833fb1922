#include "percore/source/perf/event.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const struct pmu software_pmu = {.name = "software", .type = PERF_TYPE_SOFTWARE};

const struct encoding perf_dummy = {
    .pmus = (const struct pmu *const[]){&software_pmu},
    .pmu_count = 1,
    .type = PERF_TYPE_SOFTWARE,
    .config = {PERF_COUNT_SW_DUMMY},
};

static bool happens_in_kernel(const struct encoding *encoding)
{
    const uint64_t config = encoding->config[0];

    return encoding->type == PERF_TYPE_TRACEPOINT ||
           (encoding->type == PERF_TYPE_SOFTWARE &&
            (config == PERF_COUNT_SW_CONTEXT_SWITCHES || config == PERF_COUNT_SW_CPU_MIGRATIONS ||
             config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

/* The software clocks ignore the mode, but a user who may not count the kernel must give one. */
static bool takes_a_mode(const struct encoding *encoding)
{
    return encoding->pmus[0]->kind == PMU_CORE ||
           (encoding->type == PERF_TYPE_SOFTWARE && !happens_in_kernel(encoding));
}

bool perf_is_clock(const struct encoding *encoding)
{
    return encoding->type == PERF_TYPE_SOFTWARE &&
           (encoding->config[0] == PERF_COUNT_SW_CPU_CLOCK ||
            encoding->config[0] == PERF_COUNT_SW_TASK_CLOCK);
}

bool perf_tells_modes_apart(const struct encoding *encoding)
{
    return takes_a_mode(encoding) && !perf_is_clock(encoding);
}

/* Returns the mode in which an event is really opened. */
static enum mode mode_of(const struct encoding *encoding, enum mode run_mode)
{
    if (encoding->has_mode)
        return encoding->mode;
    return takes_a_mode(encoding) ? run_mode : MODE_ALL;
}

struct encoding perf_stand_in(const struct encoding *encoding, enum mode run_mode)
{
    struct encoding stand_in = *encoding;

    /* A kernel that has the dummy event has all those before it. The mode decides the rights. */
    if (encoding->type == PERF_TYPE_SOFTWARE && encoding->config[0] < PERF_COUNT_SW_DUMMY) {
        stand_in.config[0] = PERF_COUNT_SW_DUMMY;
        stand_in.mode = mode_of(encoding, run_mode);
        stand_in.has_mode = true;
    }
    return stand_in;
}

bool perf_same_event(const struct encoding *a, const struct encoding *b, enum mode run_mode)
{
    return a->type == b->type && memcmp(a->config, b->config, sizeof(a->config)) == 0 &&
           mode_of(a, run_mode) == mode_of(b, run_mode);
}

struct perf_location perf_target_location(const struct target *target, uint32_t cpu)
{
    const pid_t pids[] = {
        [SCOPE_SYSTEM] = -1, [SCOPE_TASK] = target->pid, [SCOPE_CGROUP] = target->cgroup_fd};

    return (struct perf_location){
        .pid = pids[target->scope],
        .cpu = target->on_any_cpu ? -1 : (int)cpu,
        .cgroup = target->scope == SCOPE_CGROUP,
        .inherit = target->scope == SCOPE_TASK,
        .on_exec = target->scope == SCOPE_TASK && target->held,
        .reports_exits = target->scope == SCOPE_TASK && target->reports_exits,
    };
}

struct thread_list {
    struct arena *arena;
    struct pid_list ids;
};

static void list_thread(pid_t process, pid_t thread, void *context)
{
    struct thread_list *const list = context;

    (void)process;
    *ARENA_PUSH(list->arena, list->ids.pids, list->ids.count) = thread;
}

struct pid_list perf_target_threads(struct arena *arena, const struct target *target)
{
    struct thread_list list = {.arena = arena};

    if (target->scope == SCOPE_TASK && target->held)
        list_thread(target->pid, target->pid, &list);
    else if (target->scope == SCOPE_TASK)
        process_each_in_tree(&target->tree, list_thread, &list);
    return list.ids;
}

bool perf_has_new_thread(const struct pid_list *now, const struct pid_list *before)
{
    for (size_t i = 0; i < now->count; i++)
        if (!pid_list_has(before, now->pids[i]))
            return true;
    return false;
}

struct perf_event_attr perf_attributes(const struct encoding *encoding, enum mode run_mode,
                                       const struct perf_location *location, bool leads)
{
    const enum mode mode = mode_of(encoding, run_mode);

    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = location->box ? encoding->pmus[location->box]->type : encoding->type,
        .config = encoding->config[0],
        .config1 = encoding->config[1],
        .config2 = encoding->config[2],
        .read_format = PERF_VALUES_FORMAT,
        .disabled = leads,
        .pinned = leads && location->pinned,
        .enable_on_exec = leads && location->on_exec,
        .inherit = location->inherit,
        .inherit_stat = location->reports_exits,
        /* A member that a tracker adds must have the clock of its group. */
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .exclude_user = mode == MODE_KERNEL,
        .exclude_kernel = mode == MODE_USER,
        .exclude_hv = mode != MODE_ALL,
        /* Apple's driver demands this. Other drivers would refuse it, or not count guests. */
        .exclude_guest = text_starts_with(encoding->pmus[0]->name, "apple_"),
    };
}

int perf_open_attr(struct perf_event_attr *attr, const struct perf_location *location,
                   int leader_fd)
{
    return (int)syscall(SYS_perf_event_open, attr, location->pid, location->cpu, leader_fd,
                        PERF_FLAG_FD_CLOEXEC | (location->cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

int perf_open(const struct encoding *encoding, enum mode run_mode,
              const struct perf_location *location, int leader_fd)
{
    struct perf_event_attr attr = perf_attributes(encoding, run_mode, location, leader_fd < 0);

    return perf_open_attr(&attr, location, leader_fd);
}

/* Counting's next plan opens as many descriptors again before it closes any. */
bool perf_may_keep(int fd)
{
    struct rlimit limit;

    errno = EMFILE;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd < limit.rlim_cur / 2;
}
