/* Defines the perf_event source, and probes an event by opening it. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "percore/source/perf/access.h"
#include "reader.h"
#include "source/common.h"
#include "uncore.h"

#define MPERF_EVENT 2 /* of the msr PMU */

/* The values of a quantity's `code`. */
enum {
    NEEDS_REAL_MSRS = 1,
    FOR_EACH_THREAD, /* The counter belongs to a core, but each of its CPUs gets a reading. */
};

#define EVENT(event, aggregation_) \
    .unit = "", .aggregation = (aggregation_), .text = (event), .scale = 1
#define IDLE(event) EVENT(event, AGGREGATE_MEAN)
#define IDLE_RATE(event) \
    "Hz", 1e6, DOMAIN_CPU, AGGREGATE_MEAN, .rate = true, .text = (event), .code = FOR_EACH_THREAD

/* These events need a unit, an aggregation or a check that their PMU does not give them. */
static const struct quantity quantities[] = {
    {"task.time", "CPU time of the task or cgroup", "s", 1e-9,
     .scopes = IN_SCOPE(SCOPE_TASK) | IN_SCOPE(SCOPE_CGROUP), .own = true, .text = "cpu-clock"},
    {"msr.tsc_hz", "Rate of the time-stamp counter", "Hz", 1e6, DOMAIN_CPU, AGGREGATE_MEAN,
     .text = "msr/tsc/", .rate = true, .constant = true},
    {"msr.aperf", "Cycles while busy", EVENT("msr/aperf/", AGGREGATE_SUM), .code = NEEDS_REAL_MSRS},
    {"msr.mperf", "Cycles at the base clock while busy", EVENT("msr/mperf/", AGGREGATE_SUM),
     .code = NEEDS_REAL_MSRS},
    {"msr.smi", "System management interrupts", EVENT("msr/smi/", AGGREGATE_MAX),
     .code = NEEDS_REAL_MSRS},
    {"cstate.core_c1", "TSC ticks in core state C1", IDLE("cstate_core/c1-residency/")},
    {"cstate.core_c3", "TSC ticks in core state C3", IDLE("cstate_core/c3-residency/")},
    {"cstate.core_c6", "TSC ticks in core state C6", IDLE("cstate_core/c6-residency/")},
    {"cstate.core_c7", "TSC ticks in core state C7", IDLE("cstate_core/c7-residency/")},
    {"cstate.core_c3_hz", "Rate of the ticks in C3 of the CPU's core",
     IDLE_RATE("cstate_core/c3-residency/")},
    {"cstate.core_c6_hz", "Rate of the ticks in C6 of the CPU's core",
     IDLE_RATE("cstate_core/c6-residency/")},
    {"cstate.core_c7_hz", "Rate of the ticks in C7 of the CPU's core",
     IDLE_RATE("cstate_core/c7-residency/")},
    {"cstate.package_c2", "TSC ticks in package state C2", IDLE("cstate_pkg/c2-residency/")},
    {"cstate.package_c3", "TSC ticks in package state C3", IDLE("cstate_pkg/c3-residency/")},
    {"cstate.package_c6", "TSC ticks in package state C6", IDLE("cstate_pkg/c6-residency/")},
    {"cstate.package_c7", "TSC ticks in package state C7", IDLE("cstate_pkg/c7-residency/")},
    {"cstate.package_c8", "TSC ticks in package state C8", IDLE("cstate_pkg/c8-residency/")},
    {"cstate.package_c9", "TSC ticks in package state C9", IDLE("cstate_pkg/c9-residency/")},
    {"cstate.package_c10", "TSC ticks in package state C10", IDLE("cstate_pkg/c10-residency/")},
};

/* A hypervisor may offer the msr PMU's events, yet read every register as 0. */
static bool msrs_are_real(const struct source_context *context, const struct encoding *msr_event)
{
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
    /* A zero means nothing until the event has run, and an unstable clock can stall for a tick. */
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

static struct availability probe(const struct source_context *context, struct request *request,
                                 uint32_t cpu)
{
    const struct encoding *const encoding = &request->encoding;
    const struct pmu *const pmu = encoding->pmus[0];
    struct perf_location location = perf_target_location(context->target, cpu);

    describe(context, request);
    if (pmu->kind == PMU_SHARED) {
        if (context->target->passive && perf_uncore_interrupts(encoding, &context->measured))
            return availability_passive;
        if (!perf_uncore_location(context, request, cpu, &location))
            return availability_unsupported("its PMU names no CPU on which it counts");
    }
    if (encoding->has_mode && encoding->mode != MODE_ALL && !perf_tells_modes_apart(encoding))
        return availability_denied("it cannot be counted in one mode alone",
                                   (struct remedy){.advice = "leave out :u and :k"});

    const struct availability availability = perf_try_open(context, encoding, &location);

    if (!availability.absence && request->quantity && request->quantity->code == NEEDS_REAL_MSRS &&
        !msrs_are_real(context, encoding))
        return availability_unsupported("the hypervisor does not pass its register on");
    return availability;
}

const struct source perf_source = {
    "perf_event",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    .reads_all_at_once = true,
    .probe = probe,
    .open = perf_reader_open,
    .start = perf_reader_start,
    .read = perf_reader_read,
    .dither = perf_reader_dither,
    .close = perf_reader_close,
};
