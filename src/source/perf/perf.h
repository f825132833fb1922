/* The parts of the perf_event source. */
#pragma once

#include <linux/perf_event.h>
#include <stdatomic.h>

#include "source/common.h"

/* ---- perf_event.c: one event ---- */

/* Where an event counts. */
struct perf_location {
    pid_t pid; /* a thread, 0 for ours, -1 for all; or a cgroup's descriptor */
    int cpu;   /* -1 for any */
    size_t box;
    bool cgroup, inherit, on_exec, pinned;
};

/* What a read of a group's leader gives. */
struct perf_values {
    uint64_t count, enabled_ns, running_ns;
    uint64_t values[];
};

#define PERF_VALUES_BYTES(count) (sizeof(struct perf_values) + (count) * sizeof(uint64_t))

/* Counts nothing. It gives a group the times, or the second member, that it would lack. */
extern const struct encoding perf_dummy;

/* The run's target on a CPU; for a task, its first thread. */
struct perf_location perf_target_location(const struct target *target, uint32_t cpu);

struct perf_event_attr perf_attributes(const struct encoding *encoding, enum mode run_mode,
                                       const struct perf_location *location, bool leads);

/* A leader, for which leader_fd is -1, opens disabled. */
int perf_open(const struct encoding *encoding, enum mode run_mode,
              const struct perf_location *location, int leader_fd);

/* Why an open failed with this errno. */
struct availability perf_explain(const struct source_context *context,
                                 const struct perf_location *location, int cause);

bool perf_tells_modes_apart(const struct encoding *encoding);

/* Whether counting it on one thread of a core leaves each thread half of the general counters. */
bool perf_halves_counters(const struct machine *machine, const struct encoding *encoding);

/* ---- perf_shared.c: PMUs that several CPUs share ---- */

/* Events of the power PMU. */
enum {
    ENERGY_GPU = 4,
    ENERGY_PSYS = 5,
};

enum domain perf_uncore_domain(const struct machine *machine, const struct encoding *encoding);

/* Whether a read of some box interrupts one of these CPUs. */
bool perf_uncore_interrupts(const struct encoding *encoding, const struct cpuset *cpus);

/* The CPUs on which one box is opened for `cpu`'s reading; none if it lies in another domain. */
struct cpuset perf_uncore_cpus(const struct source_context *context, const struct request *request,
                               size_t box, uint32_t cpu);

/* The first box that counts for `cpu`; false if there is none. */
bool perf_uncore_location(const struct source_context *context, const struct request *request,
                          uint32_t cpu, struct perf_location *location);

/* ---- perf_probe.c: what can be counted ---- */

/* A quantity's code. */
enum {
    NEEDS_REAL_MSRS = 1,
    FOR_EACH_THREAD, /* a core's counter, of which each of its CPUs gets a reading */
};

struct availability perf_probe(const struct source_context *context, struct request *request,
                               uint32_t cpu);

/* ---- perf_trial.c: whether events fit the counters together ---- */

struct perf_member {
    const struct encoding *encoding;
    const struct request *request; /* NULL if it only serves the others */
    size_t event;                  /* its place among the events of a lineup_list */
};

struct perf_group {
    struct perf_member *members; /* the leader first */
    size_t count;
    bool multiplexed; /* with other lineups of its PMU */
    bool dithers; /* a copy of another that is on only at times, which varies the round of turns */
};

static inline void perf_group_append(struct arena *arena, struct perf_group *group,
                                     struct perf_member member)
{
    *ARENA_PUSH(arena, group->members, group->count) = member;
}

/* An event is known by the address of its encoding. */
static inline bool perf_group_has(const struct perf_group *group, const struct encoding *encoding)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->members[i].encoding == encoding)
            return true;
    return false;
}

struct perf_validator {
    struct arena *arena;
    const struct source_context *context;
    struct perf_location location;
    bool halved;            /* one of the run's events leaves each thread half its counters */
    struct cpuset affinity; /* our own, before the trials */
};

