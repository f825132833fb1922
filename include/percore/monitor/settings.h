/* What a live run is to measure, mostly as the command line gave it. */
#pragma once

#include "percore/base/process.h"
#include "percore/base/sysfs.h"
#include "percore/snapshot/breakdown.h"
#include "percore/snapshot/region_settings.h"
#include "percore/workload/launch.h"

#define SHORTEST_INTERVAL_NS UINT64_C(100000)

/* Whether the output has a column for each CPU. For a task, counters on each CPU slow its forks. */
enum cpu_columns {
    CPU_COLUMNS_NEEDED,
    CPU_COLUMNS_PREFERRED, /* They are the default, but the user did not ask for them. */
    CPU_COLUMNS_UNUSED,
};

/* Zero means "not given" in every field. All that the fields point to must outlive the monitor. */
struct monitor_settings {
    const struct group **groups; /* These count for the whole run. */
    size_t group_count;
    struct name_list metric_names; /* -M; the monitor adds their group */
    uint32_t level;                /* --level */
    bool groups_named;             /* The user named them, so each must measure something. */
    bool shows_only_keys; /* Tables by key lack other things than groups do, so the caller tells. */
    bool in_turns;        /* Only one group counts at a time; see monitor_next_turn. */

    struct name_list measure_expressions; /* -c */
    struct name_list pin_expressions;     /* -C */
    bool pin_threads;                     /* Each thread gets its own CPU of -C. */
    uint64_t skip_mask;                   /* -s */
    struct name_list sampler_expressions; /* --sampler-cpu */
    const char *events_dir;
    enum tracking_level tracking[BREAKDOWN_KIND_COUNT];
    bool functions;        /* --functions */
    uint32_t frequency_hz; /* -F */
    struct region_settings regions;
    bool passive;
    bool without_findings; /* No findings are shown, so their events are not read. */

    bool scope_named, mode_named; /* A scope or mode that the user named never falls back. */
    enum scope scope;
    enum mode mode;
    struct pid_list pids;
    const char *cgroup;
    char *const *command;
    enum workload_io command_io;
    enum cpu_columns cpu_columns;
    /* Repeated runs pass the state that process_state_save gave before the first run. */
    const struct saved_process_state *saved_state;

    uint64_t interval_ns;
    uint64_t duration_ns; /* -S */
    /* MONITOR_SAMPLE comes with each sample, but no sooner than this after the last. */
    uint64_t wake_period_ns;
    bool every_sample; /* No sample may be lost, so wake sooner if the ring would overflow. */
    size_t ring_bytes;

    const char *record_path; /* If set, the history also goes to this recording. */
    bool overwrite;
    bool appends_recording;  /* The file has the recordings of earlier runs. */
    bool findings_for_later; /* The events for findings are only recorded, not judged. */

    bool wait_all; /* Measuring goes on while any descendant of the command runs. */
};
