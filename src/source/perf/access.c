#include "percore/source/perf/access.h"

#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "source/common.h"
#include "source/tracepoint/hold.h"
#include "validate.h"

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

struct availability perf_try_open(const struct source_context *context,
                                  const struct encoding *encoding,
                                  const struct perf_location *location)
{
    const enum mode mode = context->target->mode;

    if (sysroot_is_set())
        return availability_unsupported(SYSROOT_OPENS_NOTHING);
    if (passive_forbids(context, (uint32_t)location->cpu))
        return availability_passive;

    const struct encoding stand_in = perf_stand_in(encoding, mode);
    const int leader_fd = encoding->leader ? perf_open(encoding->leader, mode, location, -1) : -1;
    const int fd =
        encoding->leader && leader_fd < 0 ? -1 : perf_open(&stand_in, mode, location, leader_fd);
    const int cause = errno;

    if (leader_fd >= 0)
        close(leader_fd);
    if (fd < 0)
        return perf_explain(context, location, cause);
    if (encoding->type == PERF_TYPE_TRACEPOINT)
        tracepoint_hold(encoding->config[0]);
    close(fd);
    return availability_present;
}

struct availability perf_check_access(const struct source_context *context)
{
    const struct cpuset usable = cpuset_intersection(&context->measured, &context->online);
    const struct perf_location location =
        perf_target_location(context->target, cpuset_next(&usable, 0));

    return perf_try_open(context, &perf_dummy, &location);
}

size_t perf_free_counters(const struct source_context *context, const struct encoding *encoding,
                          uint32_t cpu)
{
    const size_t most_counters = 64;
    struct perf_validator validator = {.arena = context->arena, .context = context};
    struct perf_group copies = {0};

    perf_validator_begin(&validator, cpu);
    do
        perf_group_append(validator.arena, &copies, (struct perf_member){.encoding = encoding});
    while (copies.count <= most_counters && perf_group_runs(&validator, &copies));
    perf_validator_end(&validator);
    return copies.count - 1;
}
