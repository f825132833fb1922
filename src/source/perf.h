/* The parts of the perf_event source. */
#pragma once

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

/* A leader, for which leader_fd is -1, opens disabled. */
int perf_open(const struct encoding *encoding, enum mode run_mode, const struct perf_site *site,
              int leader_fd);

/* Why an open failed with this errno. */
struct verdict perf_explain(const struct setting *setting, const struct perf_site *site, int cause);

bool perf_tells_modes_apart(const struct encoding *encoding);

/* ---- perf_probe.c: what can be counted ---- */

/* A quantity's code. */
enum {
    NEEDS_REAL_MSRS = 1
};

/* The CPUs on which one box of a shared PMU is opened for `cpu`'s reading. */
struct cpuset perf_shared_cpus(const struct setting *setting, const struct request *request,
                               size_t box, uint32_t cpu);

struct verdict perf_probe(const struct setting *setting, struct request *request, uint32_t cpu);

/* ---- perf_lineup.c: which events share a group ---- */

struct member {
    const struct encoding *encoding;
    const struct request *request; /* NULL if it only serves the others */
};

struct lineup {
    struct member *members; /* the leader first */
    size_t count;
    bool takes_turns; /* with other lineups of its PMU */
};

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
