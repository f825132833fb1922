/* Imports likwid-perfctr's tables, in boxes or as CSV. Its STAT tables are skipped. */
#include <math.h>
#include <string.h>

#include "rows.h"
#include "titles.h"

enum {
    MOST_SEPARATORS_IN_A_NAME = 4,
};

/* A group's tables come in this order. */
enum table_kind {
    TABLE_NONE,
    TABLE_REGION,
    TABLE_EVENTS,
    TABLE_METRICS,
};

struct tables_parser {
    struct import *import;
    const char *cpu_name;
    struct likwid_title title; /* the latest */
    bool has_new_title, has_new_banner;
    bool is_skipping;   /* The current table adds nothing, or has had its note already. */
    unsigned rows_left; /* of those that the title of a CSV table announced */

    struct run_builder *builder;     /* NULL before the first table */
    struct likwid_title group_title; /* of the run's latest group */
    bool is_of_gpus;
    double run_s; /* the sum of the runtimes of the finished groups */

    /* These describe the current table. */
    enum table_kind kind, last_kind;
    int separator;
    size_t label_count, column_count; /* The labels are the name and perhaps the counter. */
    struct import_column **columns;
};

/* Gives each sample of the group the runtime of its CPU, which differs by group and region. */
static void finish_group(struct tables_parser *parser)
{
    const struct run_builder *const builder = parser->builder;
    const struct import_event *const of_metrics = run_builder_find(builder, LIKWID_RUNTIME);
    const struct import_event *const of_region = run_builder_find(builder, LIKWID_REGION_RUNTIME);
    const struct import_event *const runtime =
        !of_region || (of_metrics && of_metrics->decimals > of_region->decimals) ? of_metrics
                                                                                 : of_region;
    double longest_s = 0;

    for (size_t cpu = 0; cpu < builder->column_count; cpu++) {
        const struct import_column *const column = builder->columns[cpu];
        const struct import_sample *const seconds = run_builder_sample(builder, runtime, column);

        if (!seconds || !(seconds->value > 0 && seconds->value < IMPORT_LONGEST_S))
            continue;
        longest_s = fmax(longest_s, seconds->value);
        for (size_t i = 0; i < builder->group->event_count; i++) {
            struct import_sample *const sample =
                run_builder_sample(builder, builder->group->events[i], column);

            if (sample)
                sample->watched_ns = import_ns(seconds->value);
        }
    }
    parser->run_s += longest_s;
    run_builder_set_end(parser->builder, 0, parser->run_s);
}

/* Reads the title of a column: "Core 3" up to version 5.0, later "HWThread 3", or "GPU 0". */
static bool read_column(const char *title, unsigned *number, bool *is_gpu)
{
    const char *const space = strchr(title, ' ');

    *is_gpu = strncasecmp(title, "GPU ", strlen("GPU ")) == 0;
    return space && number_read_id(space + 1, number) &&
           (*is_gpu || strncasecmp(title, "Core ", strlen("Core ")) == 0 ||
            strncasecmp(title, "HWThread ", strlen("HWThread ")) == 0);
}

/* The line of a boxed table starts with its separator, the bar. */
static struct fields split_row(struct import *import, int separator)
{
    return separator ? import_split(import, import->line + (*import->line == '|'), separator)
                     : (struct fields){0};
}

static enum table_kind kind_of_heading(struct fields cells)
{
    static const char *const titles[] = {
        [TABLE_REGION] = "Region Info", [TABLE_EVENTS] = "Event", [TABLE_METRICS] = "Metric"};

    for (enum table_kind kind = TABLE_REGION; kind <= TABLE_METRICS && cells.count > 1; kind++)
        if (strcasecmp(cells.at[0], titles[kind]) == 0)
            return kind;
    return TABLE_NONE;
}

static bool is_heading(struct import *import)
{
    const struct fields cells = split_row(import, import_separator(import->line));

    return kind_of_heading(cells) &&
           read_column(cells.at[cells.count - 1], &(unsigned){0}, &(bool){0});
}

/*
 * Each region is a run, and so is each start of likwid-perfctr, which may measure several groups.
 * With -o each group has a banner, so only their rising numbers show that they belong together.
 */
