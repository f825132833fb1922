#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "perf.h"

/* A CPU's group whose time stands still for this long has been dissolved. */
#define FROZEN_NS (10 * NS_PER_MS)
/* A group that has not run for this long no longer fits. */
#define STARVED_NS NS_PER_S
/* A task's clock and its counters are switched microseconds apart; turns last a tick or more. */
#define SWITCH_SKEW_NS (NS_PER_MS / 2)
#define SWITCH_SKEW_SHARE 50

enum {
    READ_ATTEMPTS = 20,
    READ_PAUSE_US = 100,
};

struct open_member {
    int fd;
    uint32_t reading; /* or NO_READING */
    bool snapshot;
    bool free_running; /* a register that a suspend resets, or that runs on through it */
    bool must_move;    /* it cannot stay at 0, unless the CPU lacks the register */
};

struct open_group {
    struct open_member *members;
    size_t count;
    struct perf_site site;
    bool keeps_time, takes_turns;
    bool clocked; /* by the nearest group before it that is not */
    struct perf_values *last, *latest;
    uint64_t last_ns, starved_ns;
    uint64_t unwatched_ns; /* of the time before the last read */
    int64_t owed_ns;       /* clock time that is yet to be matched by a read of this group */
};

static bool is_always_enabled(const struct open_group *group)
{
    return !group->site.inherit && !group->site.cgroup;
}

struct station *station_new(void)
{
    struct station *const station = must_have(calloc(1, sizeof(*station)));

    station->users = 1;
    return station;
}

static void close_groups_from(struct station *station, size_t first)
{
    const int cause = errno;

    for (; station->group_count > first; station->group_count--) {
        const struct open_group *const group = &station->groups[station->group_count - 1];

        for (size_t i = 0; i < group->count; i++)
            close(group->members[i].fd);
    }
    errno = cause;
}

void station_release(struct station *station)
{
    if (--station->users)
        return;
    close_groups_from(station, 0);
    arena_free(&station->arena);
    free(station);
}

static bool open_members(struct open_group *group, const struct lineup *lineup, enum mode mode,
                         uint32_t cpu)
{
    for (const struct member *member = lineup->members; group->count < lineup->count; member++) {
        const struct pmu *const pmu = member->encoding->pmus[0];
        const int fd = perf_open(member->encoding, mode, &group->site,
                                 group->count ? group->members[0].fd : -1);

        if (fd < 0)
            return false;
        group->members[group->count++] = (struct open_member){
            .fd = fd,
            .reading = member->request ? member->request->channel.reading_of_cpu[cpu] : NO_READING,
            .snapshot = member->encoding->snapshot,
            .free_running = pmu->kind == PMU_SHARED || strcmp(pmu->name, "msr") == 0,
            .must_move =
                strcmp(pmu->name, "power") == 0 && member->encoding->config[0] != ENERGY_GPU,
        };
    }
    return true;
}

bool station_add(struct station *station, const struct lineup_list *lineups, enum mode mode,
                 const struct perf_site *site, uint32_t cpu)
{
    struct arena *const arena = &station->arena;
    const size_t first = station->group_count;

    for (size_t i = 0; i < lineups->count; i++) {
        const struct lineup *const lineup = &lineups->lineups[i];
        struct open_group *const group = ARENA_PUSH(arena, station->groups, station->group_count);

        *group = (struct open_group){
            .members = ARENA_NEW(arena, struct open_member, lineup->count),
            .site = *site,
            .keeps_time = first == 0,
            .takes_turns = lineup->takes_turns,
            .clocked = site->inherit && i > 0,
            .last = arena_alloc(arena, PERF_VALUES_BYTES(lineup->count), 1),
            .latest = arena_alloc(arena, PERF_VALUES_BYTES(lineup->count), 1),
        };
        if (!open_members(group, lineup, mode, cpu)) {
            close_groups_from(station, first);
            return false;
        }
    }
    return true;
}

/* A clock is enabled after its groups and read before them, so it never outruns one that fits. */
void station_start(struct station *station)
{
    for (size_t i = station->group_count; i-- > 0;) {
        struct open_group *const group = &station->groups[i];

        if (!group->site.on_exec)
            ioctl(group->members[0].fd, PERF_EVENT_IOC_ENABLE, 0);
        group->last_ns = clock_now_ns();
    }
}

void station_stop(const struct station *station)
{
    for (size_t i = 0; i < station->group_count; i++)
        ioctl(station->groups[i].members[0].fd, PERF_EVENT_IOC_DISABLE, 0);
}

/* A task's own time enabled grows on every CPU, so its clock tells how long it was on this one. */
static uint64_t enabled_by_clock(struct open_group *group, uint64_t running_ns)
{
    const uint64_t missed_ns = (uint64_t)MAX(group->owed_ns - (int64_t)running_ns, 0);
    const bool is_skew = !group->takes_turns && running_ns > 0 &&
                         missed_ns < MAX(SWITCH_SKEW_NS, running_ns / SWITCH_SKEW_SHARE);

    group->owed_ns = MIN(group->owed_ns - (int64_t)running_ns, 0);
    return running_ns + (is_skew ? 0 : missed_ns);
}

