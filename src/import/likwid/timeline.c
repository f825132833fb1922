/* Imports likwid-perfctr -t, which prints the names to stdout and the rows to stderr. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "percore/base/heap.h"
#include "rows.h"
#include "titles.h"

#define HEADING "# GID"

enum {
    LEADING_FIELDS = 4, /* the group, the number of values per CPU, the number of CPUs, the time */
    LEADING_WORDS = 7,  /* in the titles of those fields, counting the '#' */
};

struct timeline_row {
    size_t line_number;
    unsigned group, value_count, cpu_count;
    double time_s;
    const char *text; /* takes less memory than the parsed values would */
};

struct timeline_heading {
    struct name_list names;
    bool are_events;
};

/* The names may come before or after the rows, so a run is built only at its end. */
struct timeline_parser {
    struct import *import;
    const char *cpu_name, *label;
    struct cpu_list cpus;
    struct timeline_heading *headings; /* by group */
    size_t heading_count;
    struct timeline_row *rows;
    size_t row_count;
};

static struct fields split(struct import *import, const char *text)
{
    return import_split(import, arena_strdup(&import->scratch, text),
                        import_separator(text) ?: ' ');
}

/* Returns false if the fields do not start as those of a row do. */
static bool read_leading_fields(struct fields fields, struct timeline_row *row)
{
    if (fields.count <= LEADING_FIELDS || !number_read_id(fields.at[0], &row->group) ||
        !row->group || row->group > IMPORT_GROUP_LIMIT ||
        !number_read_id(fields.at[1], &row->value_count) ||
        !number_read_id(fields.at[2], &row->cpu_count) || !strchr(fields.at[3], '.'))
        return false;
    row->time_s = number_read_plain(fields.at[3]).value;
    return !isnan(row->time_s);
}

static uint64_t field_count_of(const struct timeline_row *row)
{
    return LEADING_FIELDS + (uint64_t)row->value_count * row->cpu_count;
}

/* Without the names, only the many decimals of its time tell a row from other numbers. */
static bool is_timeline(struct import *import)
{
    struct timeline_row row;

    if (!isdigit((unsigned char)*import->line))
        return text_starts_with(import->line, HEADING);

    const struct fields fields = split(import, import->line);

    return read_leading_fields(fields, &row) && fields.count == field_count_of(&row) &&
           strlen(fields.at[3]) > strlen("0.000000000");
}

static struct timeline_heading heading_of(const struct timeline_parser *parser,
                                          const struct timeline_row *row)
{
    return row->group <= parser->heading_count ? parser->headings[row->group - 1]
                                               : (struct timeline_heading){0};
}

/* The first interval began at 0, unless the log has lost its start. Returns NaN if unknown. */
static double first_length_s(const struct timeline_parser *parser, double first_value)
{
    const struct timeline_row *const rows = parser->rows;
    const struct name_list names = heading_of(parser, rows).names;
    double step_s = NAN;

    if (names.count && strcmp(*names.names, LIKWID_RUNTIME) == 0)
        step_s = first_value;
    else if (parser->row_count > 2)
        step_s = rows[1].time_s - rows->time_s;
    else if (rows->time_s > IMPORT_LONGEST_USUAL_S)
        return NAN;
    return step_s > 0 && !import_is_one_interval(rows->time_s, step_s) ? step_s : rows->time_s;
}

/* Adds a row as an interval. The caller sets the builder and the columns of `out`. */
static void add_row(struct timeline_parser *parser, const struct timeline_row *row,
                    struct likwid_row out)
{
    struct import *const import = parser->import;
    const struct timeline_heading heading = heading_of(parser, row);

    out.values =
        likwid_read_values(import, import_skip_fields(split(import, row->text), LEADING_FIELDS));
    if (row == parser->rows)
        run_builder_add_first_interval(out.builder, row->time_s,
                                       first_length_s(parser, out.values->value));
    else
        run_builder_add_interval(out.builder, row->time_s);
    run_builder_use_group(
        out.builder,
        arena_printf(&import->scratch, row->group > 1 ? "TIMELINE%u" : "TIMELINE", row->group));
    for (size_t i = 0; i < row->value_count && !import->has_failed; i++, out.values += out.count) {
        const char *const position = arena_printf(&import->scratch, "Value %zu", i + 1);

        out.name = heading.names.count == row->value_count ? heading.names.names[i] : position;
        if (!heading.are_events)
            likwid_add_metric(&out);
        else if (run_builder_sample(out.builder, run_builder_find(out.builder, out.name),
                                    out.columns[0]))
            likwid_add_event(&out, position); /* No counter tells a second use from the first. */
        else
            likwid_add_event(&out, "");
    }
}

