/* Tracks the interrupts and softirqs of each source and CPU. */
#include <stdlib.h>
#include <sys/param.h>

#include "counts.h"
#include "percore/source/tracker.h"

static const enum key_kind file_kinds[] = {KEY_IRQ, KEY_SOFTIRQ};

struct irq_state {
    struct tracker tracker;
    struct irq_counts files[COUNT_OF(file_kinds)];
    struct cpuset watched;
};

static void close_tracker(struct tracker *tracker)
{
    struct irq_state *const state = (struct irq_state *)tracker;

    for (size_t i = 0; i < COUNT_OF(state->files); i++)
        irq_counts_close(&state->files[i]);
    free(state);
}

static void replan(struct tracker *tracker, const struct tracker_context *context)
{
    struct irq_state *const state = (struct irq_state *)tracker;

    state->watched = context->watched;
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

static void add_entry(struct breakdown_sum *sum, const struct key *key, uint32_t cpu,
                      uint32_t count, uint32_t estimates)
{
    breakdown_sum_add(sum, key, cpu, &(struct key_count){KEY_INTERRUPTS, estimates, count, count},
                      1);
}

/*
 * A part, such as TLB, is taken out of its whole, so that no interrupt counts twice. It can outgrow
 * the whole, since one interrupt may serve several shootdowns and an idle CPU needs none. All the
 * interrupts then go to the part, as an estimate.
 */
static void add_source(struct breakdown_sum *sum, const struct irq_source *source, size_t column,
                       uint32_t cpu)
{
    const uint32_t gain = source->gains[column];
    const uint32_t part_gain = source->part ? source->part->gains[column] : 0;
    const uint32_t estimates = source->is_incomplete || part_gain > gain ? ESTIMATE_INCOMPLETE : 0;

    if (gain > part_gain || (source->is_incomplete && source->totals[column] && !gain))
        add_entry(sum, &source->key, cpu, gain - MIN(part_gain, gain), estimates);
    if (source->part && part_gain)
        add_entry(sum, &source->part->key, cpu, MIN(part_gain, gain), estimates);
}

static void add_file(const struct irq_state *state, const struct irq_counts *file,
                     struct breakdown_sum *sum)
{
    const struct irq_reading *const reading = &file->last;

    for (size_t i = 0; i < reading->source_count; i++) {
        const struct irq_source *const source = reading->sources[i];

        for (size_t column = 0; !source->row.within && column < reading->columns.count; column++)
            if ((source->gains[column] || source->is_incomplete || source->part) &&
                cpuset_has(&state->watched, reading->columns.cpus[column]))
                add_source(sum, source, column, reading->columns.cpus[column]);
    }
}

/* Marks the counts of some CPUs as incomplete. */
static void add_loss(const struct irq_state *state, const struct cpuset *cpus,
                     struct breakdown_sum *sum)
{
    const struct key lost = key_other(OWNER_OTHERS, OTHER_LOST);
    const struct cpuset watched = cpuset_intersection(cpus, &state->watched);

    CPUSET_EACH(cpu, &watched)
        add_entry(sum, &lost, cpu, 0, ESTIMATE_INCOMPLETE);
}

static void end_interval(struct tracker *tracker, const struct interval_end *end,
                         struct breakdown_sum *sum)
{
    struct irq_state *const state = (struct irq_state *)tracker;

    for (struct irq_counts *file = state->files; file < state->files + COUNT_OF(state->files);
         file++) {
        if (file->fd < 0)
            continue;

        const bool is_read = irq_counts_read(file, end->clock_ns);

        if (is_read)
            add_file(state, file, sum);
        add_loss(state, is_read ? &file->changed : &state->watched, sum);
    }
}

const struct tracker_type irq_tracker = {BREAKDOWN_IRQS, .open = open_tracker, .replan = replan,
                                         .end_interval = end_interval, .close = close_tracker};
