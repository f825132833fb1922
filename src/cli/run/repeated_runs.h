/* Commands that are measured one after another, for -r and --run. */
#pragma once

#include "measure.h"
#include "percore/workload/rerun.h"

struct series {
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
void series_begin(struct series *series, const struct options *options, size_t command_count);

/* Whether another run is due: none has failed, and no signal has come. */
bool series_goes_on(struct series *series);

/* Runs a command to its end. Fails if it cannot be measured, started or given its input. */
bool series_run(struct series *series, char *const *command, struct error *error);

/* Whether the latest run was one of --warmup. */
bool series_is_warming(const struct series *series);

/* "run 2 of 5" or "warm-up 1 of 2", for the latest run. */
const char *series_position(struct arena *arena, const struct series *series);

void series_end(struct series *series);

/* percore stat -r. */
int repeat_run(struct options *options, struct error *error);
