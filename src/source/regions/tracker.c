/*
 * Tracks marked regions. It tells the marker library what to count, and takes what the command's
 * threads have counted. A call belongs to the interval in which it ends.
 */
#include "percore/source/tracker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "records.h"
#include "source/pacer.h"
#include "whole_command.h"

/* How often the tracker looks whether records must be freed before the interval ends. */
#define DRAIN_PERIOD_NS (50 * NS_PER_MS)

enum {
    /* The live view may choose a larger group later. */
    LEAST_VALUE_ROOM = 64,
    /* When more records than this wait, they are read and freed, though nobody wants them yet. */
    MOST_WAITING_RECORDS = MARKER_RECORD_LIMIT / 4,
};

struct region_tracker {
    struct tracker base;
    struct record_reader reader;
    struct pacer pacer;
    struct arena arena;
    const bool *chosen[MARKER_SET_LIMIT]; /* the channels that each set was made for */
    size_t chosen_counts[MARKER_SET_LIMIT];
    const struct schema *schema;
    struct cpuset shown_cpus;      /* in the last interval, or at the start */
    struct snapshot from;          /* The whole command's counts have been added up to here. */
    struct breakdown_sum *threads; /* all that the threads with pinned groups have counted */
    struct breakdown_sum *sum;     /* of the open interval */
};

static struct event_choice choice_of(const struct tracker_context *context, size_t set)
{
    const struct region_settings settings = context->target->regions->settings;
    const struct schema *const schema = context->schema;

    /* The kernel lets a thread's group take turns with a task's, but never with a CPU's. */
    const bool may_pin = settings.is_read_at_end ||
                         (context->level == TRACKING_NAMED && schema->scope != SCOPE_TASK);

    return (struct event_choice){schema->groups + (settings.as_likwid ? set : 0),
                                 settings.as_likwid ? 1 : schema->group_count, settings.as_likwid,
                                 may_pin};
}

static void add_set(struct region_tracker *tracker, const struct tracker_context *context,
                    uint32_t value_room)
{
    const uint32_t set = tracker->reader.set_count++;
    const struct event_choice choice = choice_of(context, set);

    tracker->reader.sets[set] = event_set_new(context, choice, value_room);
    tracker->chosen[set] = event_set_channels(&tracker->arena, context, choice);
    tracker->chosen_counts[set] = context->schema->channel_count;
}

/* Only the parts in use are copied, since each page that is touched takes memory. */
static void share_set(struct region_tracker *tracker, uint32_t index)
{
    struct marker_header *const header = tracker->reader.memory->header;
    const struct marker_set *const own = &tracker->reader.sets[index]->shared;
    struct marker_set *const set = &header->sets[index];

    memcpy(set, own, offsetof(struct marker_set, groups) + own->group_count * sizeof(*own->groups));
    memcpy(set->events, own->events, own->value_count * sizeof(*own->events));
    memcpy(set->terms, own->terms, own->term_count * sizeof(*own->terms));
    header->set_count = index + 1;
}

static uint32_t find_set(const struct region_tracker *tracker, const bool *is_chosen, size_t count)
{
    for (uint32_t set = 0; set < tracker->reader.set_count; set++) {
        size_t same = 0;

        while (same < count && is_chosen[same] == (same < tracker->chosen_counts[set] &&
                                                   tracker->chosen[set][same]))
            same++;
        if (same == count)
            return set;
    }
    return tracker->reader.set_count;
}

/* When the live view changes its group, each thread follows at its next begin. */
static void replan(struct tracker *base, const struct tracker_context *context)
{
    struct region_tracker *const tracker = (struct region_tracker *)base;
    struct region_memory *const memory = tracker->reader.memory;
    struct arena scratch = {0};
    const uint32_t set =
        find_set(tracker, event_set_channels(&scratch, context, choice_of(context, 0)),
                 context->schema->channel_count);

    arena_free(&scratch);
    tracker->schema = context->schema;
    if (memory->settings.as_likwid || set == MARKER_SET_LIMIT)
        return;
    if (set == tracker->reader.set_count) {
        add_set(tracker, context, memory->value_room);
        share_set(tracker, set);
    }
    memory->header->present_set = set;
}

static void take_gain(const struct record_gain *gain, void *context)
{
    struct region_tracker *const tracker = context;
    struct record_gain own = *gain;

    if (gain->is_whole_thread)
        own.key = key_whole_command();
    record_gain_add(&own, tracker->schema->machine, &tracker->shown_cpus,
                    gain->is_whole_thread ? tracker->threads : tracker->sum);
}

