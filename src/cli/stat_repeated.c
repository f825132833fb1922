#include "stat_repeated.h"

#include "cli/files/output.h"
#include "cli/options/breakdown.h"
#include "cli/run/pooled_keys.h"
#include "cli/run/repeated_runs.h"
#include "percore/base/note.h"

struct repetition {
    struct repeated_runs runs;
    struct report report;
    struct summary **groups; /* one for each group */
    struct summary *whole;   /* all groups in one, for --fail-if */
    struct pooled_keys keys;
};

static bool add_run(struct repetition *repetition, struct error *error)
{
    const struct options *const options = repetition->runs.options;
    const struct output_format *const format = &output_formats[options->format];
    const struct history *const history = monitor_history(repetition->runs.monitor);
    const struct key_table_request request = breakdown_request(options);
    struct arena arena = {0};
    const struct table_list run =
        by_is_key(request.by) ? pooled_keys_tables(&repetition->keys, &arena, history, &request)
                              : tables_of_run(&arena, history, &request);

    tables_note_missing(&run, true);
    if (format->has_findings)
        tables_add_findings(&arena, &run, history);
    for (size_t i = 0; i < run.count; i++) {
        summary_add(repetition->groups[i], &run.tables[i], 1);
        if (format->lists_runs)
            report_write(&repetition->report, run.tables[i], REPORT_RUN);
    }
    summary_add(repetition->whole, run.tables, run.count);
    arena_free(&arena);
    return run.count || breakdown_fail_missing(options->by, error);
}

/* Writes the means into the rows and columns of the latest run, even if that was cut short. */
static void write_means(struct repetition *repetition)
{
    struct arena arena = {0};
    const struct key_table_request request = breakdown_request(repetition->runs.options);
    const struct table_list run =
        tables_of_run(&arena, monitor_history(repetition->runs.monitor), &request);

    for (size_t i = 0; i < run.count; i++) {
        struct schema schema = *run.tables[i]->schema;
        struct table means = *run.tables[i];

        schema.start_unix_s = repetition->whole->start_unix_s;
        means.schema = &schema;
        summary_fill(repetition->groups[i], &means);
        report_write(&repetition->report, &means, REPORT_SUMMARY);
    }
    arena_free(&arena);
}

static bool run_all(struct repetition *repetition, struct error *error)
{
    struct repeated_runs *const runs = &repetition->runs;
    const struct options *const options = runs->options;

    while (repeated_runs_continue(runs) && report_flush(&repetition->report)) {
        if (!repeated_runs_measure(runs, options->monitor.command, error))
            return false;

        /* A failed run would spoil the means, so it counts only if there is no other run. */
        const bool counts =
            !repeated_runs_in_warmup(runs) && (!runs->status || !repetition->whole->run_count);

        if (counts && !add_run(repetition, error))
            return false;
        if (runs->status)
            note("%s %s%s", repeated_runs_position(options->arena, runs),
                 runs->interrupted
                     ? "was interrupted"
                     : arena_printf(options->arena, "ended with status %d", runs->status),
                 !counts && repetition->whole->run_count ? "; the means are of the runs before it"
                                                         : "; no more are made");
    }
    if (repetition->whole->run_count)
        write_means(repetition);
    return true;
}

static bool check_options(const struct options *options, struct error *error)
{
    const char *const option = options->run_count ? "-r" : "--warmup";

    if (!options->monitor.command)
        return error_set(error, STATUS_BAD_INPUT, "%s needs a command after --", option);
    if (options->monitor.pids.count)
        return error_set(error, STATUS_BAD_INPUT,
                         "%s counts the command, so it does not go with -p", option);
    if (options->monitor.record_path)
        return error_set(error, STATUS_BAD_INPUT, "%s does not go with --record", option);
    return !options->timeline ||
           error_set(error, STATUS_BAD_INPUT, "%s does not go with --timeline", option);
}

bool stat_repeated_run(struct options *options, int *status, struct error *error)
{
    struct repetition repetition = {
        .groups = ARENA_NEW(options->arena, struct summary *, options->monitor.group_count),
        .whole = summary_new(options->arena, ""),
        .keys.arena = options->arena,
    };

    if (!check_options(options, error) || !output_open(options, &repetition.report, error))
        return false;
    for (size_t i = 0; i < options->monitor.group_count; i++)
        repetition.groups[i] = summary_new(options->arena, "");
    repeated_runs_begin(&repetition.runs, options, 1);

    const bool ran = run_all(&repetition, error);

    repeated_runs_end(&repetition.runs);
    if (!output_close(options, &repetition.report, ran ? error : &(struct error){0}) || !ran)
        return false;
    *status = repetition.runs.status
                  ?: (int)limits_test(&options->limits, NULL, repetition.whole, STATUS_OK);
    return true;
}
