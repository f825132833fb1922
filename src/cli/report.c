#include "report.h"

#include "cli/files/input_file.h"
#include "cli/files/output.h"
#include "cli/run/measure.h"
#include "percore/base/index.h"
#include "percore/base/note.h"

/* Numbers repeated labels. Prometheus allows each series once, and runs differ only by label. */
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

static bool write_runs(const struct options *options, const struct store *store, int *status,
                       struct error *error)
{
    const struct schema *const schema = history_schema_at(store->runs[0].history, HISTORY_LATEST);
    struct measuring output = {.options = options};
    struct name_index use_counts = {0};

    if (!output_open(options, &output.report, error))
        return false;
    for (size_t i = 0; i < schema->group_count && !by_is_key(options->by); i++)
        if (schema->groups[i].missing) /* stat says the same when it starts */
            note("%s.", schema->groups[i].missing);
    for (const struct run *run = store->runs; run < store->runs + store->run_count; run++) {
        output.history = run->history;
        if (options->format == FORMAT_PROMETHEUS)
            output.label = distinct_label(options->arena, &use_counts, run->label);
        if (options->timeline)
            measuring_write_intervals(&output);
        else
            measuring_write_summary(&output);
        *status = (int)measuring_test_limits(&output, run->label, (enum status) * status);
        snapshot_free(&output.written);
    }
    if (by_is_key(options->by) && !output.report.tables_written) {
        output_close(options, &output.report, error);
        return error_set(error, STATUS_BAD_INPUT, "--by %s: %s has no breakdown in that window",
                         by_names[options->by], store->name);
    }
    output_truncate(options, error); /* if this fails, output_close does too */
    return output_close(options, &output.report, error);
}

bool report_run(struct options *options, int *status, struct error *error)
{
    if (!output_prepare(options, error) || !limits_require_absolute(&options->limits, error))
        return false;

    struct store *const store = input_file_open_operand(options, error);
    const bool written = store && write_runs(options, store, status, error);

    store_close(store);
    return written;
}
