#include "counter_set.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "estimate.h"
#include "source/common.h"
#include "uncore.h"

/* A CPU's group whose time stands still for this long has been dissolved. */
#define FROZEN_NS (10 * NS_PER_MS)
/* A group that has not run for this long no longer fits. */
#define STARVED_NS NS_PER_S
/*
 * A task's clock group and its counters are switched in microseconds apart, while multiplexing
 * takes a tick or more. A shortfall below this time, or this fraction, is only such skew.
 */
#define SWITCH_SKEW_NS (NS_PER_MS / 2)
#define SWITCH_SKEW_SHARE 50

enum {
    READ_ATTEMPTS = 20,
    READ_PAUSE_US = 100,
};

/* The times since a group was opened. An event has the greatest times of its groups. */
struct elapsed {
    uint64_t enabled_ns, watched_ns;
};

struct open_group {
    const struct perf_group *packed;
    int *fds;
    size_t count; /* of the descriptors */
    struct perf_values *last, *latest, *held;
    struct perf_tap tap;
    struct elapsed elapsed;
    uint64_t last_ns, starved_ns; /* when it was last read, and for how long it has not run */
    uint64_t unwatched_ns;        /* wall time in the last interval for which it was not enabled */
    struct read_timer timer;
    int64_t owed_ns; /* time of the clock group that this group has not yet matched */
};

struct open_event {
    uint32_t reading;  /* or NO_READING */
    bool free_running; /* A suspend may reset its register, or leave it running. */
    bool must_move;    /* It stays at 0 only if the CPU lacks the register. */
    uint64_t gain;     /* in the group that is being read */
    struct elapsed elapsed;
    uint64_t watched_ns, unwatched_ns;
};

/* The groups of one thread, CPU or box. A thread's first group is the clock of its others. */
struct open_location {
    struct perf_location where;
    struct open_group *groups;
    size_t group_count;
    bool keeps_time; /* Only the set's first location adds to watched_ns. */

    /* These arrays are indexed by event. */
    const struct scaled_event *scaled;
    struct open_event *events;
    struct estimate *estimates;
    size_t event_count;
};

static bool is_always_enabled(const struct open_location *location)
{
    return !location->where.inherit && !location->where.cgroup;
}

struct counter_set *counter_set_new(void)
{
    struct counter_set *const set = must_have(calloc(1, sizeof(*set)));

    set->users = 1;
    return set;
}

static void close_location(const struct open_location *location)
{
    const int cause = errno;

    for (size_t i = location->group_count; i-- > 0;)
        for (size_t j = 0; j < location->groups[i].count; j++)
            close(location->groups[i].fds[j]);
    errno = cause;
}

void counter_set_release(struct counter_set *set)
{
    if (--set->users)
        return;
    for (size_t i = set->location_count; i-- > 0;)
        close_location(&set->locations[i]);
    arena_free(&set->arena);
    free(set);
}

/* A tracker may add members to a group, whose values a read returns too. */
static size_t most_bytes(size_t member_count)
{
    return PERF_VALUES_BYTES(member_count + TAP_SPARE_MEMBERS);
}

static size_t find_switch_member(const struct perf_group *packed)
{
    size_t i = 0;

    while (i < packed->count &&
           (packed->members[i].encoding->type != PERF_TYPE_SOFTWARE ||
            packed->members[i].encoding->config[0] != PERF_COUNT_SW_CONTEXT_SWITCHES))
        i++;
    return i;
}

static bool counts_in_pause(const struct encoding *encoding)
{
    return perf_is_clock(encoding) ||
           (encoding->type != PERF_TYPE_SOFTWARE && encoding->type != PERF_TYPE_TRACEPOINT);
}

