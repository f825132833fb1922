/* Opening one event, and saying why that failed. */
#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perf.h"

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

/* The clocks ignore the mode, yet need one in order to open without the right to the kernel's. */
static bool takes_a_mode(const struct encoding *encoding)
{
    return encoding->pmus[0]->kind == PMU_CORE ||
           (encoding->type == PERF_TYPE_SOFTWARE && !happens_in_kernel(encoding));
}

bool perf_tells_modes_apart(const struct encoding *encoding)
{
    return takes_a_mode(encoding) && !(encoding->type == PERF_TYPE_SOFTWARE &&
                                       (encoding->config[0] == PERF_COUNT_SW_CPU_CLOCK ||
                                        encoding->config[0] == PERF_COUNT_SW_TASK_CLOCK));
}

/* From Sandy Bridge to Haswell, the events of retired loads and stores leak into the sibling. */
bool perf_halves_counters(const struct machine *machine, const struct encoding *encoding)
{
    enum {
        FIRST_EVENT = 0xd0,
        LAST_EVENT = 0xd3
    };
    static const char models[] = "\x2a\x2d\x3a\x3e\x3c\x3f\x45\x46";
    const uint8_t low_byte = (uint8_t)encoding->config[0];

    if (!machine_is_intel_model(machine, models) || !machine->smt ||
        encoding->pmus[0]->kind != PMU_CORE)
        return false;
    if (encoding->type == PERF_TYPE_HW_CACHE)
        return (low_byte == PERF_COUNT_HW_CACHE_L1D || low_byte == PERF_COUNT_HW_CACHE_DTLB) &&
               encoding->config[0] >> 16 == PERF_COUNT_HW_CACHE_RESULT_ACCESS;
    return low_byte >= FIRST_EVENT && low_byte <= LAST_EVENT;
}

enum mode perf_mode_of(const struct encoding *encoding, enum mode run_mode)
{
    if (encoding->has_mode)
        return encoding->mode;
    return takes_a_mode(encoding) ? run_mode : MODE_ALL;
}

bool perf_same_event(const struct encoding *a, const struct encoding *b, enum mode run_mode)
{
    return a->type == b->type && memcmp(a->config, b->config, sizeof(a->config)) == 0 &&
           perf_mode_of(a, run_mode) == perf_mode_of(b, run_mode);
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
    };
}

struct perf_event_attr perf_attributes(const struct encoding *encoding, enum mode run_mode,
                                       const struct perf_location *location, bool leads)
{
    const enum mode mode = perf_mode_of(encoding, run_mode);

    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = location->box ? encoding->pmus[location->box]->type : encoding->type,
        .config = encoding->config[0],
        .config1 = encoding->config[1],
        .config2 = encoding->config[2],
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leads,
        .pinned = leads && location->pinned,
        .enable_on_exec = leads && location->on_exec,
        .inherit = location->inherit,
        .exclude_user = mode == MODE_KERNEL,
        .exclude_kernel = mode == MODE_USER,
        .exclude_hv = mode != MODE_ALL,
        /* Apple's driver demands it. Others would refuse it, or leave out virtual machines. */
        .exclude_guest = text_starts_with(encoding->pmus[0]->name, "apple_"),
    };
}

int perf_open(const struct encoding *encoding, enum mode run_mode,
              const struct perf_location *location, int leader_fd)
{
    struct perf_event_attr attr = perf_attributes(encoding, run_mode, location, leader_fd < 0);

    return (int)syscall(SYS_perf_event_open, &attr, location->pid, location->cpu, leader_fd,
                        PERF_FLAG_FD_CLOEXEC | (location->cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

struct perf_rights perf_rights_read(struct arena *arena)
{
    const char *const status = sysfs_text(arena, "/proc/self/status");
    int64_t level = 0;
    const bool has_level = sysfs_integer(&level, "/proc/sys/kernel/perf_event_paranoid");

    return (struct perf_rights){
        .capabilities = strtoull(sysfs_field(status, "CapEff") ?: "", NULL, 16),
        .filtered = strtoul(sysfs_field(status, "Seccomp") ?: "", NULL, 10),
        .has_level = has_level,
        .paranoid_level = (int)level,
    };
}

/* The remedy that lowers kernel.perf_event_paranoid to a level, given as a string literal. */
#define LOWER_PARANOID(level) \
    ((struct remedy){"use sudo, or: " SET_PARANOID level, SET_PARANOID level})

static struct availability explain_refusal(struct arena *arena,
                                           const struct perf_location *location, int cause)
{
    const struct perf_rights rights = perf_rights_read(arena);
    const bool has_perfmon = rights.capabilities >> CAP_PERFMON & 1;
    const bool is_admin = rights.capabilities >> CAP_SYS_ADMIN & 1;
    const int paranoid = rights.paranoid_level;

    if (cause != EACCES && rights.filtered)
        return availability_denied(
            "a seccomp filter blocks perf_event_open",
            (struct remedy){"start the container with --cap-add PERFMON", ADD_CAPABILITY});
    if (paranoid > 2 && has_perfmon && !is_admin)
        return availability_denied(
            arena_printf(arena, "kernel.perf_event_paranoid is %d, which CAP_PERFMON does not lift",
                         paranoid),
            LOWER_PARANOID("2"));
    if (location->inherit && kill(location->pid, 0) < 0 && errno == EPERM)
        return availability_denied("the process belongs to another user", remedy_sudo);
    if (paranoid > 0 && !has_perfmon && !is_admin)
        return availability_denied(
            arena_printf(arena, "kernel.perf_event_paranoid is %d", paranoid), LOWER_PARANOID("0"));
    return availability_denied("the kernel refuses it to this user or container",
                               (struct remedy){.advice = "run as root on the host"});
}

static bool can_count_cgroup(const struct perf_location *location)
{
    const int fd = perf_open(&perf_dummy, MODE_ALL, location, -1);

    return fd >= 0 && close(fd) == 0;
}

struct availability perf_explain(const struct source_context *context,
                                 const struct perf_location *location, int cause)
{
    if (is_refusal(cause) || (cause == ENOSYS && sysfs_exists(PMU_DIRECTORY "/software")))
        return explain_refusal(context->arena, location, cause);
    if (location->cgroup && (cause == EBADF || cause == ENOENT) && !can_count_cgroup(location))
        return availability_unsupported(
            "the perf_event controller is not on this cgroup's hierarchy");
    if (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV)
        return availability_unsupported("this CPU's counters have no such event");
    if (cause == EBUSY)
        return availability_denied("another profiler holds the counters",
                                   (struct remedy){.advice = "stop it"});
    return availability_unsupported(
        arena_printf(context->arena, "perf_event_open fails: %s", strerror(cause)));
}
