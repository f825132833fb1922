/* Learning whether an event can be counted, by trying. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "perf.h"

static struct availability try_open(const struct source_context *context,
                                    const struct encoding *encoding,
                                    const struct perf_location *location)
{
    const enum mode mode = context->target->mode;

    if (sysroot_is_set())
        return availability_unsupported(SYSROOT_OPENS_NOTHING);
    if (context->target->passive && cpuset_has(&context->measured, (uint32_t)location->cpu))
        return availability_passive();

    const int leader_fd = encoding->leader ? perf_open(encoding->leader, mode, location, -1) : -1;
    const int fd =
        encoding->leader && leader_fd < 0 ? -1 : perf_open(encoding, mode, location, leader_fd);
    const int cause = errno;

    if (leader_fd >= 0)
        close(leader_fd);
    if (fd < 0)
        return perf_explain(context, location, cause);
    close(fd);
    return availability_present;
}

struct availability perf_check_access(const struct source_context *context)
{
    const struct cpuset usable = cpuset_intersection(&context->measured, &context->online);
    const struct perf_location location =
        perf_target_location(context->target, cpuset_next(&usable, 0));

    return try_open(context, &perf_dummy, &location);
}

/* A hypervisor may offer the msr PMU's events, yet read every register as 0. */
static bool msrs_are_real(const struct source_context *context, const struct encoding *msr_event)
{
    enum {
        MPERF_EVENT = 2
    };
    const struct perf_location own_thread = {.pid = 0, .cpu = -1};
    const size_t bytes = PERF_VALUES_BYTES(1);
    struct perf_values *const values = arena_alloc(context->arena, bytes, 1);
    struct encoding mperf = *msr_event;

    mperf.config[0] = MPERF_EVENT;

    const int fd = perf_open(&mperf, MODE_ALL, &own_thread, -1);
    const uint64_t deadline_ns = clock_now_ns() + NS_PER_S;

    if (fd < 0)
        return false;
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    /* A zero tells nothing until the event has run, and an unstable clock can stall for a tick. */
    while (read(fd, values, bytes) > 0 && !values->running_ns && clock_now_ns() < deadline_ns)
        continue;
    close(fd);
    return values->values[0];
}

static enum domain domain_of(const struct source_context *context, const struct request *request)
{
    if (request->encoding.pmus[0]->kind != PMU_SHARED)
        return context->target->on_any_cpu ? DOMAIN_MACHINE : DOMAIN_CPU;
    if (request->quantity && request->quantity->code == FOR_EACH_THREAD)
        return DOMAIN_CPU;
    return perf_uncore_domain(context->machine, &request->encoding);
}

static void describe(const struct source_context *context, struct request *request)
{
    const struct encoding *const encoding = &request->encoding;
    const bool is_shared = encoding->pmus[0]->kind == PMU_SHARED;
    struct channel *const channel = &request->channel;

    channel->domain = domain_of(context, request);
    channel->scope = is_shared ? SCOPE_SYSTEM : context->target->scope;
    channel->scale = encoding->scale * (request->quantity ? request->quantity->scale : 1);
    if (!request->quantity)
        channel->unit = encoding->unit;
    if (encoding->snapshot) {
        channel->level = true;
        channel->aggregation = AGGREGATE_MEAN;
    }
}

struct availability perf_probe(const struct source_context *context, struct request *request,
                               uint32_t cpu)
{
    const struct encoding *const encoding = &request->encoding;
    const struct pmu *const pmu = encoding->pmus[0];
    struct perf_location location = perf_target_location(context->target, cpu);

    describe(context, request);
    if (pmu->kind == PMU_SHARED) {
        if (context->target->passive && perf_uncore_interrupts(encoding, &context->measured))
            return availability_passive();
        if (!perf_uncore_location(context, request, cpu, &location))
            return availability_unsupported("its PMU names no CPU on which it counts");
    }
    if (encoding->has_mode && encoding->mode != MODE_ALL && !perf_tells_modes_apart(encoding))
        return availability_denied("it cannot be counted in one mode alone",
                                   (struct remedy){.advice = "leave out :u and :k"});

    const struct availability availability = try_open(context, encoding, &location);

    if (!availability.absence && request->quantity && request->quantity->code == NEEDS_REAL_MSRS &&
        !msrs_are_real(context, encoding))
        return availability_unsupported("the hypervisor does not pass its register on");
    return availability;
}
