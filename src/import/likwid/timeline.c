/* likwid-perfctr -t. The names go to its standard output and the rows to its standard error. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "rows.h"

#define HEADING "# GID"

enum {
    LEADING_FIELDS = 4, /* the group, the values for each CPU, the CPUs and the time */
    LEADING_WORDS = 7,  /* of their titles, with the '#' */
};

struct row {
    size_t line_number;
    unsigned group, value_count, cpu_count;
    double time_s;
    const char *text; /* which is smaller than its values would be */
};

struct heading {
    struct name_list names;
    bool are_events;
};

/* The names may come before or after the rows, so a run is put together at its end. */
struct parser {
    struct import *import;
    const char *cpu_name, *label;
    struct arena arena;
    struct cpu_list cpus;
    struct heading *headings; /* of each group */
    size_t heading_count;
    struct row *rows;
    size_t row_count;
};

static int separator_of(const char *text)
{
    return import_separator(text) ?: ' ';
}

/* The values of a row; none if the text is no row. */
static struct fields split_row(struct import *import, char *text, struct row *row)
{
    const struct fields fields = import_split(import, text, separator_of(text));
    struct parsed_number time;

    if (fields.count <= LEADING_FIELDS || !number_read_id(fields.at[0], &row->group) ||
        !row->group || row->group > IMPORT_GROUP_LIMIT ||
        !number_read_id(fields.at[1], &row->value_count) ||
        !number_read_id(fields.at[2], &row->cpu_count) || !strchr(fields.at[3], '.') ||
        number_read_plain(fields.at[3], &time) != NUMBER_OK)
        return (struct fields){0};
    row->time_s = time.value;
    return (struct fields){fields.at + LEADING_FIELDS, fields.count - LEADING_FIELDS};
}

static bool is_whole(const struct row *row, struct fields values)
{
    return values.count && values.count == (uint64_t)row->value_count * row->cpu_count;
}

/* Without names, only a time with its many digits tells a row from other numbers. */
static bool is_timeline(struct import *import)
{
    struct row row;

    if (text_starts_with(import->line, HEADING))
        return true;
    if (!isdigit((unsigned char)*import->line))
        return false;

    const struct fields values = split_row(import, import->line, &row);

    return is_whole(&row, values) && strlen(values.at[-1]) > strlen("0.000000000");
}

static bool add_values(struct run_builder *draft, const struct heading *heading,
                       const struct row *row, const struct parsed_number *all_values,
                       struct import_column *const *places)
{
    for (size_t i = 0; i < row->value_count; i++) {
        const struct parsed_number *const values = all_values + i * row->cpu_count;
        char number[32];

        snprintf(number, sizeof(number), "Value %zu", i + 1);

        const char *const name =
            heading && heading->names.count == row->value_count ? heading->names.names[i] : number;

        if (!heading || !heading->are_events) {
            if (!likwid_add_metric(draft, name, places, values, row->cpu_count))
                return false;
            continue;
        }
        /* The names lack their counters, so the position must tell two of one event apart. */
        struct import_event *const event = run_builder_event(draft, EVENT_SHOWN, name, "");
        struct import_event *const distinct =
            event && run_builder_sample(draft, event, places[0])
                ? run_builder_event(draft, EVENT_SHOWN, name, number)
                : event;

        if (!distinct)
            return false;
        likwid_describe_event(distinct);
        for (size_t cpu = 0; cpu < row->cpu_count; cpu++)
            if (!run_builder_put(draft, distinct, places[cpu], values[cpu]))
                return false;
    }
    return true;
}

static const struct heading *heading_of(const struct parser *parser, const struct row *row)
{
    return row->group <= parser->heading_count ? &parser->headings[row->group - 1] : NULL;
}

/* It began at 0, unless this is the end of a longer log. Metrics start with their own runtime. */
static double first_length_s(const struct parser *parser, const struct parsed_number *values)
{
    const struct row *const rows = parser->rows;
    const struct heading *const heading = heading_of(parser, rows);
    double step_s = NAN;

    if (heading && heading->names.count && strcmp(*heading->names.names, LIKWID_RUNTIME) == 0)
        step_s = values->value;
    else if (parser->row_count > 2)
        step_s = rows[1].time_s - rows->time_s;
    else if (rows->time_s > IMPORT_LONGEST_USUAL_S)
        return NAN;
    return step_s > 0 && !import_may_start_at_zero(rows->time_s, step_s) ? step_s : rows->time_s;
}

static bool add_row(struct parser *parser, struct run_builder *draft, const struct row *row,
                    struct import_column *const *places, struct arena *scratch)
{
    const struct fields cells =
        split_row(parser->import, arena_strdup(scratch, row->text), &(struct row){0});
    struct parsed_number *const values = ARENA_NEW(scratch, struct parsed_number, cells.count);
    char group[32];

    for (size_t i = 0; i < cells.count; i++)
        if (!import_figure(parser->import, cells.at[i], &values[i]))
            return false;
    if (row == parser->rows)
        run_builder_add_first_interval(draft, row->time_s, first_length_s(parser, values));
    else
        run_builder_add_interval(draft, row->time_s);
    snprintf(group, sizeof(group), row->group > 1 ? "TIMELINE%u" : "TIMELINE", row->group);
    return run_builder_use_group(draft, group) &&
           add_values(draft, heading_of(parser, row), row, values, places);
}

