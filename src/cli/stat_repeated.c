#include "stat_repeated.h"

#include "cli/files/output.h"
#include "cli/options/breakdown.h"
#include "cli/run/regions.h"
#include "cli/run/repeated_runs.h"
#include "cli/run/repetition.h"
#include "percore/base/note.h"
#include "percore/base/user.h"

static bool add_run(struct repetition *repetition, const struct repeated_runs *runs,
                    struct error *error)
{
    const struct history *const history = monitor_history(runs->monitor);

    return regions_check(runs->options, history, "the command",
                         runs->status ? (enum status)runs->status : STATUS_UNMEASURABLE, error) &&
           (repetition_add(repetition, history, true) ||
            breakdown_fail_missing(runs->options->by, error));
}

static void write_means(struct repetition *repetition, const struct history *latest)
{
    struct arena arena = {0};
    const struct table_list means = repetition_means(repetition, &arena, latest);

    for (size_t i = 0; i < means.count; i++)
        report_write(repetition->report, means.tables[i], REPORT_SUMMARY);
    arena_free(&arena);
}

static bool run_all(struct repetition *repetition, struct repeated_runs *runs, struct error *error)
{
    const struct options *const options = runs->options;

    while (repeated_runs_continue(runs) && report_flush(repetition->report)) {
        if (!repeated_runs_measure(runs, options->monitor.command, error))
            return false;

        /* A failed run would spoil the means, so it counts only if there is no other run. */
        const bool counts = !repeated_runs_in_warmup(runs) && (!runs->status || !repetition->whole);

        if (counts && !add_run(repetition, runs, error))
            return false;
        if (!counts)
            repeated_runs_unrecord(runs);
        if (runs->status)
            note("%s %s%s", repeated_runs_position(options->arena, runs),
                 runs->interrupted
                     ? "was interrupted"
                     : arena_printf(options->arena, "ended with status %d", runs->status),
                 !counts && repetition->whole ? "; the means are of the runs before it"
                                              : "; no more are made");
    }
    if (repetition->whole)
        write_means(repetition, monitor_history(runs->monitor));
    return true;
}

static bool check_options(const struct options *options, struct error *error)
{
    const char *const option = options->run_count ? "-r" : "--warmup";
    struct stat file;

    if (!options->monitor.command)
        return error_set(error, STATUS_BAD_INPUT, "%s needs a command after --", option);
    if (options->monitor.pids.count)
        return error_set(error, STATUS_BAD_INPUT,
                         "%s counts the command, so it does not go with -p", option);
    if (options->monitor.record_path && user_stat(options->monitor.record_path, &file) &&
        S_ISFIFO(file.st_mode))
        return error_set(error, STATUS_BAD_INPUT,
                         "%s adds each run to the file of --record, so that cannot be a pipe",
                         option);
    return !options->timeline ||
           error_set(error, STATUS_BAD_INPUT, "%s does not go with --timeline", option);
}

bool stat_repeated_run(struct options *options, int *status, struct error *error)
{
    struct report report;
    struct repetition repetition = {breakdown_request(options), &report,
                                    .keys.arena = options->arena};
    struct repeated_runs runs;

    if (!check_options(options, error) || !output_open(options, &report, error))
        return false;
    repeated_runs_begin(&runs, options, 1);

    const bool ran = run_all(&repetition, &runs, error);

    repeated_runs_end(&runs);
    if (!output_close(options, &report, ran ? error : &(struct error){0}) || !ran)
        return false;
    *status = runs.status;
    if (!*status && repetition.whole)
        *status = (int)limits_test(&options->limits, NULL, repetition.whole, STATUS_OK);
    return true;
}
