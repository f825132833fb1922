#include "repetition.h"

bool repetition_add(struct repetition *repetition, const struct history *history, bool is_live)
{
    const struct output_format *const format =
        repetition->report ? &output_formats[repetition->report->format] : NULL;
    const struct key_table_request *const request = &repetition->request;
    struct arena *const lasting = repetition->keys.arena;
    struct arena arena = {0};
    const struct table_list run =
        by_is_key(request->by) ? pooled_keys_tables(&repetition->keys, &arena, history, request)
                               : tables_of_run(&arena, history, request);

    if (!repetition->whole) {
        repetition->whole = summary_new(lasting, "");
        for (size_t i = 0; i < run.count; i++)
            *ARENA_PUSH(lasting, repetition->groups, repetition->group_count) =
                summary_new(lasting, "");
    }
    const bool is_alike = run.count && run.count == repetition->group_count;

    if (format && is_alike)
        tables_note_missing(&run, is_live);
    if (format && format->has_findings)
        tables_add_findings(&arena, &run, history);
    for (size_t i = 0; is_alike && i < run.count; i++) {
        summary_add(repetition->groups[i], &run.tables[i], 1);
        if (format && format->lists_runs)
            report_write(repetition->report, run.tables[i], REPORT_RUN);
    }
    summary_add(repetition->whole, run.tables, is_alike ? run.count : 0);
    arena_free(&arena);
    return is_alike;
}

struct table_list repetition_means(struct repetition *repetition, struct arena *arena,
                                   const struct history *history)
{
    struct table_list run = tables_of_run(arena, history, &repetition->request);

    run.count = run.count == repetition->group_count ? run.count : 0;
    for (size_t i = 0; i < run.count; i++) {
        struct schema *const schema = ARENA_COPY(arena, run.tables[i]->schema, 1);

        schema->start_unix_s = repetition->whole->start_unix_s;
        run.tables[i]->schema = schema;
        summary_fill(repetition->groups[i], run.tables[i]);
    }
    return run;
}
