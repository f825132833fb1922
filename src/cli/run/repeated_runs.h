/* Commands that are measured one after another, for -r and --run. */
#pragma once

#include "measure.h"
#include "percore/workload/rerun.h"

struct repeated_runs {
    const struct options *options;
    struct monitor_settings settings;
    struct saved_process_state saved_state;
    struct rerun rerun;
    size_t command_count, started_count;
    struct monitor *monitor; /* of the latest run, whose schema lives until the next */
    int status;              /* of the latest run; after a signal, never 0 */
    bool interrupted;
};

/* After measuring_settle_printing. It must not move from here on. */
void repeated_runs_begin(struct repeated_runs *runs, const struct options *options,
                         size_t command_count);

/* Whether another run is due: none has failed, and no signal has come. */
bool repeated_runs_continue(struct repeated_runs *runs);

/* Runs a command to its end. Fails if it cannot be measured, started or given its input. */
bool repeated_runs_measure(struct repeated_runs *runs, char *const *command, struct error *error);

/* Whether the latest run was one of --warmup. */
bool repeated_runs_in_warmup(const struct repeated_runs *runs);

/* "run 2 of 5" or "warm-up 1 of 2", for the latest run. */
const char *repeated_runs_position(struct arena *arena, const struct repeated_runs *runs);

void repeated_runs_end(struct repeated_runs *runs);

/* percore stat -r. */
int repeat_run(struct options *options, struct error *error);
