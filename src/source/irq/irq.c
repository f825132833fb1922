/* Tracks the interrupts and softirqs of each source and CPU. */
#include <stdlib.h>
#include <sys/param.h>

#include "percore/base/note.h"
#include "source/pacer.h"
#include "timing.h"

/*
 * The files grow with the square of the number of CPUs, so the intervals are stretched until the
 * reads take a small share of one CPU: a thousandth for each 16 CPUs, up to a hundredth.
 */
enum {
    INTERVAL_PER_COST = 1000,
    CPUS_PER_SHARE = 16,
    SHARE_LIMIT = 10,
    SHARE_FACTOR_IF_NAMED = 5,
};

static const enum key_kind file_kinds[] = {KEY_IRQ, KEY_SOFTIRQ};

struct irq_state {
    struct tracker tracker;
    struct irq_counts files[COUNT_OF(file_kinds)];
    struct irq_timing *timing; /* NULL if interrupts are only counted */
    struct cpuset watched;
    enum tracking_level level;
    uint64_t share_count, last_cost_ns;
};

static void close_tracker(struct tracker *tracker)
{
    struct irq_state *const state = (struct irq_state *)tracker;

    for (size_t i = 0; i < COUNT_OF(state->files); i++)
        irq_counts_close(&state->files[i]);
    irq_timing_close(state->timing);
    free(state);
}

static void follow_timing(struct irq_state *state, const struct tracker_context *context)
{
    struct availability availability = {.absence = PRESENT};
    struct arena scratch = {0};

    if (context->level != TRACKING_NAMED) {
        irq_timing_close(state->timing);
        state->timing = NULL;
    } else if (state->timing) {
        availability = irq_timing_follow(state->timing, context);
    } else if (state->level != TRACKING_NAMED) {
        state->timing = irq_timing_open(context, &availability);
    }
    if (availability.absence)
        note("interrupts are not timed: %s", availability_text(&scratch, availability));
    arena_free(&scratch);
    state->tracker.fd = state->timing ? irq_timing_fd(state->timing) : -1;
}

static void choose_interval(struct irq_state *state, uint64_t cost_ns)
{
    state->tracker.shortest_interval_ns =
        MAX(cost_ns * INTERVAL_PER_COST / state->share_count,
            state->level < TRACKING_ON ? NS_PER_S - BREAKDOWN_PERIOD_NS / 2 : 0);
}

static void replan(struct tracker *tracker, const struct tracker_context *context)
{
    struct irq_state *const state = (struct irq_state *)tracker;

    follow_timing(state, context);
    state->watched = context->watched;
    state->level = context->level;
    state->share_count =
        (uint64_t)clamp((int)cpuset_count(&context->online) / CPUS_PER_SHARE, 1, SHARE_LIMIT) *
        (state->level == TRACKING_NAMED ? SHARE_FACTOR_IF_NAMED : 1);
    choose_interval(state, state->last_cost_ns);
}

static struct tracker *open_tracker(const struct tracker_type *type,
                                    const struct tracker_context *context)
{
    struct irq_state *const state = must_have(calloc(1, sizeof(*state)));
    bool has_file = false;

    state->tracker = (struct tracker){type, .owners = OF_ALL_OWNERS, .fd = -1};
    for (size_t i = 0; i < COUNT_OF(state->files); i++)
        has_file |=
            irq_counts_open(&state->files[i], file_kinds[i], context->schema->machine->cpu_limit);
    if (!has_file) {
        close_tracker(&state->tracker);
        return NULL;
    }
    replan(&state->tracker, context);
    return &state->tracker;
}

static void drain(struct tracker *tracker, struct breakdown_sum *sum)
{
    struct irq_state *const state = (struct irq_state *)tracker;

    (void)sum; /* A time is added with its count, at the end of the interval. */
    if (state->timing)
        irq_timing_drain(state->timing, false);
}

/* What a source did on one CPU. The time's `covered` is 0 if it is not known. */
struct activity {
    struct key_count interrupts, time;
};

static void add_activity(struct breakdown_sum *sum, const struct key *key, uint32_t cpu,
                         struct activity activity)
{
    breakdown_sum_add(sum, key, cpu, (struct key_count[]){activity.interrupts, activity.time},
                      activity.time.covered ? 2 : 1);
}

