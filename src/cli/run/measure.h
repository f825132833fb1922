/* The steps that all measuring subcommands share: prepare, start, write tables, and end. */
#pragma once

#include "cli/options/options.h"
#include "percore/report/output/overview.h"
#include "table_list.h"

struct measuring {
    const struct options *options;
    struct monitor *monitor; /* NULL when the tables come from a file */
    const struct history *history;
    struct report report;     /* has no stream if the results go elsewhere */
    const char *label;        /* replaces the run's own label; or NULL */
    struct snapshot written;  /* A timeline has been written up to its time. */
    struct overview overview; /* It is used only if measuring_has_overview. */
};

/* Checks the options and fills in options->monitor. Without -g, -e or --metric it uses
 * `default_group`, or OVERVIEW if that is NULL. */
bool measuring_prepare(struct options *options, const struct group *default_group,
                       struct error *error);

/* Does the same after output_prepare. */
bool measuring_prepare_run(struct options *options, const struct group *default_group,
                           struct error *error);
/* Completes options->monitor for a run that prints its tables and has no screen. */
void measuring_prepare_printing(struct options *options, bool with_findings);

/* Fails if an output would overwrite a file that a monitor read, or --fail-if is undecidable. */
bool measuring_check_monitor(const struct options *options, const struct monitor *monitor,
                             struct error *error);

/* Under sudo, says which user the command and the output files belong to. */
void measuring_note_user(const struct options *options);

/* Opens the output and the counters, and starts to measure. */
bool measuring_start(struct measuring *measuring, const struct options *options,
                     struct error *error);

/* These are the last two steps of measuring_start. A step that fails closes everything. */
bool measuring_open(struct measuring *measuring, const struct options *options,
                    struct error *error);
bool measuring_launch(struct measuring *measuring, struct error *error);

/* Adds the Totals of a run to a summary. */
void summarise_run(struct summary *summary, const struct history *history,
                   const struct options *options);

/* Tests the limits of --fail-if on a run. The statuses are as for limits_test. */
enum status measuring_test_limits(const struct measuring *measuring, const char *label,
                                  enum status status);

/* Makes a live run keep a breakdown of --by that starts at this time, however late it is read. */
void measuring_keep_breakdowns(const struct measuring *measuring, uint64_t after_ns);

/* Writes the intervals that are not yet written: those of the samples, or of a breakdown. */
void measuring_write_intervals(struct measuring *measuring);

/* Whether the output shows all that the run holds: timelines, and each kind of breakdown. */
bool measuring_has_overview(const struct options *options);

/* Adds the new intervals of a live run to the overview. */
void measuring_follow(struct measuring *measuring);

/* Writes each group's table of the whole run, and then any overview. */
void measuring_write_summary(struct measuring *measuring);

/* Waits for the command and closes everything. Returns as `run` in struct subcommand does. */
bool measuring_end(struct measuring *measuring, int *status, struct error *error);
