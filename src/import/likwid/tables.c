/* likwid-perfctr's tables, in boxes or as CSV. Its STAT tables are passed over. */
#include "rows.h"

#include <math.h>
#include <string.h>

#include "percore/base/number.h"

enum {
    MOST_SEPARATORS_IN_A_NAME = 4,
};

enum table_kind {
    TABLE_NONE,
    TABLE_REGION,
    TABLE_EVENTS,
    TABLE_METRICS,
};

struct parser {
    struct import *import;
    const char *cpu_name;
    struct likwid_title title; /* the last */
    bool has_new_title, has_new_banner;
    bool is_passing_over; /* a table that adds nothing, or of which a note has told */
    unsigned rows_left;   /* as the title of a table in CSV tells */

    struct run_builder *draft;       /* NULL before the first table of a run */
    struct likwid_title draft_title; /* of its latest group */
    bool is_of_gpus;
    double seconds; /* of the run so far */

    /* The table at hand. */
    enum table_kind kind, last_kind;
    int separator;
    size_t label_count, column_count;
    struct import_column **places;
    struct parsed_number *values;
};

/* Groups take turns, and each CPU spends its own time in a region. */
static void finish_group(struct parser *parser)
{
    struct run_builder *const draft = parser->draft;
    const struct import_group *const group = &draft->groups[draft->group];
    const struct import_event *const of_metrics = run_builder_find(draft, LIKWID_RUNTIME);
    const struct import_event *const of_region = run_builder_find(draft, LIKWID_REGION_RUNTIME);
    const struct import_event *const runtime =
        !of_region || (of_metrics && of_metrics->decimals > of_region->decimals) ? of_metrics
                                                                                 : of_region;
    double longest_s = 0;

    for (size_t place = 0; runtime && place < draft->place_count; place++) {
        const struct import_sample *const seconds =
            run_builder_sample(draft, runtime, draft->places[place]);

        if (!seconds || !(seconds->value > 0 && seconds->value < IMPORT_LONGEST_S))
            continue;
        longest_s = fmax(longest_s, seconds->value);
        for (size_t i = 0; i < group->event_count; i++) {
            struct import_sample *const sample =
                run_builder_sample(draft, group->events[i], draft->places[place]);

            if (sample)
                sample->watched_ns = (uint64_t)llround(seconds->value * (double)NS_PER_S);
        }
    }
    parser->seconds += longest_s;
}

static void finish_run(struct parser *parser)
{
    struct run_builder *const draft = parser->draft;

    if (draft) {
        finish_group(parser);
        run_builder_set_end(draft, 0, parser->seconds);
    }
    parser->draft = NULL;
    parser->kind = TABLE_NONE;
    parser->seconds = 0;
    run_builder_finish(draft);
}

/* "Core 3" up to version 5.0, then "HWThread 3"; also "GPU 0". */
static bool read_column(const char *title, unsigned *number, bool *is_gpu)
{
    const char *const space = strchr(title, ' ');

    *is_gpu = strncasecmp(title, "GPU ", strlen("GPU ")) == 0;
    return space && number_read_id(space + 1, number) &&
           (*is_gpu || strncasecmp(title, "Core ", strlen("Core ")) == 0 ||
            strncasecmp(title, "HWThread ", strlen("HWThread ")) == 0);
}

static struct fields split_row(struct import *import, int *separator)
{
    const bool is_boxed = *import->line == '|';

    *separator = is_boxed ? '|' : import_separator(import->line);
    return *separator ? import_split(import, import->line + is_boxed, *separator)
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
    int separator;
    const struct fields cells = split_row(import, &separator);

    return kind_of_heading(cells) &&
           read_column(cells.at[cells.count - 1], &(unsigned){0}, &(bool){0});
}

/*
 * A region is a run. So is each start of likwid-perfctr, which may measure several groups. With -o,
 * each of those has a banner, so only their rising numbers show that they belong together.
 */
static bool continues_run(const struct parser *parser, bool is_of_gpus)
{
    const struct likwid_title *const title = &parser->title, *const before = &parser->draft_title;

    if (is_of_gpus != parser->is_of_gpus || strcmp(title->region, before->region) != 0)
        return false;
    if (title->number && before->number)
        return title->number > before->number;
    return !parser->has_new_banner && !run_builder_has_group(parser->draft, title->group);
}

