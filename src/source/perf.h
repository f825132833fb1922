/* The parts of the perf_event source. */
#pragma once

#include <linux/perf_event.h>
#include <stdatomic.h>

#include "sources.h"

/* ---- perf_event.c: one event ---- */

/* Where an event counts. */
struct perf_site {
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
struct perf_site perf_target_site(const struct target *target, uint32_t cpu);

struct perf_event_attr perf_attributes(const struct encoding *encoding, enum mode run_mode,
                                       const struct perf_site *site, bool leads);

/* A leader, for which leader_fd is -1, opens disabled. */
int perf_open(const struct encoding *encoding, enum mode run_mode, const struct perf_site *site,
              int leader_fd);

/* Why an open failed with this errno. */
struct verdict perf_explain(const struct setting *setting, const struct perf_site *site, int cause);

bool perf_tells_modes_apart(const struct encoding *encoding);

/* Whether counting it on one thread of a core leaves each thread half of the general counters. */
bool perf_halves_counters(const struct machine *machine, const struct encoding *encoding);

/* ---- perf_shared.c: PMUs that several CPUs share ---- */

/* Events of the power PMU. */
enum {
    ENERGY_GPU = 4,
    ENERGY_PSYS = 5,
};

enum domain perf_shared_domain(const struct machine *machine, const struct encoding *encoding);

/* Whether a read of some box interrupts one of these CPUs. */
bool perf_shared_interrupts(const struct encoding *encoding, const struct cpuset *cpus);

/* The CPUs on which one box is opened for `cpu`'s reading; none if it lies in another domain. */
struct cpuset perf_shared_cpus(const struct setting *setting, const struct request *request,
                               size_t box, uint32_t cpu);

/* The first box that counts for `cpu`; false if there is none. */
bool perf_shared_site(const struct setting *setting, const struct request *request, uint32_t cpu,
                      struct perf_site *site);

/* ---- perf_probe.c: what can be counted ---- */

/* A quantity's code. */
enum {
    NEEDS_REAL_MSRS = 1,
    FOR_EACH_THREAD, /* a core's counter, of which each of its CPUs gets a reading */
};

struct verdict perf_probe(const struct setting *setting, struct request *request, uint32_t cpu);

/* ---- perf_trial.c: whether events fit the counters together ---- */

struct member {
    const struct encoding *encoding;
    const struct request *request; /* NULL if it only serves the others */
};

struct lineup {
    struct member *members; /* the leader first */
    size_t count;
    bool takes_turns; /* with other lineups of its PMU */
};

static inline void lineup_append(struct arena *arena, struct lineup *lineup, struct member member)
{
    *ARENA_PUSH(arena, lineup->members, lineup->count) = member;
}

struct trial {
    struct arena *arena;
    const struct setting *setting;
    struct perf_site site;
    bool halved;            /* one of the run's events leaves each thread half its counters */
    struct cpuset affinity; /* our own, before the trials */
};

/* Without rights to the whole CPU, a trial counts our own thread, which moves there meanwhile. */
void trial_begin_on_cpu(struct trial *trial, uint32_t cpu);
void trial_end_on_cpu(const struct trial *trial);

bool trial_fits(const struct trial *trial, const struct lineup *lineup);

/* Changes a lineup so that it never runs beside another that was changed in this way. */
void trial_keep_apart(const struct trial *trial, struct lineup *lineup);

/* ---- perf_lineup.c: which events share a group ---- */

struct lineup_list {
    struct lineup *lineups;
    size_t count;
};

/* The groups for each CPU of a core type. For a task, the first is its clock and always runs. */
struct lineup_list lineups_for_cpu(struct arena *arena, const struct order *order, uint32_t cpu);

/* The groups of uncore, power and cstate PMUs. */
struct lineup_list lineups_shared(struct arena *arena, const struct order *order);

/* ---- perf_station.c: open groups ---- */

/* The groups that are opened, read and lost together: those of one CPU, or of one shared domain. */
struct station {
    struct arena arena;
    size_t users;
    atomic_bool broken;
    struct open_group *groups;
    size_t group_count;
};

struct station *station_new(void);
void station_release(struct station *station);

/*
 * Opens lineups at a site; the values go to `cpu`'s readings. Those of the first call tell for how
 * long the station has watched. On failure nothing of this call stays open, and errno is set.
 */
bool station_add(struct station *station, const struct lineup_list *lineups, enum mode mode,
                 const struct perf_site *site, uint32_t cpu);

void station_start(struct station *station);
void station_stop(const struct station *station);
void station_read(struct station *station, struct pass *pass);