static bool add_rows(struct parser *parser, struct run_builder *draft)
{
    const size_t cpu_count = parser->cpus.count ?: parser->rows->cpu_count;
    struct import_column **const places =
        ARENA_NEW(&draft->arena, struct import_column *, cpu_count);

    for (size_t i = 0; i < cpu_count; i++) {
        places[i] = parser->cpus.count
                        ? run_builder_cpu(draft, parser->cpus.cpus[i])
                        : run_builder_column(draft, arena_printf(&draft->arena, "column%zu", i));
        if (!places[i])
            return false;
    }
    for (const struct row *row = parser->rows; row < parser->rows + parser->row_count; row++) {
        struct arena scratch = {0};

        parser->import->line_number = row->line_number;
        if (row->cpu_count != cpu_count)
            return import_fail(parser->import, "the row has %u CPUs, but the timeline has %zu",
                               row->cpu_count, cpu_count);

        const bool added = add_row(parser, draft, row, places, &scratch);

        arena_free(&scratch);
        if (!added)
            return false;
    }
    return true;
}

static bool do_names_match(const struct parser *parser)
{
    for (const struct row *row = parser->rows; row < parser->rows + parser->row_count; row++)
        if (row->group > parser->heading_count ||
            parser->headings[row->group - 1].names.count != row->value_count)
            return false;
    return true;
}

static bool finish_run(struct parser *parser)
{
    struct import *const import = parser->import;
    const size_t line_number = import->line_number;

    if (!parser->row_count)
        return true;

    struct run_builder *const draft = likwid_new_draft(import, "", parser->cpu_name);
    const bool added = add_rows(parser, draft);

    import->line_number = parser->rows->line_number;
    if (!parser->heading_count)
        import_note(import, "these are only rows; the names and CPUs are in likwid-perfctr's "
                            "standard output, so join the two");
    else if (!do_names_match(parser))
        import_note(import, "the names cannot be matched with these rows, so values are numbered; "
                            "with -o, give likwid-perfctr -O too");
    draft->label = parser->label ?: "";
    import->line_number = line_number;
    parser->row_count = 0;
    return run_builder_finish_if(draft, added);
}

/* "# Cores: 0|1", later "# HWThreads: 0|1". */
static bool read_cpus(struct parser *parser)
{
    struct import *const import = parser->import;

    if (parser->heading_count && !finish_run(parser))
        return false;

    char *const list = import->line + strcspn(import->line, "0123456789");
    const struct fields fields = import_split(import, list, separator_of(list));

    parser->headings = NULL;
    parser->heading_count = 0;
    parser->cpus = (struct cpu_list){0};
    for (size_t i = 0; i < fields.count; i++)
        if (!number_read_id(fields.at[i],
                            ARENA_PUSH(&parser->arena, parser->cpus.cpus, parser->cpus.count)))
            return import_fail(import, "'%.80s' is not the number of a CPU", fields.at[i]);
    return true;
}

/* With -o but not -O, spaces part the titles. */
static int heading_separator(const char *line)
{
    if (line[strlen(HEADING)] == ' ' && strstr(line, "Count CpuCount "))
        return ' ';
    return import_separator(line) ?: '|';
}

static void read_heading(struct parser *parser)
{
    struct import *const import = parser->import;
    const int separator = heading_separator(import->line);
    const bool are_events = strcasestr(import->line, "EventCount");
    const struct fields fields = import_split(import, import->line, separator);
    /* The titles of metrics hold spaces themselves, so spaces cannot part them. */
    const size_t first = separator != ' ' ? LEADING_FIELDS
                         : are_events     ? LEADING_WORDS
                                          : fields.count;
    struct heading heading = {.are_events = are_events};

    for (size_t i = first; i < fields.count; i++)
        *ARENA_PUSH(&parser->arena, heading.names.names, heading.names.count) =
            arena_strdup(&parser->arena, fields.at[i]);
    *ARENA_PUSH(&parser->arena, parser->headings, parser->heading_count) = heading;
}

static bool read_row(struct parser *parser, struct arena *scratch)
{
    struct import *const import = parser->import;
    struct row row = {.line_number = import->line_number};
    const struct fields values = split_row(import, arena_strdup(scratch, import->line), &row);
    const struct row *const last = parser->row_count ? &parser->rows[parser->row_count - 1] : NULL;

    if (!is_whole(&row, values)) {
        const struct fields all = import_split(import, import->line, separator_of(import->line));

        if (values.count && (!last || last->cpu_count == row.cpu_count))
            import_note(import, "the row has too %s values, and is left out",
                        values.count < (uint64_t)row.value_count * row.cpu_count ? "few" : "many");
        else if (all.count > LEADING_FIELDS && import_is_row_of_numbers(all))
            import_note(import, "these numbers do not start as a row does, and are left out");
        return true;
    }
    if (last && row.time_s <= last->time_s && !finish_run(parser))
        return false;
    if (!parser->row_count)
        parser->label = import->label;
    row.text = arena_strdup(&parser->arena, import->line);
    *HEAP_PUSH(parser->rows, parser->row_count) = row;
    return true;
}

static bool read_timeline(struct import *import)
{
    struct parser parser = {.import = import};
    bool read = true;

    while (read && import_next_line(import)) {
        struct arena scratch = {0};

        if (text_starts_with(import->line, "# Cores") ||
            text_starts_with(import->line, "# HWThreads"))
            read = read_cpus(&parser);
        else if (text_starts_with(import->line, HEADING))
            read_heading(&parser);
        else if (!likwid_read_cpu_name(import, &parser.cpu_name))
            read = read_row(&parser, &scratch);
        arena_free(&scratch);
    }
    read = read && finish_run(&parser);
    free(parser.rows);
    arena_free(&parser.arena);
    if (read && !import->store->run_count)
        return error_set(import->error, STATUS_BAD_INPUT,
                         "this timeline has names but no rows; those are in likwid-perfctr's "
                         "standard error, so join the two");
    return read;
}

IMPORT_FORMAT(likwid_timeline_format, "likwid-perfctr -t", is_timeline, read_timeline);
