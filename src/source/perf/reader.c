#include "reader.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "counter_set.h"
#include "packing.h"
#include "percore/base/note.h"
#include "percore/source/perf/access.h"
#include "source/common.h"
#include "uncore.h"

enum {
    ATTACH_ATTEMPTS = 5,
    GROUP_ATTEMPTS = 100,
    DITHER_PAUSE_FACTOR = 200, /* Dithering then takes half a percent of the time at most. */
};

/* The pause between two dithers is random within these bounds, which span a few rotations. */
#define SOONEST_DITHER_NS (20 * NS_PER_MS)
#define LATEST_DITHER_NS (120 * NS_PER_MS)

/* The packed groups. Successive readers share them for as long as the requests stay the same. */
struct packing {
    struct arena arena;
    size_t users;
    struct perf_group_list by_type[CORE_TYPE_LIMIT]; /* packed on first use */
    struct perf_group_list *uncore;
    size_t uncore_count;
};

struct perf_reader {
    struct reader reader;
    struct packing *packing;
    /* There is a slot for each CPU, then for each uncore list and domain. Most are NULL. */
    struct counter_set **sets;
    size_t set_count, cpu_set_count;
    bool is_dither_off;
    unsigned int seed;
};

struct opener {
    struct perf_reader *reader;
    const struct perf_reader *previous;
    struct open_context *context;
    struct pid_list threads;
    bool attached; /* A counter set was opened on the threads. */
    struct error *error;
};

static bool add_groups(struct opener *opener, struct counter_set *set,
                       const struct perf_group_list *groups, const struct perf_location *location,
                       uint32_t cpu)
{
    struct open_context *const context = opener->context;

    for (size_t i = 0; i < groups->count; i++)
        context->descriptors += groups->groups[i].count;
    /*
     * The kernel may swap a thread's context with its child's between the opens of a leader and a
     * member, which gives EINVAL. ESRCH means that the thread has ended.
     */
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

/* Returns a new set to be filled, or NULL if the previous reader's set works and is shared. */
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
        *groups = perf_pack_for_cpu(&packing->arena, opener->context, cpu, perf_group_runs);

    struct counter_set *const set =
        groups->count ? renew_set(opener, context->target->on_any_cpu ? 0 : cpu) : NULL;

    if (!set || context->target->scope != SCOPE_TASK)
        return !set || add_groups(opener, set, groups, &location, cpu);
    opener->attached = true;
    for (size_t i = 0; i < opener->threads.count; i++) {
        location.pid = opener->threads.pids[i];
        if (!add_groups(opener, set, groups, &location, cpu))
            return false;
    }
    return true;
}

static bool open_uncore(struct opener *opener, size_t index)
{
    const struct source_context *const context = &opener->context->base;
    const struct machine *const machine = context->machine;
    const struct perf_group_list *const groups = &opener->reader->packing->uncore[index];
    const struct request *const request = groups->groups->members[0].request;
    const enum domain domain = request->channel.domain;
    const struct cpuset cpus = request_cpus(opener->context, request);

    CPUSET_EACH(cpu, &cpus) {
        struct counter_set *const set = renew_set(opener, (1 + index) * machine->cpu_limit +
                                                              machine->cpus[cpu].instance[domain]);

        for (size_t box = 0; set && box < request->encoding.pmu_count; box++) {
            const struct cpuset readers = perf_uncore_cpus(context, request, box, cpu);

            CPUSET_EACH(reader, &readers) {
                const struct perf_location location = {.pid = -1, .cpu = (int)reader, .box = box};

                if (!add_groups(opener, set, groups, &location, cpu))
                    return false;
            }
        }
        /* A CPU is listed as online a moment before it enters a PMU's cpumask. */
        if (set && !set->location_count && !opener->context->out_of_descriptors)
            set->broken = opener->context->incomplete = true;
    }
    return true;
}