static bool open_group(struct arena *arena, struct open_location *location,
                       const struct perf_group *packed, enum mode mode)
{
    struct open_group *const group = &location->groups[location->group_count++];
    uint32_t *const readings = ARENA_NEW(arena, uint32_t, packed->count);
    bool *const count_in_pause = ARENA_NEW(arena, bool, packed->count);

    *group = (struct open_group){
        .fds = ARENA_NEW(arena, int, packed->count),
        .packed = packed,
        .last = arena_alloc(arena, most_bytes(packed->count), 1),
        .latest = arena_alloc(arena, most_bytes(packed->count), 1),
        .held = arena_alloc(arena, most_bytes(packed->count), 1),
    };
    for (size_t i = 0; i < packed->count; i++) {
        readings[i] = packed->members[i].encoding->snapshot
                          ? NO_READING
                          : location->events[packed->members[i].event].reading;
        count_in_pause[i] = counts_in_pause(packed->members[i].encoding);
    }
    group->tap = (struct perf_tap){
        .where = location->where,
        .fds = group->fds,
        .readings = readings,
        .counts_in_pause = count_in_pause,
        .member_count = packed->count,
        .switch_member = find_switch_member(packed),
        .multiplexed = packed->multiplexed,
        .held = group->held,
    };
    group->count = perf_group_open(packed, mode, &location->where, group->fds);
    return group->count == packed->count;
}

bool counter_set_add(struct counter_set *set, const struct perf_group_list *groups, enum mode mode,
                     const struct perf_location *where, uint32_t cpu)
{
    struct arena *const arena = &set->arena;
    struct open_location location = {
        .where = *where,
        .groups = ARENA_NEW(arena, struct open_group, groups->count),
        .keeps_time = set->location_count == 0,
        .scaled = groups->events,
        .events = ARENA_NEW(arena, struct open_event, groups->event_count),
        .estimates = ARENA_NEW(arena, struct estimate, groups->event_count),
        .event_count = groups->event_count,
    };

    for (size_t i = 0; i < location.event_count; i++) {
        const struct request *const request = location.scaled[i].request;
        const struct encoding *const encoding = location.scaled[i].encoding;
        const struct pmu *const pmu = encoding->pmus[0];

        location.events[i] = (struct open_event){
            .reading = request ? request->channel.reading_of_cpu[cpu] : NO_READING,
            .free_running = pmu->kind == PMU_SHARED || strcmp(pmu->name, "msr") == 0,
            .must_move = strcmp(pmu->name, "power") == 0 && encoding->config[0] != ENERGY_GPU,
        };
    }
    for (size_t i = 0; i < groups->count; i++) {
        if (!open_group(arena, &location, &groups->groups[i], mode)) {
            close_location(&location);
            return false;
        }
    }
    set->dithers = groups->groups[groups->count - 1].dithers;
    *ARENA_PUSH(arena, set->locations, set->location_count) = location;
    return true;
}

/* A clock group is enabled last and read first, so it never outruns a group that always runs. */
void counter_set_start(struct counter_set *set)
{
    for (const struct open_location *location = set->locations;
         location < set->locations + set->location_count; location++) {
        for (size_t i = location->group_count; i-- > 0;) {
            if (!location->where.on_exec)
                ioctl(location->groups[i].fds[0], PERF_EVENT_IOC_ENABLE, 0);
            location->groups[i].last_ns = clock_now_ns();
        }
    }
}

void counter_set_stop(const struct counter_set *set)
{
    for (size_t i = 0; i < set->location_count; i++)
        for (size_t j = 0; j < set->locations[i].group_count; j++)
            ioctl(set->locations[i].groups[j].fds[0], PERF_EVENT_IOC_DISABLE, 0);
}

