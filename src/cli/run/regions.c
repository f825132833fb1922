#include "regions.h"

#include <string.h>
#include <unistd.h>

#include "cli/options/breakdown.h"
#include "percore/base/note.h"
#include "percore/base/text.h"
#include "table_list.h"

void note_beside_tables(const struct options *options, const char *sentence)
{
    if (options->output || options->only_records || !isatty(STDOUT_FILENO) ||
        !output_formats[options->format].is_for_people || options->run_commands.count)
        note("%s", sentence);
}

static bool find_region(const struct table *table, const char *name, struct error *error)
{
    struct suggestion suggestion = {.wanted = name};

    for (size_t i = 0; i < table_compared_columns(table); i++) {
        if (strcmp(table->columns[i].key->region, name) == 0)
            return true;
        suggestion_offer(&suggestion, table->columns[i].key->region);
    }
    return suggestion_fail(&suggestion, "region", error);
}

bool regions_check(const struct options *options, const struct history *history,
                   const char *subject, enum status status, struct error *error)
{
    if (breakdown_source(options) != BY_REGION)
        return true;

    struct arena arena = {0};
    const struct table *const table = table_of_all_keys(
        &arena, history, period_of_run(history), &(struct key_table_request){.by = BY_REGION});
    const char *notes[KEY_NOTE_LIMIT];
    const size_t misuse_count =
        table ? (size_t) !!table->keys->left_open + !!table->keys->never_begun : 0;
    bool has_calls = false;

    if (!table)
        error_set(error, status,
                  "%.400s has used no marker; LIKWID's macros need -DLIKWID_PERFMON, and "
                  "percore's are in <percore/marker.h>",
                  subject);
    else if (!table->column_count)
        error_set(error, status, "%.400s has finished no call of a region on the measured CPUs",
                  subject);
    else if (options->region && !find_region(table, options->region, error))
        error_set(error, status, "--region: %s", arena_strdup(&arena, error->text));
    else
        has_calls = true;
    if (misuse_count)
        table_keys_notes(&arena, table, notes);
    for (size_t i = 0; i < misuse_count; i++) {
        if (has_calls)
            note_beside_tables(options, notes[i]);
        else
            note("%s", notes[i]);
    }
    arena_free(&arena);
    return has_calls;
}
