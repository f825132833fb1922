/* Counters through perf_event_open: a station for each CPU, and for each domain of a shared PMU. */
#include "perf.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/note.h"
#include "percore/base/process.h"

#define EVENT(event, aggregation_) \
    .unit = "", .aggregation = (aggregation_), .text = (event), .scale = 1
#define IDLE(event) EVENT(event, AGGREGATE_MEAN)
#define IDLE_RATE(event) \
    "Hz", 1e6, DOMAIN_CPU, AGGREGATE_MEAN, .rate = true, .text = (event), .code = FOR_EACH_THREAD

/* Events that need more said about them than their PMU does. */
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

enum {
    ATTACH_ATTEMPTS = 5,
    GROUP_ATTEMPTS = 100,
    DITHER_PAUSE_FACTOR = 200, /* so dithering takes half a percent of the time at most */
};

/* It comes at random between these, and so after a few rounds of turns. */
#define SOONEST_DITHER_NS (20 * NS_PER_MS)
#define LATEST_DITHER_NS (120 * NS_PER_MS)

/* Outlives a reader for as long as its requests stay the same. */
struct packing {
    struct arena arena;
    size_t users;
    struct perf_group_list by_type[CORE_TYPE_LIMIT]; /* NULL lineups until one is measured */
    struct perf_group_list *shared;
    size_t shared_count;
};

struct perf_reader {
    struct reader reader;
    struct packing *packing;
    /* For each CPU, then for each shared PMU and domain instance; most are NULL. */
    struct counter_set **sets;
    size_t set_count;
    bool is_dither_off;
    unsigned int seed;
};

struct thread_list {
    struct arena *arena;
    pid_t *ids;
    size_t count;
};

struct opener {
    struct perf_reader *reader;
    const struct perf_reader *previous;
    struct open_context *context;
    struct thread_list threads;
    bool attached; /* a station was opened on the threads */
    struct error *error;
};

static void list_thread(pid_t process, pid_t thread, void *context)
{
    struct thread_list *const list = context;

    (void)process;
    *ARENA_PUSH(list->arena, list->ids, list->count) = thread;
}

/* Of a command that has yet to exec, only the main thread will live to be counted. */
static struct thread_list list_threads(struct arena *arena, const struct target *target)
{
    struct thread_list list = {.arena = arena};

    if (target->scope == SCOPE_TASK && target->held)
        list_thread(target->pid, target->pid, &list);
    else if (target->scope == SCOPE_TASK)
        process_each_in_tree(&target->tree, list_thread, &list);
    return list;
}

static bool has_new_thread(const struct thread_list *now, const struct thread_list *before)
{
    for (size_t i = 0; i < now->count; i++) {
        size_t known = 0;

        while (known < before->count && before->ids[known] != now->ids[i])
            known++;
        if (known == before->count)
            return true;
    }
    return false;
}

static bool add_groups(struct opener *opener, struct counter_set *set,
                       const struct perf_group_list *groups, const struct perf_location *location,
                       uint32_t cpu)
{
    struct open_context *const context = opener->context;

    for (size_t i = 0; i < groups->count; i++)
        context->descriptors += groups->groups[i].count;
    /* A thread may swap its context with its child's between the opens of a leader and a member. */
    for (int attempt = 0; attempt < (location->inherit ? GROUP_ATTEMPTS : 1); attempt++) {
        if (context->out_of_descriptors ||
            counter_set_add(set, groups, context->base.target->mode, location, cpu) ||
            errno == ESRCH)
            return true;
        if (errno != EINVAL)
            break;
    }

    const int cause = errno;

    context->out_of_descriptors = cause == EMFILE;
    context->incomplete |= cause == ENODEV;
    set->broken = true;
    return cause == EMFILE || cause == ENODEV ||
           error_set(opener->error, STATUS_UNMEASURABLE, "cannot count on CPU %d: %s",
                     location->cpu,
                     availability_text(context->base.arena,
                                       perf_explain(&context->base, location, cause)));
}

/* Returns the station that is to be filled, or NULL if the previous reader's still works. */
static struct counter_set *renew_set(struct opener *opener, size_t index)
{
    struct counter_set *const old = opener->previous ? opener->previous->sets[index] : NULL;

