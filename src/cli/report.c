#include "report.h"

#include <unistd.h>

#include "cli/files/output.h"
#include "cli/input/input_file.h"
#include "cli/options/breakdown.h"
#include "cli/run/measure.h"
#include "cli/run/repetition.h"
#include "percore/base/index.h"
#include "percore/base/note.h"
#include "report_merged.h"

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

static void write_runs(struct measuring *output, const struct store *store, int *status)
{
    const struct options *const options = output->options;
    struct name_index use_counts = {0};

    for (const struct run *run = store->runs; run < store->runs + store->run_count; run++) {
        output->history = run->history;
        output->overview.tells_delay = isatty(STDERR_FILENO);
        output->overview.later_run_count = store->run_count - (size_t)(run - store->runs) - 1;
        if (options->format == FORMAT_PROMETHEUS)
            output->label = distinct_label(options->arena, &use_counts, run->label);
        if (options->timeline && !measuring_has_overview(options))
            measuring_write_intervals(output);
        else
            measuring_write_summary(output);
        *status = (int)measuring_test_limits(output, run->label, (enum status) * status);
        snapshot_free(&output->written);
    }
}

/* The runs of `stat -r --record` are written as that wrote them. */
static void write_repetition(struct measuring *output, const struct store *store, int *status)
{
    const struct options *const options = output->options;
    struct repetition repetition = {breakdown_request(options), &output->report,
                                    .keys.arena = options->arena};

    notes_skip_repeats(true);
    for (size_t i = 0; i < store->run_count; i++)
        repetition_add(&repetition, store->runs[i].history, false);
    notes_skip_repeats(false);

    const struct table_list means =
        repetition_means(&repetition, options->arena, store->runs[store->run_count - 1].history);

    for (size_t i = 0; i < means.count; i++)
        report_write(&output->report, means.tables[i], REPORT_SUMMARY);
    *status = (int)limits_test(&options->limits, NULL, repetition.whole, STATUS_OK);
}

/* The limits of --fail-if apply to the means of -r, with the noise of its single runs. */
static void write_stored(struct measuring *output, const struct store *store, int *status)
{
    const struct options *const options = output->options;
    struct summary *summary = NULL;

    for (size_t i = 0; i < store->stored_run_count; i++) {
        const struct stored_run *const run = &store->stored_runs[i];
        const bool goes_on = run->type == REPORT_RUN && i + 1 < store->stored_run_count;
        const struct table_list list = stored_tables_choose(options->arena, options, store, run);

        if (options->region && run->type != REPORT_INTERVAL && tables_lack_calls(&list))
            continue;
        for (size_t j = 0;
             j < list.count && (!goes_on || output_formats[options->format].lists_runs); j++)
            report_write(&output->report, list.tables[j], run->type);
        if (!options->limits.count)
            continue;
        summary = summary ?: summary_new(options->arena, run->label);
        if (!run->repeats_runs)
            summary_add(summary, list.tables, list.count);
        if (!goes_on) {
            *status = (int)limits_test(&options->limits, NULL, summary, (enum status) * status);
            summary = NULL;
        }
    }
}

static bool write_file(const struct options *options, const struct store *store, int *status,
                       struct error *error)
{
    const struct schema *const schema =
        store->run_count ? history_schema_at(store->runs[0].history, HISTORY_LATEST) : NULL;
    const enum by by = breakdown_source(options);
    struct measuring output = {.options = options};

    if (!schema && (options->top_named || options->sort))
        return error_set(
            error, STATUS_BAD_INPUT,
            "%s holds finished tables, so --top and --sort do not apply; they do to a recording",
            store->name);
    if (!output_open(options, &output.report, error))
        return false;
    for (size_t i = 0; schema && i < schema->group_count && !by_is_key(by); i++)
        if (schema->groups[i].missing) /* stat says the same when it starts */
            note("%s.", schema->groups[i].missing);
    if (!schema)
        write_stored(&output, store, status);
    else if (!options->timeline && options->format != FORMAT_PROMETHEUS &&
             input_file_is_repetition(store))
        write_repetition(&output, store, status);
    else
        write_runs(&output, store, status);
    if ((by_is_key(by) || !schema) && !output.report.tables_written) {
        output_close(options, &output.report, error);
        if (!schema)
            return error_set(error, STATUS_BAD_INPUT, "%s has no table of that region or window",
                             store->name);
        return error_set(error, STATUS_BAD_INPUT, "--by %s: %s has no breakdown in that window",
                         by_names[by], store->name);
    }
    output_truncate(options, error); /* if this fails, output_close does too */
    return output_close(options, &output.report, error);
}

bool report_run(struct options *options, int *status, struct error *error)
{
    options->merges = (options->operands[0] && options->operands[1]) || by_is_file(options->by);
    if (options->merges && !options->by_named)
        options->by = BY_HOST; /* The files may yet show that each has a rank. */
    if (!output_prepare(options, error) || !limits_require_absolute(&options->limits, error))
        return false;
    if (options->merges)
        return report_merged_run(options, status, error);

    struct store *const store = input_file_open_operand(options, USE_TABLES, error);
    const bool written = store && write_file(options, store, status, error);

    store_close(store);
    return written;
}
