/* turbostat. Each column is a metric that it gives, and its summary row holds their Totals. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rows.h"

static bool has_heading(struct import *import)
{
    struct arena scratch = {0};
    const bool found = turbostat_find_heading(import, &scratch).titles.count;

    arena_free(&scratch);
    return found;
}

/* The file does not tell when the first interval began. It is taken to be as long as the second. */
static void set_times(struct parser *parser)
{
    struct run_builder *const draft = parser->draft;

    if (draft->interval_count == 1)
        run_builder_set_end(draft, 0, parser->command_s);
    if (parser->time_count < 2 || parser->time_count != draft->interval_count)
        return;
    draft->start_unix_s = 2 * parser->times_s[0] - parser->times_s[1];
    for (size_t i = 0; i < parser->time_count; i++)
        run_builder_set_end(draft, i,
                            round((parser->times_s[i] - draft->start_unix_s) * 1e6) / 1e6);
}

static void finish_run(struct parser *parser)
{
    struct run_builder *const draft = parser->draft;

    if (!draft)
        return;
    set_times(parser);
    if (draft->total && draft->place_count == 1) {
        draft->total->name = "all";
        draft->total = NULL;
        draft->finest = BY_ALL;
    }
    /* Then a column such as Package or Node is hidden, and the ids do not say what belongs where.
     */
    if (turbostat_do_cores_recur(draft)) {
        draft->supports_by[BY_CORE] = false;
        draft->supports_by[BY_SOCKET] = parser->has[ROLE_PACKAGE];
    }
    for (size_t i = 0; i < draft->groups->event_count; i++)
        draft->groups->events[i]->domain = turbostat_domain_of(draft, draft->groups->events[i]);
    if (parser->has[ROLE_CPU]) {
        run_builder_add_evidence(draft, "Busy [%]", "first({Busy%},{%Busy})");
        run_builder_add_evidence(draft, "Clock [MHz]", "Bzy_MHz");
        run_builder_add_evidence(draft, "Nominal clock [MHz]", "TSC_MHz");
    }
    free(parser->times_s);
    *parser = (struct parser){.import = parser->import, .next_command_s = parser->next_command_s};
    run_builder_finish(draft);
}

static bool is_same_heading(const struct parser *parser, struct name_list titles)
{
    for (size_t i = 0; i < titles.count && titles.count == parser->column_count; i++)
        if (strcasecmp(titles.names[i], parser->columns[i].title) != 0)
            return false;
    return titles.count == parser->column_count;
}

static bool start_run(struct parser *parser, struct heading heading)
{
    const struct name_list titles = heading.titles;

    finish_run(parser);

    struct run_builder *const draft = parser->draft = run_builder_new(parser->import, "");

    parser->command_s = parser->next_command_s;
    parser->next_command_s = 0;
    parser->separator = heading.separator;
    parser->column_count = titles.count;
    parser->columns = ARENA_NEW(&draft->arena, struct column, titles.count);
    for (size_t i = 0; i < titles.count; i++) {
        parser->columns[i] = (struct column){.title = arena_strdup(&draft->arena, titles.names[i]),
                                             .role = turbostat_role_of(titles.names[i])};
        parser->has[parser->columns[i].role] = true;
        parser->id_count += parser->columns[i].role >= ROLE_PACKAGE;
    }
    turbostat_link_ratios(parser->columns, parser->column_count);
    if (!parser->id_count)
        parser->rows_of_interval = turbostat_count_rows_of_interval(parser);
    draft->scope = SCOPE_SYSTEM;
    draft->mode = MODE_ALL;
    return run_builder_use_group(draft, "TURBOSTAT");
}

/* --Summary prints its heading only once, so a second one after several rows is of another start.
 */
static bool continues_run(const struct parser *parser, struct heading heading)
{
    const char *const label = parser->import->label;

    if (!parser->draft || parser->command_s > 0 || parser->next_command_s > 0 ||
        !is_same_heading(parser, heading.titles) ||
        (label && strcmp(label, parser->draft->label) != 0))
        return false;
    if (parser->id_count)
        return true;
    return (parser->rows_of_interval > 1 || parser->rows_under_heading <= 1) &&
           turbostat_count_rows_of_interval(parser) == parser->rows_of_interval;
}

/* How long a command took: "1.03 sec", above the table or, in old versions, below it. */
static bool read_duration(struct parser *parser)
{
    const char *const line = parser->import->line;
    char *unit;
    const double seconds = strtod(line, &unit);

    if (strcmp(unit, " sec") != 0 || !(seconds > 0) || !strchr(line, '.'))
        return false;
    if (parser->draft && parser->draft->interval_count == 1 && parser->command_s == 0)
        parser->command_s = seconds;
    else
        parser->next_command_s = seconds;
    return true;
}

static bool read_line(struct parser *parser, struct arena *scratch)
{
    struct import *const import = parser->import;

    if (text_starts_with(import->line, "turbostat v")) {
        finish_run(parser);
        return true;
    }
    if (!*import->line || read_duration(parser))
        return true;

    const struct heading heading = turbostat_find_heading(import, scratch);

    if (heading.titles.count) {
        const bool continues = continues_run(parser, heading);

        parser->rows_under_heading = 0;
        return continues || start_run(parser, heading);
    }
    if (parser->draft)
        return turbostat_read_row(parser, turbostat_split_row(parser, import));
    if (import_is_row_of_numbers(
            import_split(import, import->line, import_separator(import->line) ?: ' ')))
        import_note(import, "this row has no heading above it, and is left out");
    return true;
}

static bool read_tables(struct import *import)
{
    struct parser parser = {.import = import};
    bool read = true;

    while (read && import_next_line(import)) {
        struct arena scratch = {0};

        read = read_line(&parser, &scratch);
        arena_free(&scratch);
    }
    if (read)
        finish_run(&parser);
    free(parser.times_s);
    run_builder_free(parser.draft);
    return read;
}

IMPORT_FORMAT(turbostat_format, "turbostat", has_heading, read_tables);