static void add_count(const struct open_group *group, size_t index, struct pass *pass,
                      uint64_t enabled_ns, uint64_t running_ns)
{
    const struct open_member *const member = &group->members[index];
    const uint64_t value = group->latest->values[index], before = group->last->values[index];
    /* The kernel takes the difference of two reads of a register, even if it has started again. */
    const bool restarted = member->free_running && (pass->resumed || (int64_t)(value - before) < 0);
    const bool is_dead = member->must_move && !value;

    reading_add(&pass->totals[member->reading], value - before, enabled_ns,
                restarted || is_dead ? 0 : running_ns);
}

static void add_to_totals(const struct open_group *group, struct pass *pass, uint64_t enabled_ns,
                          uint64_t running_ns, uint64_t watched_ns)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct open_member *const member = &group->members[i];

        if (member->reading == NO_READING)
            continue;
        if (member->snapshot)
            reading_add_level(&pass->totals[member->reading], group->latest->values[i], running_ns);
        else
            add_count(group, i, pass, enabled_ns, running_ns);
        pass->totals[member->reading].watched_ns += group->keeps_time ? watched_ns : 0;
    }
}

/* When a CPU goes offline, each member becomes a group of its own, frozen at that moment. */
static bool read_dissolved(const struct open_group *group)
{
    uint64_t words[PERF_VALUES_BYTES(1) / sizeof(uint64_t)];

    for (size_t i = 1; i < group->count; i++) {
        if (read(group->members[i].fd, words, sizeof(words)) != sizeof(words))
            return false;
        group->latest->values[i] = words[COUNT_OF(words) - 1];
    }
    return true;
}

/* A read fails for a moment while a child is being born. If it goes on, the next catches up. */
static bool read_values(const struct open_group *group, bool *dissolved)
{
    const size_t bytes = PERF_VALUES_BYTES(group->count);
    ssize_t length;

    for (int attempt = 1; (length = read(group->members[0].fd, group->latest, bytes)) < 0;
         attempt++) {
        if (attempt == READ_ATTEMPTS)
            return false;
        usleep(READ_PAUSE_US);
    }
    *dissolved = length != (ssize_t)bytes;
    return !*dissolved || (length == PERF_VALUES_BYTES(1) && read_dissolved(group));
}

/* False if the group has been dissolved. `running_ns` is what it gained. */
static bool read_group(struct open_group *group, struct pass *pass, uint64_t *running_ns)
{
    bool dissolved = false;
    const bool has_values = read_values(group, &dissolved);
    const uint64_t now_ns = clock_now_ns();
    uint64_t enabled_ns = has_values ? group->latest->enabled_ns - group->last->enabled_ns : 0;

    *running_ns = 0;
    group->unwatched_ns = now_ns - MIN(group->last_ns + enabled_ns, now_ns);
    if (!has_values)
        return !dissolved;
    if (is_always_enabled(group) && enabled_ns == 0)
        return !dissolved && group->unwatched_ns < FROZEN_NS;
    *running_ns = group->latest->running_ns - group->last->running_ns;
    if (group->site.inherit)
        enabled_ns = group->clocked ? enabled_by_clock(group, *running_ns) : *running_ns;
    add_to_totals(group, pass, enabled_ns, *running_ns,
                  is_always_enabled(group) ? enabled_ns : now_ns - group->last_ns);
    group->starved_ns = *running_ns ? 0 : group->starved_ns + enabled_ns;
    pass->starved |= group->count > 1 && group->starved_ns >= STARVED_NS;

    struct perf_values *const spare = group->last;

    group->last = group->latest;
    group->latest = spare;
    group->last_ns = now_ns;
    return !dissolved;
}

/* A CPU that is back already will seem never to have left, so the time since is an estimate. */
static void book_unwatched_time(const struct open_group *group, struct pass *pass)
{
    const int fd = sysfs_open(CPU_DIRECTORY "/cpu%d/topology/core_id", group->site.cpu);

    if (fd < 0)
        return;
    close(fd);
    if (is_always_enabled(group))
        add_to_totals(group, pass, group->unwatched_ns, 0, group->unwatched_ns);
}

void station_read(struct station *station, struct pass *pass)
{
    uint64_t clock_ns = 0;

    if (station->broken)
        return;
    for (size_t i = 0; i < station->group_count; i++) {
        struct open_group *const group = &station->groups[i];
        uint64_t running_ns;

        if (group->clocked)
            group->owed_ns += (int64_t)clock_ns;
        if (!read_group(group, pass, &running_ns) || station->broken) {
            book_unwatched_time(group, pass);
            station->broken = true;
            pass->lost = true;
        }
        if (!group->clocked)
            clock_ns = running_ns;
    }
}