static bool enter_group(struct parser *parser, bool is_of_gpus)
{
    const char *group = parser->title.group;

    if (parser->draft && !continues_run(parser, is_of_gpus))
        finish_run(parser);
    if (parser->draft) {
        finish_group(parser);
    } else {
        parser->draft = likwid_new_draft(parser->import, parser->title.region,
                                         is_of_gpus ? NULL : parser->cpu_name);
        run_builder_add_interval(parser->draft, 0);
    }
    /* Every set of events is named "Custom". */
    if (run_builder_has_group(parser->draft, group))
        group = arena_printf(&parser->draft->arena, "%s#%u", group, parser->title.number);
    parser->draft_title = parser->title;
    parser->is_of_gpus = is_of_gpus;
    parser->has_new_title = parser->has_new_banner = false;
    return run_builder_use_group(parser->draft, group);
}

static bool read_heading(struct parser *parser, enum table_kind kind, struct fields cells)
{
    const size_t label_count = strcasecmp(cells.at[1], "Counter") == 0 ? 2 : 1;
    unsigned number;
    bool is_gpu, starts_with_gpu;

    parser->kind = TABLE_NONE;
    parser->is_passing_over = true;
    if (label_count == cells.count)
        return true;
    if (!read_column(cells.at[label_count], &number, &starts_with_gpu)) {
        if (strcasecmp(cells.at[label_count], "Sum") != 0 &&
            (parser->has_new_title || label_count == 2))
            import_note(parser->import, "'%.80s' is no CPU or GPU, so its table is left out",
                        cells.at[label_count]);
        return true;
    }

    /* Tables that were copied without their titles still come in this order. */
    const bool starts_group = !parser->draft || parser->has_new_title || parser->has_new_banner ||
                              kind <= parser->last_kind || starts_with_gpu != parser->is_of_gpus;

    if (starts_group && !enter_group(parser, starts_with_gpu))
        return false;
    parser->is_passing_over = false;
    parser->kind = parser->last_kind = kind;
    parser->label_count = label_count;
    parser->column_count = cells.count - label_count;
    parser->places = ARENA_NEW(&parser->draft->arena, struct import_column *, parser->column_count);
    parser->values = ARENA_NEW(&parser->draft->arena, struct parsed_number, parser->column_count);
    for (size_t i = 0; i < parser->column_count; i++) {
        const char *const title = cells.at[label_count + i];

        if (!read_column(title, &number, &is_gpu) || is_gpu != starts_with_gpu)
            return import_fail(parser->import, "'%.80s' is not a column like the first", title);
        parser->places[i] = is_gpu ? run_builder_column(parser->draft, title)
                                   : run_builder_cpu(parser->draft, number);
        if (!parser->places[i])
            return false;
    }
    return true;
}

static bool add_event(struct parser *parser, const char *name, const char *counter)
{
    struct import_event *const event = run_builder_event(parser->draft, EVENT_SHOWN, name, counter);

    if (!event)
        return false;
    likwid_describe_event(event);
    for (size_t i = 0; i < parser->column_count; i++)
        if (!run_builder_put(parser->draft, event, parser->places[i], parser->values[i]))
            return false;
    return true;
}

static bool read_row(struct parser *parser, struct fields cells)
{
    const size_t first_value = cells.count - parser->column_count;
    const char *name = cells.at[0];

    /* A metric's name may hold the separator, which is not quoted. */
    for (size_t i = 1; i + parser->label_count <= first_value; i++)
        name = arena_printf(&parser->draft->arena, "%s, %s", name, cells.at[i]);
    for (size_t i = 0; i < parser->column_count; i++)
        if (!import_figure(parser->import, cells.at[first_value + i], &parser->values[i]))
            return false;

    /* A set of events without metrics has its runtime among them. */
    if (parser->kind == TABLE_EVENTS && strcmp(name, LIKWID_RUNTIME) != 0)
        return add_event(parser, name, parser->label_count == 2 ? cells.at[first_value - 1] : "");
    return likwid_add_metric(parser->draft, name, parser->places, parser->values,
                             parser->column_count);
}

