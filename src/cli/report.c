/* percore report: what stat would have printed, from a file. */
#include "cli/files/input_file.h"
#include "cli/files/output.h"
#include "cli/run/measure.h"
#include "percore/base/index.h"
#include "percore/base/note.h"
#include "subcommands.h"

static void write_intervals(struct measuring *output)
{
    const struct history *const history = output->history;
    struct snapshot from = {0}, to = {0};

    history->at(history, 0, &from);
    while (!output->report.write_errno && history->next(history, from.time_ns, &to)) {
        measuring_write(output, &from, &to);
        snapshot_swap(&from, &to);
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

/* A series may stand only once, and only their labels tell runs apart. */
static const char *distinct_label(struct arena *arena, struct name_index *use_counts,
                                  const char *label)
{
    size_t *const uses = name_index_find(use_counts, label);
    const char *distinct = label;

    while (name_index_find(use_counts, distinct))
        distinct = arena_printf(arena, "%s#%zu", label, ++*uses);
    *name_index_slot(arena, use_counts, distinct) = ARENA_COPY(arena, &(size_t){1}, 1);
    return distinct;
}

static bool write_runs(const struct options *options, const struct store *store,
                       enum status *status, struct error *error)
{
    struct measuring output = {.options = options};
    struct name_index use_counts = {0};

    if (!output_spares(options, options->operands[0] ?: "-", error) ||
        !output_open(options, &output.report, error))
        return false;
    note_missing(store->runs[0].history);
    for (size_t i = 0; i < store->run_count; i++) {
        output.history = store->runs[i].history;
        if (options->format == FORMAT_PROMETHEUS)
            output.label = distinct_label(options->arena, &use_counts, store->runs[i].label);
        if (options->timeline)
            write_intervals(&output);
        else
            measuring_write_summary(&output);
        *status = measuring_test_limits(&output, store->runs[i].label, *status);
    }
    output_empty(options, &output.report, error); /* if it fails, so does closing */
    return output_close(options, &output.report, error);
}

int report_run(struct options *options, struct error *error)
{
    struct store *const store =
        options_settle_output(options, error) && limits_require_absolute(&options->limits, error)
            ? input_file_open_operand(options, error)
            : NULL;
    enum status status = STATUS_OK;
    const bool written = store && write_runs(options, store, &status, error);

    store_close(store);
    return (int)(written ? status : error->status);
}