static bool continues_run(const struct tables_parser *parser, bool is_of_gpus)
{
    const struct likwid_title *const title = &parser->title, *const before = &parser->group_title;

    if (is_of_gpus != parser->is_of_gpus || strcmp(title->region, before->region) != 0)
        return false;
    if (title->number && before->number)
        return title->number > before->number;
    return !parser->has_new_banner && !run_builder_find_group(parser->builder, title->group);
}

static void start_run(struct tables_parser *parser, bool is_of_gpus)
{
    struct import *const import = parser->import;
    struct run_builder *const builder = run_builder_new(import);

    run_builder_finish(parser->builder);
    if (*parser->title.region)
        builder->label = text_join(&builder->arena, import->label, " ", parser->title.region);
    builder->cpu_name = is_of_gpus ? "" : parser->cpu_name;
    builder->scope = SCOPE_SYSTEM;
    run_builder_add_interval(builder, 0);
    parser->builder = builder;
    parser->is_of_gpus = is_of_gpus;
    parser->run_s = 0;
}

static void start_group(struct tables_parser *parser, bool is_of_gpus)
{
    const char *group = parser->title.group;

    if (parser->builder)
        finish_group(parser);
    if (!parser->builder || !continues_run(parser, is_of_gpus))
        start_run(parser, is_of_gpus);
    /* Every set of events from the command line is named "Custom", so a name may come twice. */
    if (run_builder_find_group(parser->builder, group))
        group = arena_printf(&parser->import->scratch, "%s#%u", group, parser->title.number);
    run_builder_use_group(parser->builder, group);
    parser->group_title = parser->title;
    parser->has_new_title = parser->has_new_banner = false;
}

static void read_heading(struct tables_parser *parser, enum table_kind kind, struct fields cells)
{
    const size_t label_count = strcasecmp(cells.at[1], "Counter") == 0 ? 2 : 1;
    const struct fields titles = import_skip_fields(cells, label_count);
    unsigned number;
    bool is_gpu, is_of_gpus;

    parser->kind = TABLE_NONE;
    parser->is_skipping = !titles.count || !read_column(titles.at[0], &number, &is_of_gpus);
    if (parser->is_skipping) {
        if (titles.count && strcasecmp(titles.at[0], "Sum") != 0 &&
            (parser->has_new_title || label_count == 2))
            import_note(parser->import, "'%.80s' is no CPU or GPU, so its table is left out",
                        titles.at[0]);
        return;
    }
    /* If tables were copied without their titles, their order still shows where a group starts. */
    if (!parser->builder || parser->has_new_title || parser->has_new_banner ||
        kind <= parser->last_kind || is_of_gpus != parser->is_of_gpus)
        start_group(parser, is_of_gpus);
    parser->kind = parser->last_kind = kind;
    parser->label_count = label_count;
    parser->column_count = titles.count;
    parser->columns = ARENA_NEW(&parser->builder->arena, struct import_column *, titles.count);
    for (size_t i = 0; i < titles.count && !parser->import->has_failed; i++) {
        if (!read_column(titles.at[i], &number, &is_gpu) || is_gpu != is_of_gpus)
            import_fail(parser->import, "'%.80s' is not a column like the first", titles.at[i]);
        parser->columns[i] = is_gpu ? run_builder_column(parser->builder, titles.at[i])
                                    : run_builder_cpu(parser->builder, number);
    }
}

static void add_row(struct tables_parser *parser, struct fields cells)
{
    const size_t first_value = cells.count - parser->column_count;
    struct likwid_row row = {
        parser->builder, cells.at[0], parser->columns,
        likwid_read_values(parser->import, import_skip_fields(cells, first_value)),
        parser->column_count};

    parser->rows_left -= parser->rows_left && parser->kind != TABLE_REGION;
    /* A metric's name may hold the separator, which likwid-perfctr does not quote. */
    for (size_t i = 1; i + parser->label_count <= first_value; i++)
        row.name = arena_printf(&parser->import->scratch, "%s, %s", row.name, cells.at[i]);
    /* If a set of events has no metrics, its runtime is listed among the events. */
    if (parser->kind == TABLE_EVENTS && strcmp(row.name, LIKWID_RUNTIME) != 0)
        likwid_add_event(&row, parser->label_count == 2 ? cells.at[first_value - 1] : "");
    else
        likwid_add_metric(&row);
}