    if (old && !old->broken) {
        old->users++;
        opener->reader->sets[index] = old;
        return NULL;
    }
    return opener->reader->sets[index] = counter_set_new();
}

static bool open_cpu(struct opener *opener, uint32_t cpu)
{
    const struct source_context *const context = &opener->context->base;
    struct packing *const packing = opener->reader->packing;
    struct perf_group_list *const groups = &packing->by_type[context->machine->cpus[cpu].type];
    struct perf_location location = perf_target_location(context->target, cpu);

    if (!groups->groups)
        *groups = perf_pack_for_cpu(&packing->arena, opener->context, cpu);

    struct counter_set *const set =
        groups->count ? renew_set(opener, context->target->on_any_cpu ? 0 : cpu) : NULL;

    if (!set || context->target->scope != SCOPE_TASK)
        return !set || add_groups(opener, set, groups, &location, cpu);
    opener->attached = true;
    for (size_t i = 0; i < opener->threads.count; i++) {
        location.pid = opener->threads.ids[i];
        if (!add_groups(opener, set, groups, &location, cpu))
            return false;
    }
    return true;
}

static bool open_uncore(struct opener *opener, size_t index)
{
    const struct source_context *const context = &opener->context->base;
    const struct machine *const machine = context->machine;
    const struct perf_group_list *const groups = &opener->reader->packing->shared[index];
    const struct request *const request = groups->groups->members[0].request;
    const enum domain domain = request->channel.domain;
    const struct cpuset cpus = request_cpus(opener->context, request);

    CPUSET_EACH(cpu, &cpus) {
        struct counter_set *const set = renew_set(opener, (1 + index) * machine->cpu_limit +
                                                              machine->cpus[cpu].instance[domain]);

        for (size_t box = 0; set && box < request->encoding.pmu_count; box++) {
            const struct cpuset readers = perf_uncore_cpus(context, request, box, cpu);

            CPUSET_EACH(reading_cpu, &readers)
                if (!add_groups(
                        opener, set, groups,
                        &(struct perf_location){.pid = -1, .cpu = (int)reading_cpu, .box = box},
                        cpu))
                    return false;
        }
        /* A CPU is listed as online a moment before it enters a PMU's cpumask. */
        if (set && !set->location_count && !opener->context->out_of_descriptors)
            set->broken = opener->context->incomplete = true;
    }
    return true;
}

/* A task's events outlive a CPU's absence, and could not be opened on all its children again. */
static bool needs_set(const struct source_context *context, uint32_t cpu)
{
    if (context->target->on_any_cpu)
        return cpu == cpuset_next(&context->measured, 0);
    return context->target->scope == SCOPE_TASK ? context->machine->cpus[cpu].known
                                                : cpuset_has(&context->online, cpu);
}

static bool open_sets(struct opener *opener)
{
    CPUSET_EACH(cpu, &opener->context->shard)
        if (needs_set(&opener->context->base, cpu) && !open_cpu(opener, cpu))
            return false;
    for (size_t i = 0; i < opener->reader->packing->shared_count; i++)
        if (!open_uncore(opener, i))
            return false;
    return true;
}

static void release_sets(struct perf_reader *reader)
{
    for (size_t i = 0; i < reader->set_count; i++) {
        if (reader->sets[i])
            counter_set_release(reader->sets[i]);
        reader->sets[i] = NULL;
    }
}

static void close_reader(struct reader *base)
{
    struct perf_reader *const reader = (struct perf_reader *)base;

    release_sets(reader);
    if (--reader->packing->users == 0) {
        arena_free(&reader->packing->arena);
        free(reader->packing);
    }
    free(reader->sets);
    free(reader);
}

static struct perf_reader *reader_new(const struct open_context *context)
{
    const struct machine *const machine = context->base.machine;
    struct perf_reader *const reader = must_have(calloc(1, sizeof(*reader)));
    struct packing *packing;