/*
 * A task gets events on offline CPUs too. They work once the CPU is back, and could not then be
 * opened on all its children.
 */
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
    for (size_t i = 0; i < opener->reader->packing->uncore_count; i++)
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

void perf_reader_close(struct reader *base)
{
    struct perf_reader *const reader = (struct perf_reader *)base;

    release_sets(reader);
    if (--reader->packing->users == 0) {
        arena_free(&reader->packing->arena);
        free(reader->packing);
    }
}

static struct perf_reader *reader_new(const struct source *source,
                                      const struct open_context *context)
{
    struct arena *const arena = context->base.arena;
    struct perf_reader *const reader = ARENA_NEW(arena, struct perf_reader, 1);
    struct packing *packing;

    if (context->previous) {
        packing = ((struct perf_reader *)context->previous)->packing;
    } else {
        packing = must_have(calloc(1, sizeof(*packing)));
        packing->uncore = perf_pack_uncore(&packing->arena, context, &packing->uncore_count);
    }
    packing->users++;
    reader->reader.source = source;
    reader->packing = packing;
    reader->cpu_set_count = context->base.machine->cpu_limit;
    reader->set_count = (1 + packing->uncore_count) * reader->cpu_set_count;
    reader->sets = ARENA_NEW(arena, struct counter_set *, reader->set_count);
    return reader;
}

/*
 * A thread that starts while its parent's events are being opened may inherit only some of them. So
 * all are opened again until no new thread has appeared.
 */
struct reader *perf_reader_open(const struct source *source, struct open_context *context,
                                struct error *error)
{
    const struct target *const target = context->base.target;
    const size_t descriptors_before = context->descriptors;
    struct opener opener = {
        .reader = reader_new(source, context),
        .previous = (struct perf_reader *)context->previous,
        .context = context,
        .threads = perf_target_threads(context->base.arena, target),
        .error = error,
    };
    bool opened;

    for (int attempt = 1; (opened = open_sets(&opener)) && opener.attached; attempt++) {
        const struct pid_list threads = perf_target_threads(context->base.arena, target);

        if (context->out_of_descriptors || !perf_has_new_thread(&threads, &opener.threads))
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
    if (opened)
        return &opener.reader->reader;
    perf_reader_close(&opener.reader->reader);
    return NULL;
}

/* Returns the set in a slot, or NULL if there is none or another reader shares it. */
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

void perf_reader_dither(struct reader *base)
{
    struct perf_reader *const reader = (struct perf_reader *)base;
    const uint64_t start_ns = clock_now_ns();

    for (size_t i = 0; i < reader->set_count; i++)
        if (reader->sets[i])
            counter_set_dither(reader->sets[i], reader->is_dither_off);
    reader->is_dither_off = !reader->is_dither_off;
    plan_dither(reader, DITHER_PAUSE_FACTOR * (clock_now_ns() - start_ns));
}

/* Hands the counters over one CPU at a time, and adds what the old groups counted until then. */
void perf_reader_start(struct reader *base, struct reader *previous, struct read_context *context)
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

void perf_reader_read(struct reader *base, struct read_context *context)
{
    const struct perf_reader *const reader = (struct perf_reader *)base;

    for (size_t i = 0; i < reader->set_count; i++)
        if (reader->sets[i])
            counter_set_read(reader->sets[i], context);
}

void perf_reader_list_taps(const struct reader *base, struct arena *arena,
                           struct perf_tap_list *list)
{
    const struct perf_reader *const reader = (const struct perf_reader *)base;

    for (size_t i = 0; i < reader->cpu_set_count; i++)
        if (reader->sets[i])
            counter_set_list_taps(reader->sets[i], arena, list);
}

void perf_reader_hold(const struct reader *base)
{
    const struct perf_reader *const reader = (const struct perf_reader *)base;

    for (size_t i = 0; i < reader->cpu_set_count; i++)
        if (reader->sets[i])
            counter_set_hold(reader->sets[i]);
}