void counter_set_dither(const struct counter_set *set, bool on)
{
    for (const struct open_location *location = set->locations;
         set->dithers && location < set->locations + set->location_count; location++)
        ioctl(location->groups[location->group_count - 1].fds[0],
              on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/*
 * Returns for how long a task's group should have run. The kernel's time enabled also grows while
 * the task is on other CPUs, so the clock group's running time on this CPU replaces it.
 */
static uint64_t enabled_by_clock(struct open_group *group, uint64_t running_ns)
{
    const uint64_t missed_ns = (uint64_t)MAX(group->owed_ns - (int64_t)running_ns, 0);
    const bool is_skew = !group->packed->multiplexed && running_ns > 0 &&
                         missed_ns < MAX(SWITCH_SKEW_NS, running_ns / SWITCH_SKEW_SHARE);

    group->owed_ns = MIN(group->owed_ns - (int64_t)running_ns, 0);
    return running_ns + (is_skew ? 0 : missed_ns);
}

static bool is_valid(const struct open_event *event, uint64_t value, bool resumed)
{
    /* The kernel subtracts two reads of a register even if the register has restarted. */
    const bool restarted = event->free_running && (resumed || (int64_t)event->gain < 0);

    return !restarted && (value || !event->must_move);
}

/*
 * Moves an event's time up to its group's, and returns the gain. Groups are read one after another,
 * so adding the longest of their intervals at each read would give more time than has passed.
 */
static uint64_t catch_up(uint64_t *event_ns, uint64_t group_ns)
{
    const uint64_t gain_ns = group_ns - MIN(*event_ns, group_ns);

    *event_ns += gain_ns;
    return gain_ns;
}

static void add_raw_counts(struct open_location *location, const struct open_group *group,
                           const struct read_context *context, uint64_t running_ns)
{
    for (size_t i = 0; i < group->count; i++)
        location->events[group->packed->members[i].event].gain =
            group->latest->values[i] - group->last->values[i];
    for (size_t i = 0; i < group->count; i++) {
        const size_t index = group->packed->members[i].event;
        const struct scaled_event *const scaled = &location->scaled[index];
        struct open_event *const event = &location->events[index];
        struct estimate *const estimate = &location->estimates[index];

        event->watched_ns += catch_up(&event->elapsed.watched_ns, group->elapsed.watched_ns);
        estimate->enabled_ns += catch_up(&event->elapsed.enabled_ns, group->elapsed.enabled_ns);
        if (scaled->encoding->snapshot) {
            estimate->now = (struct raw_count){group->latest->values[i], .running_ns = running_ns};
        } else if (is_valid(event, group->latest->values[i], context->resumed)) {
            estimate->now.count += event->gain;
            estimate->now.running_ns += running_ns;
            for (enum scaling by = 0; by < SCALING_COUNT; by++)
                if (scaled->scaled_by[by] != NO_EVENT)
                    estimate->now.basis_counts[by] += location->events[scaled->scaled_by[by]].gain;
        }
    }
}

/* When a CPU goes offline, each member becomes a group of its own, frozen at that moment. */
static bool read_dissolved(const struct open_group *group)
{
    uint64_t words[PERF_VALUES_BYTES(1) / sizeof(uint64_t)];

    for (size_t i = 1; i < group->count; i++) {
        if (read(group->fds[i], words, sizeof(words)) != sizeof(words))
            return false;
        group->latest->values[i] = words[COUNT_OF(words) - 1];
    }
    return true;
}

/* A read fails briefly while the task forks. If all attempts fail, the next read catches up. */
static bool read_values(const struct open_group *group, bool *dissolved)
{
    const size_t bytes = most_bytes(group->count);
    ssize_t length;

    for (int attempt = 1; (length = read(group->fds[0], group->latest, bytes)) < 0; attempt++) {
        if (attempt == READ_ATTEMPTS)
            return false;
        usleep(READ_PAUSE_US);
    }
    *dissolved = length < (ssize_t)PERF_VALUES_BYTES(group->count);
    return !*dissolved || (length == PERF_VALUES_BYTES(1) && read_dissolved(group));
}

/* Returns false if the group has been dissolved. `running_ns` gets the time for which it ran. */
static bool read_group(struct open_location *location, struct open_group *group,
                       struct read_context *context, uint64_t *running_ns)
{
    bool dissolved = false, has_values;
    uint64_t now_ns = clock_now_ns();

    do
        has_values = read_values(group, &dissolved);
    while (read_was_paused(&group->timer, &now_ns) && has_values);

    uint64_t enabled_ns = has_values ? group->latest->enabled_ns - group->last->enabled_ns : 0;

    *running_ns = 0;
    if (!group->packed->dithers)
        group->unwatched_ns = now_ns - MIN(group->last_ns + enabled_ns, now_ns);
    if (!has_values)
        return !dissolved;
    if (is_always_enabled(location) && enabled_ns == 0)
        return !dissolved && group->unwatched_ns < FROZEN_NS;
    *running_ns = group->latest->running_ns - group->last->running_ns;
    group->elapsed.watched_ns += is_always_enabled(location) ? enabled_ns : now_ns - group->last_ns;
    if (location->where.inherit)
        enabled_ns = group == location->groups ? *running_ns : enabled_by_clock(group, *running_ns);
    group->elapsed.enabled_ns += enabled_ns;
    add_raw_counts(location, group, context, *running_ns);
    group->starved_ns = *running_ns ? 0 : group->starved_ns + enabled_ns;
    context->starved |=
        group->count > 1 && !group->packed->dithers && group->starved_ns >= STARVED_NS;

    struct perf_values *const spare = group->last;

    group->last = group->latest;
    group->latest = spare;
    group->last_ns = now_ns;
    return !dissolved;
}

/* If the CPU is online again, tables will not show it as absent, so the lost time is estimated. */
static void note_unwatched_time(struct open_location *location, const struct open_group *group)
{
    if (!is_always_enabled(location) || group->packed->dithers ||
        !cpu_online_stamp((uint32_t)location->where.cpu))
        return;
    for (size_t i = 0; i < group->count; i++)
        location->events[group->packed->members[i].event].unwatched_ns = group->unwatched_ns;
}

static void add_to_totals(struct open_location *location, struct read_context *context)
{
    for (size_t i = 0; i < location->event_count; i++) {
        struct open_event *const event = &location->events[i];
        const struct raw_count raw = location->estimates[i].now;
        const struct reading gain = estimate_finish(location->estimates, location->scaled, i);

        if (event->reading != NO_READING) {
            struct reading *const total = &context->totals[event->reading];

            if (location->scaled[i].encoding->snapshot)
                reading_add_level(total, raw.count, raw.running_ns);
            else
                reading_accumulate(total, &gain);
            total->enabled_ns += event->unwatched_ns;
            total->watched_ns += location->keeps_time ? event->watched_ns + event->unwatched_ns : 0;
        }
        event->watched_ns = event->unwatched_ns = 0;
    }
}

static void read_location(struct counter_set *set, struct open_location *location,
                          struct read_context *context)
{
    uint64_t clock_ns = 0;

    for (size_t i = 0; i < location->group_count; i++) {
        struct open_group *const group = &location->groups[i];
        uint64_t running_ns;

        group->owed_ns += (int64_t)clock_ns;
        if (!read_group(location, group, context, &running_ns) || set->broken) {
            note_unwatched_time(location, group);
            set->broken = true;
            context->lost = true;
        }
        if (location->where.inherit && i == 0)
            clock_ns = running_ns;
    }
    add_to_totals(location, context);
}

void counter_set_read(struct counter_set *set, struct read_context *context)
{
    const bool was_broken = set->broken;

    for (size_t i = 0; i < set->location_count && !was_broken; i++)
        read_location(set, &set->locations[i], context);
}

void counter_set_list_taps(const struct counter_set *set, struct arena *arena,
                           struct perf_tap_list *list)
{
    for (const struct open_location *location = set->locations;
         location < set->locations + set->location_count; location++)
        for (size_t i = 0; i < location->group_count; i++)
            if (!location->groups[i].packed->dithers)
                *ARENA_PUSH(arena, list->items, list->count) = &location->groups[i].tap;
}

void counter_set_hold(const struct counter_set *set)
{
    for (const struct open_location *location = set->locations;
         location < set->locations + set->location_count; location++)
        for (const struct open_group *group = location->groups;
             group < location->groups + location->group_count; group++)
            memcpy(group->held, group->last, most_bytes(group->count));
}
