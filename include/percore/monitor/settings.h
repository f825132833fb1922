/* What a live run is to measure, mostly as the command line gave it. */
#pragma once

#include "percore/base/process.h"
#include "percore/base/sysfs.h"
#include "percore/snapshot/schema.h"
#include "percore/workload/launch.h"

#define SHORTEST_INTERVAL_NS UINT64_C(100000)

/* Whether the tables tell CPUs apart. For a task that has a price. */
enum cpu_columns {
    CPU_COLUMNS_NEEDED,
    CPU_COLUMNS_PREFERRED, /* by default, but not by name */
    CPU_COLUMNS_UNUSED,
};

/* Zero means "not given" throughout. What it points to must outlive the monitor. */
struct monitor_settings {
    const struct group **groups; /* these count for the whole run */
    size_t group_count;
    bool groups_named; /* by the user, so each must measure something */
    bool in_turns;     /* only one of them counts at a time; see monitor_next_turn */

    struct name_list measure_expressions; /* -c */
    struct name_list pin_expressions;     /* -C */
    bool pin_threads;                     /* each to its own CPU of those */
    uint64_t skip_mask;                   /* -s */
    struct name_list sampler_expressions; /* --sampler-cpu */
    const char *events_dir;
    bool passive;
    bool without_findings; /* nothing will show them, so their evidence is not read */

    bool scope_named, mode_named; /* what is named never falls back */
    enum scope scope;
    enum mode mode;
    struct pid_list pids;
    const char *cgroup;
    char *const *command;
    enum workload_io command_io;
    enum cpu_columns cpu_columns;
    /* For all but the first monitor of a process: what process_state_save gave before that one. */
    const struct saved_process_state *saved_state;

    uint64_t interval_ns;
    uint64_t duration_ns; /* -S */
    /* MONITOR_SAMPLE comes with each sample, but no sooner than this after the last. */
    uint64_t wake_period_ns;
    bool every_sample; /* is wanted, so it comes sooner if the ring would lose one */
    size_t ring_bytes;

    const char *record_path; /* the history also goes to this recording */
    bool overwrite;
    bool findings_for_later; /* their evidence only goes to the recording */

    bool wait_all; /* measuring goes on while anything that the command started runs */
};