/* Without rights to the whole CPU, a trial counts our own thread, which moves there meanwhile. */
void perf_validator_begin(struct perf_validator *validator, uint32_t cpu);
void perf_validator_end(const struct perf_validator *validator);

bool perf_group_fits(const struct perf_validator *validator, const struct perf_group *group);

/* Changes a lineup so that it never runs beside another that was changed in this way. */
void perf_group_make_exclusive(const struct perf_validator *validator, struct perf_group *group);

/* ---- perf_lineup.c: which events share a group ---- */

/* The groups that are opened at one site. An event may be a member of several. */
struct perf_group_list {
    struct perf_group *groups;
    size_t count;
    struct scaled_event *events; /* each once, and after those that it is scaled by */
    size_t event_count;
};

/* Whether one of the lineups has all these members. */
bool perf_groups_cover(const struct perf_group_list *list, const struct perf_group *members);

/* The groups for each CPU of a core type. For a task, the first is its clock and always runs. */
struct perf_group_list perf_pack_for_cpu(struct arena *arena, const struct open_context *context,
                                         uint32_t cpu);

/* The groups of uncore, power and cstate PMUs: a list for each PMU and domain. */
struct perf_group_list *perf_pack_uncore(struct arena *arena, const struct open_context *context,
                                         size_t *count);

/* ---- perf_scaling.c: what stands in for time when groups take turns ---- */

#define NO_EVENT SIZE_MAX

/* Best first. Both are counted whenever the event is, and at other times too. */
enum scaling {
    SCALE_BY_OPERAND, /* an event of one of its formulas, so that their ratio is the one that was
                       * counted
                       */
    SCALE_BY_CYCLES,
    SCALING_COUNT
};

struct scaled_event {
    const struct encoding *encoding;
    const struct request *request;   /* NULL if it only serves the others */
    size_t scaled_by[SCALING_COUNT]; /* another event; or NO_EVENT */
    size_t copies;                   /* how many lineups have it */
};

/* Fills in the list's events. `ratios` are the formulas' events; `cycles` may be NULL. */
void scaling_choose(struct arena *arena, struct perf_group_list *list,
                    const struct perf_group *ratios, size_t ratio_count,
                    const struct encoding *cycles);

/* ---- perf_estimate.c: from the turns of a read to its whole interval ---- */

/* What an event counted in its turns, and what the events that scale it counted meanwhile. */
struct raw_count {
    uint64_t count, running_ns;
    uint64_t basis_counts[SCALING_COUNT];
};

struct estimate {
    struct raw_count now;    /* of this read */
    struct raw_count recent; /* of the last reads that had turns, with none between that had not */
    bool was_filled_in;      /* the read before had no turn that could be scaled */
    uint64_t enabled_ns;

    bool known; /* once this read is finished: whether there is a count for its whole interval */
    double count;
};

/* Turns `now` into the gain of a reading. `estimates` are by event, and the earlier are finished.
 */
struct reading estimate_finish(struct estimate *estimates, const struct scaled_event *events,
                               size_t index);

/* ---- perf_station.c: open groups ---- */

/* The groups that are opened, read and lost together: those of one CPU, or of one shared domain. */
struct counter_set {
    struct arena arena;
    size_t users;
    atomic_bool broken;
    bool dithers;
    struct open_location *locations; /* one for each thread or box */
    size_t location_count;
};

struct counter_set *counter_set_new(void);
void counter_set_release(struct counter_set *set);

/*
 * Opens lineups, which must outlive the station, at a site; the values go to `cpu`'s readings.
 * Those of the first call tell for how long the station has watched. On failure nothing of this
 * call stays open, and errno is set.
 */
bool counter_set_add(struct counter_set *set, const struct perf_group_list *groups, enum mode mode,
                     const struct perf_location *where, uint32_t cpu);

void counter_set_start(struct counter_set *set);
void counter_set_stop(const struct counter_set *set);
void counter_set_dither(const struct counter_set *set, bool on);
void counter_set_read(struct counter_set *set, struct read_context *context);