    if (context->previous) {
        packing = ((struct perf_reader *)context->previous)->packing;
    } else {
        packing = must_have(calloc(1, sizeof(*packing)));
        packing->shared = perf_pack_uncore(&packing->arena, context, &packing->shared_count);
    }
    packing->users++;
    reader->reader.source = &perf_source;
    reader->packing = packing;
    reader->set_count = (1 + packing->shared_count) * machine->cpu_limit;
    reader->sets = must_have(calloc(reader->set_count, sizeof(*reader->sets)));
    return reader;
}

/* A thread that is born while its parent is being opened may have all, some or none of the events.
 */
static struct reader *open_reader(const struct source *source, struct open_context *context,
                                  struct error *error)
{
    const struct target *const target = context->base.target;
    const size_t descriptors_before = context->descriptors;
    struct arena scratch = {0};
    struct opener opener = {
        .reader = reader_new(context),
        .previous = (struct perf_reader *)context->previous,
        .context = context,
        .threads = list_threads(&scratch, target),
        .error = error,
    };
    bool opened;

    (void)source;
    for (int attempt = 1; (opened = open_sets(&opener)) && opener.attached; attempt++) {
        const struct thread_list threads = list_threads(&scratch, target);

        if (context->out_of_descriptors || !has_new_thread(&threads, &opener.threads))
            break;
        if (attempt == ATTACH_ATTEMPTS) {
            note("process %d keeps starting threads; those born just now may not be counted",
                 target->pid);
            break;
        }
        release_sets(opener.reader);
        context->descriptors = descriptors_before;
        opener.threads = threads;
    }
    arena_free(&scratch);
    if (opened)
        return &opener.reader->reader;
    close_reader(&opener.reader->reader);
    return NULL;
}

/* The station that only this reader has in a place, or NULL. */
static struct counter_set *own_set(const struct perf_reader *reader, size_t index)
{
    struct counter_set *const set =
        reader && index < reader->set_count ? reader->sets[index] : NULL;

    return set && set->users == 1 ? set : NULL;
}

static void plan_dither(struct perf_reader *reader, uint64_t least_pause_ns)
{
    const uint64_t pause_ns = SOONEST_DITHER_NS + (uint64_t)rand_r(&reader->seed) %
                                                      (LATEST_DITHER_NS - SOONEST_DITHER_NS);

    reader->reader.dither_ns = clock_now_ns() + least_pause_ns + pause_ns;
}

static void dither_reader(struct reader *base)
{
    struct perf_reader *const reader = (struct perf_reader *)base;
    const uint64_t start_ns = clock_now_ns();

    for (size_t i = 0; i < reader->set_count; i++)
        if (reader->sets[i])
            counter_set_dither(reader->sets[i], reader->is_dither_off);
    reader->is_dither_off = !reader->is_dither_off;
    plan_dither(reader, DITHER_PAUSE_FACTOR * (clock_now_ns() - start_ns));
}

/* Counters are handed over one CPU at a time, and what the old ones gained till then is kept. */
static void start_reader(struct reader *base, struct reader *previous, struct read_context *context)
{
    struct perf_reader *const reader = (struct perf_reader *)base;
    const struct perf_reader *const old = (struct perf_reader *)previous;

    for (size_t i = 0; i < MAX(reader->set_count, old ? old->set_count : 0); i++) {
        struct counter_set *const leaving = own_set(old, i), *const coming = own_set(reader, i);

        if (leaving)
            counter_set_stop(leaving);
        if (coming)
            counter_set_start(coming);
        if (leaving)
            counter_set_read(leaving, context);
        if (i < reader->set_count && reader->sets[i] && reader->sets[i]->dithers)
            plan_dither(reader, 0);
    }
}

static void read_reader(struct reader *base, struct read_context *context)
{
    const struct perf_reader *const reader = (struct perf_reader *)base;

    for (size_t i = 0; i < reader->set_count; i++)
        if (reader->sets[i])
            counter_set_read(reader->sets[i], context);
}

const struct source perf_source = {
    "perf_event",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    .reads_all_at_once = true,
    .probe = perf_probe,
    .open = open_reader,
    .start = start_reader,
    .read = read_reader,
    .dither = dither_reader,
    .close = close_reader,
};