/* Ends the table. Warns if the line is a row that has lost its heading, or is cut off from it. */
static void leave_out(struct tables_parser *parser, struct fields cells, int separator)
{
    const bool is_expected = parser->rows_left && separator == parser->separator &&
                             cells.count == parser->label_count + parser->column_count;

    parser->kind = TABLE_NONE;
    if (!parser->is_skipping && cells.count > 1 && (separator == '|' || is_expected) &&
        number_read_plain(cells.at[cells.count - 1]).status == NUMBER_OK)
        import_note(parser->import, "this row stands under no heading, and is left out");
}

static bool is_text(const char *cell)
{
    return number_read_plain(cell).status == NUMBER_MALFORMED;
}

/* Where the table must go on, a row that does not fit is an error. Elsewhere it ends the table. */
static void read_row(struct tables_parser *parser, struct fields cells)
{
    const size_t wanted = parser->label_count + parser->column_count;
    const bool is_expected =
        parser->separator == '|' || (parser->rows_left && strcasecmp(cells.at[0], "STRUCT") != 0);
    const bool has_split_name = parser->kind == TABLE_METRICS && cells.count > wanted &&
                                cells.count < wanted + MOST_SEPARATORS_IN_A_NAME &&
                                is_text(cells.at[cells.count - parser->column_count - 1]);

    if (is_expected ? cells.count == wanted || has_split_name
                    : cells.count == wanted && !is_text(cells.at[cells.count - 1]))
        add_row(parser, cells);
    else if (is_expected)
        import_fail(parser->import, "the row has %zu cells, but its table has %zu", cells.count,
                    wanted);
    else
        leave_out(parser, cells, parser->separator);
}

static void read_cells(struct tables_parser *parser, int separator)
{
    const struct fields cells = split_row(parser->import, separator);

    if (kind_of_heading(cells)) {
        parser->separator = separator;
        read_heading(parser, kind_of_heading(cells), cells);
    } else if (cells.count > 3 && (strcasecmp(cells.at[0], "TABLE") == 0 ||
                                   text_starts_with(cells.at[cells.count - 3], "Group "))) {
        parser->kind = TABLE_NONE;
        parser->is_skipping = true;
        parser->has_new_title |= likwid_read_csv_title(parser->import, cells, &parser->title);
        if (!number_read_id(cells.at[cells.count - 1], &parser->rows_left))
            parser->rows_left = 0;
    } else if (cells.count && parser->kind && separator == parser->separator) {
        read_row(parser, cells);
    } else if (cells.count || !separator) {
        leave_out(parser, cells, separator);
    }
}

static void read_line(struct tables_parser *parser)
{
    struct import *const import = parser->import;
    const char *const line = import->line;
    const bool is_banner =
        text_starts_with(line, "CPU name:") && !strchr(",;", line[strlen("CPU name:")]);

    if (!*line) {
        parser->is_skipping = false;
    } else if (likwid_read_cpu_name(import, &parser->cpu_name)) {
        parser->kind = TABLE_NONE;
        parser->has_new_banner |= is_banner;
    } else if (likwid_read_title(import, &parser->title)) {
        parser->kind = TABLE_NONE;
        parser->has_new_title = true;
    } else if (import->is_cut_short && *line == '|' && line[strlen(line) - 1] != '|') {
        import_fail(import, "the file ends within this row");
    } else if (!text_starts_with(line, "+-")) {
        read_cells(parser, import_separator(line));
    }
}

static void read_tables(struct import *import)
{
    struct tables_parser parser = {
        .import = import, .cpu_name = "", .title = {.region = "", .group = "CUSTOM"}};

    while (import_next_line(import))
        read_line(&parser);
    if (parser.builder)
        finish_group(&parser);
    run_builder_finish(parser.builder);
}

IMPORT_FORMAT(likwid_format, "likwid-perfctr", is_heading, read_tables);
