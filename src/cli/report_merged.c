#include "report_merged.h"

#include "cli/files/output.h"
#include "cli/input/input_file.h"
#include "cli/options/breakdown.h"
#include "cli/run/regions.h"
#include "percore/base/note.h"
#include "percore/metric/summary.h"
#include "percore/store/merge/merge.h"

struct merging {
    struct file_merge *merge;
    const struct options *options;
    const char *file_name;
    bool has_calls, has_regions, has_others;
    struct error *error;
};

static bool add_run(const char *label, const struct table_list *run, void *context)
{
    struct merging *const merging = context;

    (void)label;
    if (!run->count)
        return error_set(merging->error, STATUS_BAD_INPUT, "%s has no table in that window",
                         merging->file_name);
    merging->has_calls |= !tables_lack_calls(run);
    merging->has_regions |= run->tables[0]->by == BY_REGION;
    merging->has_others |= run->tables[0]->by != BY_REGION;
    if (merging->has_regions && merging->has_others)
        return error_set(
            merging->error, STATUS_BAD_INPUT,
            "only some files are by region, as %.400s shows; give --by region or --region",
            merging->file_name);
    return file_merge_add(merging->merge, merging->file_name, run->tables, run->count,
                          merging->error);
}

/* What is computed anew from folded columns no longer tells which CPUs and packages they had. */
static bool check_places(const struct store *store, struct error *error)
{
    const struct table *const first =
        store->stored_run_count ? store->stored_runs->tables[0] : NULL;

    for (size_t i = 0; first && store->run_count && first->by != BY_CPU && !first->schema->origin &&
                       i < store->stored_runs->table_count;
         i++)
        TABLE_EACH_ROW(row, store->stored_runs->tables[i])
            if (row->scope != SCOPE_TASK && row_has_value(row))
                return error_set(error, STATUS_BAD_INPUT,
                                 "%.400s is by %s, so it merges only as a summary with its own "
                                 "metrics; write the files by cpu, or as recordings",
                                 store->name, by_names[first->by]);
    return true;
}

/* Each CPU is a column, since that tells which counts several files have seen. */
static bool add_file(struct merging *merging, const char *path)
{
    const struct options *const options = merging->options;
    const struct key_table_request request = {
        breakdown_source(options) == BY_REGION ? BY_REGION : BY_CPU, .region = options->region};
    struct store *const store = input_file_open(options, path, USE_TOTALS, merging->error);

    if (!store)
        return false;
    merging->file_name = store->name;
    const bool is_added = check_places(store, merging->error) &&
                          input_file_each_run(options, store, &request, true, add_run, merging);

    store_close(store);
    return is_added;
}

static bool write_merged(const struct options *options, const struct merged_tables *merged,
                         int *status, struct error *error)
{
    struct summary *const summary = summary_new(options->arena, "");
    struct report report;

    if (!output_open(options, &report, error))
        return false;
    for (size_t i = 0; i < merged->warnings.count; i++)
        note_beside_tables(options, merged->warnings.names[i]);
    for (size_t i = 0; i < merged->count; i++)
        report_write(&report, merged->tables[i], REPORT_SUMMARY);
    if (options->limits.count) {
        summary_add(summary, merged->tables, merged->count);
        *status = (int)limits_test(&options->limits, NULL, summary, STATUS_OK);
    }
    return output_close(options, &report, error);
}

static bool merge_files(struct merging *merging, int *status)
{
    const struct options *const options = merging->options;
    struct key_table_request request = breakdown_request(options);
    struct merged_tables merged;

    for (size_t i = 0; i == 0 || (options->operands[0] && options->operands[i]); i++)
        if (!add_file(merging, options->operands[i] ?: "-"))
            return false;
    if (options->region && !merging->has_calls)
        return error_set(merging->error, STATUS_BAD_INPUT,
                         "--region: no file has a call of '%s'; --by region lists the regions",
                         options->region);
    if (merging->has_regions && breakdown_source(options) != BY_REGION)
        note("these are the whole commands; --region NAME shows one region, and --by region all");
    if (!options->by_named)
        request.by = file_merge_default_by(merging->merge);
    return file_merge_build(merging->merge, &request, &merged, merging->error) &&
           write_merged(options, &merged, status, merging->error);
}

bool report_merged_run(struct options *options, int *status, struct error *error)
{
    struct merging merging = {.options = options, .error = error};

    if (options->timeline)
        return error_set(error, STATUS_BAD_INPUT,
                         "--timeline takes one file; several are merged into one table");
    if (!by_is_file(options->by) && options->by != BY_REGION)
        return error_set(error, STATUS_BAD_INPUT,
                         "--by %s takes one file; several are merged by rank, host or region",
                         by_names[options->by]);
    merging.merge = file_merge_new(options->by == BY_REGION);
    const bool is_merged = merge_files(&merging, status);

    file_merge_free(merging.merge);
    return is_merged;
}
