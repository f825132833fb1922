/* What the subcommands that measure have in common. */
#pragma once

#include "cli/options/options.h"

struct measuring {
    const struct options *options;
    struct monitor *monitor; /* NULL where only tables of a file are written */
    const struct history *history;
    struct report report; /* without a stream where results go elsewhere */
    const char *label;    /* in place of the run's own; or NULL */
};

/* Completes options->monitor with the command and the groups; the default may be NULL. */
bool measuring_prepare(struct options *options, const struct group *default_group,
                       struct error *error);

/* Completes options->monitor for a run that prints its tables, and has no screen. */
void measuring_prepare_printing(struct options *options, bool with_findings);

/*
 * For a monitor that has yet to start. Fails if results would overwrite what it has read, or if it
 * cannot decide a limit of --fail-if.
 */
bool measuring_check_monitor(const struct options *options, const struct monitor *monitor,
                             struct error *error);

/* Under sudo, says whose the command and the files are. */
void measuring_note_user(const struct options *options);

/* Opens the output and the counters, and starts. */
bool measuring_start(struct measuring *measuring, const struct options *options,
                     struct error *error);

/* Its last two steps, and what must follow if one of them fails. */
bool measuring_open(struct measuring *measuring, const struct options *options,
                    struct error *error);
bool measuring_launch(struct measuring *measuring, struct error *error);
void measuring_abandon(struct measuring *measuring);

struct table_list {
    struct table **tables;
    size_t count;
};

/* Each group's table of the whole run. */
struct table_list tables_of_run(struct arena *arena, const struct history *history, enum by by);

/* Adds the Totals of a run to a summary. */
void summarise_run(struct summary *summary, const struct history *history);

/* Tests the limits of --fail-if on a run; the statuses are as for limits_test. */
enum status measuring_test_limits(const struct measuring *measuring, const char *label,
                                  enum status status);

/* Writes each group's table of a window; with `from` NULL, of the whole run. */
void measuring_write(struct measuring *measuring, const struct snapshot *from,
                     const struct snapshot *to);
void measuring_write_summary(struct measuring *measuring);

/* Waits for the command, closes everything and returns the exit status. */
int measuring_end(struct measuring *measuring, struct error *error);