/* Builds a run of the rows so far. It reuses the scratch arena, so the current line is lost. */
static void finish_run(struct timeline_parser *parser)
{
    struct import *const import = parser->import;
    bool do_names_match = true;

    if (!parser->row_count)
        return;

    struct run_builder *const builder = run_builder_new(import);
    struct likwid_row out = {builder, .count = parser->cpus.count ?: parser->rows->cpu_count};

    builder->label = parser->label ?: "";
    builder->cpu_name = parser->cpu_name;
    builder->scope = SCOPE_SYSTEM;
    out.columns = ARENA_NEW(&builder->arena, struct import_column *, out.count);
    for (size_t i = 0; i < out.count && !import->has_failed; i++)
        out.columns[i] =
            parser->cpus.count
                ? run_builder_cpu(builder, parser->cpus.cpus[i])
                : run_builder_column(builder, arena_printf(&import->scratch, "column%zu", i));
    for (size_t i = 0; i < parser->row_count && !import->has_failed; i++) {
        const struct timeline_row *const row = &parser->rows[i];

        arena_free(&import->scratch);
        import->line_number = row->line_number;
        do_names_match &= heading_of(parser, row).names.count == row->value_count;
        if (row->cpu_count == out.count)
            add_row(parser, row, out);
        else
            import_fail(import, "the row has %u CPUs, but the timeline has %zu", row->cpu_count,
                        out.count);
    }
    import->line_number = parser->rows->line_number;
    if (!parser->heading_count)
        import_note(import, "these are only rows; the names and CPUs are in likwid-perfctr's "
                            "standard output, so join the two");
    else if (!do_names_match)
        import_note(import, "the names cannot be matched with these rows, so values are numbered; "
                            "with -o, give likwid-perfctr -O too");
    import->line_number = import->line_count;
    parser->row_count = 0;
    run_builder_finish(builder);
}

/* Reads "# Cores: 0|1" or, from later versions, "# HWThreads: 0|1". */
static void read_cpus(struct timeline_parser *parser)
{
    struct import *const import = parser->import;
    const char *const list =
        arena_strdup(&import->arena, import->line + strcspn(import->line, DIGITS));

    if (parser->heading_count)
        finish_run(parser);

    const struct fields fields = split(import, list);

    parser->headings = NULL;
    parser->heading_count = 0;
    parser->cpus =
        (struct cpu_list){ARENA_NEW(&import->arena, uint32_t, fields.count), fields.count};
    for (size_t i = 0; i < fields.count; i++)
        if (!number_read_id(fields.at[i], &parser->cpus.cpus[i]))
            import_fail(import, "'%.80s' is not the number of a CPU", fields.at[i]);
}

static void read_heading(struct timeline_parser *parser)
{
    struct import *const import = parser->import;
    char *const line = import->line;
    struct timeline_heading heading = {.are_events = strcasestr(line, "EventCount")};
    /* With -o but not -O, the separator is a space. The names of metrics cannot be split at it. */
    const bool has_spaces = line[strlen(HEADING)] == ' ' && strstr(line, "Count CpuCount ");
    const struct fields names = import_skip_fields(
        import_split(import, line, has_spaces ? ' ' : import_separator(line) ?: '|'),
        has_spaces ? LEADING_WORDS : LEADING_FIELDS);

    for (size_t i = 0; i < names.count && (heading.are_events || !has_spaces); i++)
        *ARENA_PUSH(&import->arena, heading.names.names, heading.names.count) =
            arena_strdup(&import->arena, names.at[i]);
    *ARENA_PUSH(&import->arena, parser->headings, parser->heading_count) = heading;
}

static void read_row(struct timeline_parser *parser)
{
    struct import *const import = parser->import;
    const struct fields fields = split(import, import->line);
    struct timeline_row row = {.line_number = import->line_number};
    const bool is_row = read_leading_fields(fields, &row);
    const struct timeline_row last = parser->row_count ? parser->rows[parser->row_count - 1] : row;

    if (is_row && fields.count == field_count_of(&row)) {
        row.text = arena_strdup(&import->arena, import->line);
        if (parser->row_count && row.time_s <= last.time_s)
            finish_run(parser);
        if (!parser->row_count)
            parser->label = import->label;
        *HEAP_PUSH(parser->rows, parser->row_count) = row;
    } else if (is_row && last.cpu_count == row.cpu_count) {
        import_note(import, "the row has too %s values, and is left out",
                    fields.count < field_count_of(&row) ? "few" : "many");
    } else if (fields.count > LEADING_FIELDS && import_is_row_of_numbers(fields)) {
        import_note(import, "these numbers do not start as a row does, and are left out");
    }
}

static void read_timeline(struct import *import)
{
    struct timeline_parser parser = {.import = import, .cpu_name = ""};

    while (import_next_line(import)) {
        if (text_starts_with(import->line, "# Cores") ||
            text_starts_with(import->line, "# HWThreads"))
            read_cpus(&parser);
        else if (text_starts_with(import->line, HEADING))
            read_heading(&parser);
        else if (!likwid_read_cpu_name(import, &parser.cpu_name))
            read_row(&parser);
    }
    finish_run(&parser);
    free(parser.rows);
    import->line_number = 0;
    if (!import->store->run_count)
        import_fail(import, "this timeline has names but no rows; those are in likwid-perfctr's "
                            "standard error, so join the two");
}

IMPORT_FORMAT(likwid_timeline_format, "likwid-perfctr -t", is_timeline, read_timeline);
