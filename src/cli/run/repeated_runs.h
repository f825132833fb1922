/* Measures commands one after another, for -r, --warmup and --run. */
#pragma once

#include "measure.h"
#include "percore/workload/rerun.h"

struct repeated_runs {
    const struct options *options;
    struct monitor_settings settings;
    struct saved_process_state saved_state;
    struct rerun rerun;
    size_t command_count, started_count;
    struct monitor *monitor; /* the latest run's; its schema lives until the next run */
    int status;              /* the latest run's exit status; never 0 after a signal */
    bool interrupted;
    uint64_t recorded_bytes; /* by all runs together */
};

/* Call this after measuring_prepare_printing. The structure must not move from then on. */
void repeated_runs_begin(struct repeated_runs *runs, const struct options *options,
                         size_t command_count);

/* Tells whether another run is due: some remain, none has failed, and no signal has come. */
bool repeated_runs_continue(struct repeated_runs *runs);

/* Runs a command to its end. Fails if it cannot be measured, started or given its input. */
bool repeated_runs_measure(struct repeated_runs *runs, char *const *command, struct error *error);

/* Takes the latest run out of the file of --record again. */
void repeated_runs_unrecord(struct repeated_runs *runs);
/* Tells whether the latest run was a warm-up. */
bool repeated_runs_in_warmup(const struct repeated_runs *runs);

/* Describes the latest run as "run 2 of 5" or "warm-up 1 of 2". */
const char *repeated_runs_position(struct arena *arena, const struct repeated_runs *runs);

void repeated_runs_end(struct repeated_runs *runs);