static bool take_title(struct parser *parser, bool is_title)
{
    parser->has_new_title |= is_title;
    parser->kind = is_title ? TABLE_NONE : parser->kind;
    return is_title;
}

/* A row whose heading was cut off, or from which another line parts it, must not go unnoticed. */
static bool leave_out(struct parser *parser, struct fields cells, int separator)
{
    const bool is_due = parser->rows_left && separator == parser->separator &&
                        cells.count == parser->label_count + parser->column_count;

    parser->kind = TABLE_NONE;
    if (!parser->is_passing_over && cells.count > 1 && (separator == '|' || is_due) &&
        number_read_plain(cells.at[cells.count - 1], &(struct parsed_number){0}) == NUMBER_OK)
        import_note(parser->import, "this row stands under no heading, and is left out");
    return true;
}

static bool read_cells(struct parser *parser, struct fields cells, int separator)
{
    const enum table_kind kind = kind_of_heading(cells);
    const size_t wanted = parser->label_count + parser->column_count;

    if (kind) {
        parser->separator = separator;
        return read_heading(parser, kind, cells);
    }
    if (cells.count > 3 && (strcasecmp(cells.at[0], "TABLE") == 0 ||
                            text_starts_with(cells.at[cells.count - 3], "Group "))) {
        parser->kind = TABLE_NONE;
        parser->is_passing_over = true;
        if (!number_read_id(cells.at[cells.count - 1], &parser->rows_left))
            parser->rows_left = 0;
        take_title(parser, likwid_read_csv_title(parser->import, cells, &parser->title));
        return true;
    }
    if (!cells.count && !separator)
        parser->kind = TABLE_NONE;
    if (!cells.count)
        return true;
    if (!parser->kind)
        return leave_out(parser, cells, separator);

    const bool is_due =
        separator == parser->separator &&
        (separator == '|' || (parser->rows_left && strcasecmp(cells.at[0], "STRUCT") != 0));
    const bool fits = separator == parser->separator &&
                      (cells.count == wanted ||
                       (is_due && parser->kind == TABLE_METRICS && cells.count > wanted &&
                        cells.count < wanted + MOST_SEPARATORS_IN_A_NAME &&
                        number_read_plain(cells.at[cells.count - parser->column_count - 1],
                                          &(struct parsed_number){0}) == NUMBER_MALFORMED));

    if (is_due && !fits)
        return import_fail(parser->import, "the row has %zu cells, but its table has %zu",
                           cells.count, wanted);
    if (!fits || (!is_due && number_read_plain(cells.at[cells.count - 1],
                                               &(struct parsed_number){0}) == NUMBER_MALFORMED))
        return leave_out(parser, cells, separator);
    parser->rows_left -= parser->rows_left && parser->kind != TABLE_REGION;
    return read_row(parser, cells);
}

static bool read_line(struct parser *parser)
{
    struct import *const import = parser->import;
    const bool is_banner = text_starts_with(import->line, "CPU name:") &&
                           !strchr(",;", import->line[strlen("CPU name:")]);
    int separator;

    if (likwid_read_cpu_name(import, &parser->cpu_name)) {
        parser->kind = TABLE_NONE;
        parser->has_new_banner |= is_banner;
        return true;
    }
    parser->is_passing_over &= *import->line != '\0';
    if (!*import->line || text_starts_with(import->line, "+-") ||
        take_title(parser, likwid_read_title(import, &parser->title)))
        return true;
    if (import->is_cut_short && *import->line == '|' &&
        import->line[strlen(import->line) - 1] != '|')
        return import_fail(import, "the file ends within this row");

    const struct fields cells = split_row(import, &separator);

    return read_cells(parser, cells, separator);
}

static bool read_tables(struct import *import)
{
    struct parser parser = {.import = import, .title = {.region = "", .group = "CUSTOM"}};
    bool read = true;

    while (read && import_next_line(import))
        read = read_line(&parser);
    if (read)
        finish_run(&parser);
    run_builder_free(parser.draft);
    return read;
}

IMPORT_FORMAT(likwid_format, "likwid-perfctr", is_heading, read_tables);
