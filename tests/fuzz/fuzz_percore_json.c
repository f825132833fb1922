/* percore's own JSON: written out as it is, merged with itself, and made into a history. */
#include "fuzzing.h"
#include "percore/report/report.h"
#include "percore/store/merge/merge.h"
#include "percore/store/store.h"

extern const struct store_format percore_json_format;

static void write_all(struct report *report, struct table *const *tables, size_t count,
                      enum report_type type)
{
    for (size_t i = 0; i < count; i++)
        report_write(report, tables[i], type);
    report_finish(report);
}

static void use_tables(const struct store *store, size_t choice)
{
    struct report report = {.stream = must_have(fopen("/dev/null", "we")),
                            .format = choice % FORMAT_COUNT};
    const bool by_region = store->stored_runs->tables[0]->by == BY_REGION && choice % 2;
    struct file_merge *const merge = file_merge_new(by_region);
    struct merged_tables merged;
    struct error error = {0};
    bool is_merged = true;

    for (size_t i = 0; i < store->stored_run_count; i++) {
        const struct stored_run *const run = &store->stored_runs[i];

        write_all(&report, run->tables, run->table_count, run->type);
        is_merged =
            is_merged && file_merge_add(merge, "input", run->tables, run->table_count, &error);
    }
    if (is_merged && file_merge_build(merge,
                                      &(struct key_table_request){
                                          by_region ? BY_REGION : file_merge_default_by(merge),
                                          .top = choice % 3},
                                      &merged, &error))
        write_all(&report, merged.tables, merged.count, REPORT_SUMMARY);
    file_merge_free(merge);
    fclose(report.stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct store_format *const formats[] = {&percore_json_format, NULL};
    struct store *const store =
        fuzz_open(data, size, &(struct store_settings){formats, .accepts_tables = true});

    if (store && store->stored_run_count)
        use_tables(store, size);
    store_close(store);
    fuzz_format(&percore_json_format, data, size);
    return 0;
}