static void read_records(struct region_tracker *tracker, struct breakdown_sum *sum, bool is_last)
{
    tracker->sum = sum;
    record_reader_read(&tracker->reader, tracker->schema->machine->cpu_limit, is_last, take_gain,
                       tracker);
}

/* A command without markers is seldom looked at. */
static void postpone_drain(struct region_tracker *tracker)
{
    tracker->pacer.is_eager |= record_reader_used(&tracker->reader) > 0;
    pacer_postpone(&tracker->pacer);
}

/* Threads that end or move can use up the records within one interval. */
static void drain(struct tracker *base, struct breakdown_sum *sum)
{
    struct region_tracker *const tracker = (struct region_tracker *)base;

    postpone_drain(tracker);
    if (record_reader_claimed(&tracker->reader) > MOST_WAITING_RECORDS)
        read_records(tracker, sum, false);
}

static void end_interval(struct tracker *base, const struct interval_end *end,
                         struct breakdown_sum *sum)
{
    struct region_tracker *const tracker = (struct region_tracker *)base;
    const bool is_start = !tracker->from.schema;
    const bool is_due = end->is_last || !tracker->reader.memory->settings.is_read_at_end;

    postpone_drain(tracker);
    tracker->shown_cpus =
        snapshot_cpus_between(is_start ? end->snapshot : &tracker->from, end->snapshot);
    if (is_start) {
        snapshot_copy(&tracker->from, end->snapshot);
        tracker->reader.start_clock_ns = end->clock_ns;
        return;
    }
    base->has_nothing_yet = !record_reader_used(&tracker->reader);
    if (is_due || record_reader_used(&tracker->reader) > MOST_WAITING_RECORDS)
        read_records(tracker, sum, end->is_last);
    if (tracker->schema->scope != SCOPE_TASK) {
        whole_command_add_tasks(end->tasks, sum);
    } else if (is_due) {
        whole_command_add_readings(&tracker->from, end->snapshot,
                                   breakdown_sum_result(tracker->threads), sum);
        snapshot_copy(&tracker->from, end->snapshot);
    }
}

static void close_tracker(struct tracker *base)
{
    struct region_tracker *const tracker = (struct region_tracker *)base;

    pacer_close(&tracker->pacer);
    record_reader_free(&tracker->reader);
    breakdown_sum_free(tracker->threads);
    snapshot_free(&tracker->from);
    arena_free(&tracker->arena);
    free(tracker);
}

static struct tracker *open_tracker(const struct tracker_type *type,
                                    const struct tracker_context *context)
{
    struct region_memory *const memory = context->target->regions;

    if (!memory)
        return NULL;
    struct region_tracker *const tracker = must_have(calloc(1, sizeof(*tracker)));
    const struct machine *const machine = context->schema->machine;
    const size_t set_count =
        memory->settings.as_likwid ? MIN(context->schema->group_count, MARKER_SET_LIMIT) : 1;
    uint32_t value_room = memory->settings.is_read_at_end ? 0 : LEAST_VALUE_ROOM;

    tracker->pacer = pacer_new(context->level, context->target);
    tracker->pacer.shortest_period_ns = DRAIN_PERIOD_NS;
    tracker->base = (struct tracker){type, OF_ALL_OWNERS, .fd = tracker->pacer.fd};
    tracker->reader = (struct record_reader){.memory = memory};
    tracker->threads = breakdown_sum_for_storing(BREAKDOWN_REGIONS);
    for (size_t set = 0; set < set_count; set++) {
        add_set(tracker, context, MARKER_VALUE_LIMIT);
        value_room = MAX(value_room, tracker->reader.sets[set]->shared.value_count);
    }
    if (!region_memory_map(memory, value_room, context->error)) {
        close_tracker(&tracker->base);
        return NULL;
    }
    for (uint32_t set = 0; set < set_count; set++)
        share_set(tracker, set);
    memory->header->is_virtual = machine->virtual_machine;
    memory->header->is_hybrid = machine->core_type_count > 1;
    memory->header->version = MARKER_VERSION;
    replan(&tracker->base, context);
    return &tracker->base;
}

const struct tracker_type region_tracker = {
    BREAKDOWN_REGIONS, .open = open_tracker,         .replan = replan,
    .drain = drain,    .end_interval = end_interval, .close = close_tracker};
