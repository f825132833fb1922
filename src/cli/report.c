/* percore report: what stat would have printed, from a file. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "measure.h"
#include "percore/base/caller.h"
#include "reading.h"
#include "subcommands.h"

static void write_intervals(struct measuring *output)
{
    const struct history *const history = output->history;
    struct snapshot from = {0}, to = {0};

    history->at(history, 0, &from);
    while (!output->report.write_errno && history->next(history, from.time_ns, &to)) {
        const struct snapshot spare = from;

        measuring_write(output, &from, &to);
        from = to;
        to = spare;
    }
    snapshot_free(&from);
    snapshot_free(&to);
}

/* As stat does when it starts. */
static void note_missing(const struct history *history)
{
    struct snapshot last = {0};

    history->at(history, HISTORY_LATEST, &last);
    for (size_t i = 0; i < last.schema->group_count; i++)
        if (last.schema->groups[i].missing)
            note("%s.", last.schema->groups[i].missing);
    snapshot_free(&last);
}

static bool is_same_file(const char *input, const char *output)
{
    struct stat a, b;

    return (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &a) : stat(input, &a)) == 0 &&
           stat(output, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool write_runs(const struct options *options, const struct store *store,
                       struct error *error)
{
    struct measuring output = {.options = options,
                               .report = {.stream = stdout, .format = options->format}};

    if (options->output && is_same_file(options->operands[0] ?: "-", options->output))
        return error_set(error, STATUS_BAD_INPUT, "-o would overwrite the input, %s", store->name);
    if (options->output)
        output.report.stream = caller_create(options->output, O_TRUNC, error);
    if (!output.report.stream)
        return false;
    note_missing(store->runs[0].history);
    for (size_t i = 0; i < store->run_count; i++) {
        output.history = store->runs[i].history;
        if (options->timeline)
            write_intervals(&output);
        else
            measuring_write_summary(&output);
    }

    int cause = report_flush(&output.report) ? 0 : errno;

    if (options->output && fclose(output.report.stream) != 0)
        cause = cause ?: errno;
    return !cause || cause == EPIPE ||
           error_set(error, STATUS_BAD_INPUT, "cannot write to %s: %s",
                     options->output ?: "standard output", strerror(cause));
}

int report_run(struct options *options, struct error *error)
{
    struct store *const store =
        options_settle_output(options, error) ? reading_open_only(options, error) : NULL;
    const bool written = store && write_runs(options, store, error);

    store_close(store);
    return written ? STATUS_OK : (int)error->status;
}