/*
 * Takes a part, such as TLB, out of its whole, so that no interrupt counts twice. It can outgrow
 * the whole, since one interrupt may serve several shootdowns and an idle CPU needs none. It then
 * gets all the interrupts, as an estimate. The tracepoints cannot tell the two apart, so they share
 * the time by their counts.
 */
static struct activity take_part(struct activity *whole, uint32_t gain)
{
    const uint64_t whole_count = whole->interrupts.count, count = MIN(gain, whole_count);

    whole->time.estimates |= count < whole_count ? ESTIMATE_SAMPLED : 0;

    struct activity part = *whole;

    part.interrupts.estimates |= gain > count ? ESTIMATE_INCOMPLETE : 0;
    part.interrupts.count = part.interrupts.covered = count;
    whole->interrupts.count = whole->interrupts.covered = whole_count - count;
    if (whole->time.covered) {
        part.time.count = (uint64_t)((unsigned __int128)whole->time.count * count / whole_count);
        part.time.covered = count;
        whole->time.count -= part.time.count;
        whole->time.covered -= count;
    }
    return part;
}

static void add_source(const struct irq_state *state, const struct irq_source *source,
                       size_t column, uint32_t cpu, struct breakdown_sum *sum)
{
    const uint32_t gain = source->gains[column];
    struct activity activity = {.interrupts = {KEY_INTERRUPTS,
                                               source->is_incomplete ? ESTIMATE_INCOMPLETE : 0,
                                               gain, .covered = gain}};

    if (state->timing)
        irq_timing_take(state->timing, source, cpu, gain, &activity.time);
    activity.time.estimates |= activity.interrupts.estimates;
    if (gain && source->part && source->part->gains[column])
        add_activity(sum, &source->part->key, cpu,
                     take_part(&activity, source->part->gains[column]));
    if (activity.interrupts.count || !gain)
        add_activity(sum, &source->key, cpu, activity);
}

static void add_file(const struct irq_state *state, const struct irq_reading *reading,
                     struct breakdown_sum *sum)
{
    for (size_t i = 0; i < reading->source_count; i++) {
        const struct irq_source *const source = reading->sources[i];

        for (size_t column = 0; !source->row.within && column < reading->columns.count; column++)
            if ((source->gains[column] || (source->is_incomplete && source->totals[column])) &&
                cpuset_has(&state->watched, reading->columns.cpus[column]))
                add_source(state, source, column, reading->columns.cpus[column], sum);
    }
}

/* Marks the counts of some CPUs as incomplete. */
static void add_loss(const struct irq_state *state, const struct cpuset *cpus,
                     struct breakdown_sum *sum)
{
    const struct key lost = key_other(OWNER_OTHERS, OTHER_LOST);
    const struct cpuset watched = cpuset_intersection(cpus, &state->watched);

    CPUSET_EACH(cpu, &watched)
        add_activity(
            sum, &lost, cpu,
            (struct activity){.interrupts = {KEY_INTERRUPTS, .estimates = ESTIMATE_INCOMPLETE}});
}

static void end_interval(struct tracker *tracker, const struct interval_end *end,
                         struct breakdown_sum *sum)
{
    struct irq_state *const state = (struct irq_state *)tracker;
    const uint64_t start_ns = pacer_cpu_time_ns();
    bool is_read[COUNT_OF(state->files)];

    for (size_t i = 0; i < COUNT_OF(state->files); i++)
        is_read[i] = irq_counts_read(&state->files[i], end->clock_ns);

    /* One slow read, as after a page fault, does not stretch the next interval. */
    const uint64_t cost_ns = pacer_cpu_time_ns() - start_ns;

    choose_interval(state, MIN(cost_ns, state->last_cost_ns));
    state->last_cost_ns = cost_ns;
    if (state->timing)
        irq_timing_drain(state->timing, true);
    for (size_t i = 0; i < COUNT_OF(state->files); i++) {
        const struct irq_counts *const file = &state->files[i];

        if (is_read[i])
            add_file(state, &file->last, sum);
        if (file->fd >= 0)
            add_loss(state, is_read[i] ? &file->changed : &state->watched, sum);
    }
}

const struct tracker_type irq_tracker = {
    BREAKDOWN_IRQS, .open = open_tracker,         .replan = replan,
    .drain = drain, .end_interval = end_interval, .close = close_tracker,
};
