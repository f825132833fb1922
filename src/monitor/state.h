/* The state of a live run, which the files of this folder share. */
#pragma once

#include "percore/collector/sampler.h"
#include "percore/monitor/settings.h"
#include "percore/store/recording/recorder.h"
#include "signals.h"

enum {
    /* The ring holds the samples of this many wake periods, so that a slow reader loses none. */
    RING_WAKE_PERIODS = 8,
};

struct monitor {
    struct arena arena;
    struct monitor_settings settings;
    struct saved_process_state saved_state;
    struct signals signals;
    const struct machine *machine;
    struct catalog *catalog;
    const char *warning; /* what cannot be measured and what would fix that, or NULL */
    enum status status;  /* the outcome of the checks at the end */

    /* target.c fills in what is measured. */
    struct target target;
    struct workload *command, *attached;
    struct cpu_list measured;
    bool cpus_named; /* If the user chose the CPUs, those that come online are not added. */
    bool has_changed_cpus;
    struct cpuset pinned;
    struct cpu_list pin_order;
    struct cpuset sampler_cpus; /* empty without --sampler-cpu */

    /* Index 0 is for the extra group, and is zeroed without one. The settings' groups follow. */
    struct bound_group *groups;
    struct bound_group *extras; /* every extra group that has been bound so far */
    size_t extra_count;
    size_t turn;                    /* the group that counts now, if the groups take turns */
    struct schema **turn_schemas;   /* They are reused, so that a long run does not grow. */
    struct bound_group evidence[2]; /* the events for findings, without and with pinned CPUs */

    struct planner *planner;
    struct plan *plan;
    struct ring *ring;
    struct breakdown_log *breakdowns;
    struct sampler *sampler;   /* NULL before the start and after the end */
    struct tracking *tracking; /* The sampler owns it. */
    bool holds_sample;         /* The newest sample waits for its breakdowns. */
    struct recorder *recorder; /* NULL without a recording, and after its end */
    struct recorder_progress recorded;

    /* plans.c decides by these when to open a new plan. */
    struct cpuset online; /* at the last poll */
    uint64_t retry_ns;    /* when an incomplete plan is next opened again, or 0 */
    uint32_t retry_count;
    uint64_t repack_ns, repack_pause_ns; /* They limit how often starved groups are packed again. */
};
