/* Imports the stat files of the Scarab simulator, as CSV or text. Several may be concatenated. */
#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "import/builder/formulas.h"

#define CYCLES "Cumulative_Cycles"
#define FS_PER_S 1e15

/* A cumulative value has the plain name in text files, and a suffix in CSV files. */
#define SIMULATED_FS \
    "first(EXECUTION_TIME_total_count,EXECUTION_TIME,POWER_TIME_total_count,POWER_TIME)"
#define ENERGY_J "first(ENERGY_total_value,ENERGY)"

enum {
    MOST_TOTALS_WORDS = 9, /* The line of totals has seven words, if it includes the IPC. */
};

struct scarab_parser {
    struct import *import;
    struct run_builder *builder;
    unsigned next_core;
    struct import_column *core; /* NULL until a file's line of cycles has been read */
    bool is_text;
    size_t cell_count; /* in the CSV file's line of cycles */
    bool has_periods;  /* The last period is shorter than the whole run. */
};

static double largest_value(struct run_builder *builder, const char *formula)
{
    const struct formula *const bound = run_builder_parse(builder, formula);
    double largest = NAN;

    for (size_t i = 0; bound && i < builder->column_count; i++)
        largest = fmax(largest, run_builder_evaluate(builder, bound, builder->columns[i]));
    return largest;
}

static void finish_run(struct run_builder *builder)
{
    if (!builder)
        return;
    run_builder_set_end(builder, 0, largest_value(builder, SIMULATED_FS) / FS_PER_S);
    run_builder_derive(builder, "IPC", "Cumulative_Instructions/" CYCLES);
    run_builder_derive(builder, "Periodic IPC", "Periodic_Instructions/Periodic_Cycles");
    run_builder_derive(builder, "Clock [MHz]", "1E9*" CYCLES "/" SIMULATED_FS);

    /* With its power model off, Scarab prints 0 J. Dividing by that leaves no value. */
    const char *const energy = largest_value(builder, ENERGY_J) > 0 ? ENERGY_J : "0/" ENERGY_J;

    run_builder_derive(builder, "Energy [J]", energy);
    run_builder_derive(builder, "Power [W]", arena_printf(&builder->arena, "%s/time", energy));
    run_builder_derive(builder, "Energy per instruction [nJ]",
                       arena_printf(&builder->arena, "1E9*%s/Cumulative_Instructions", energy));
    run_builder_finish(builder);
}

/* Adds a stat. It may come again with the same value, as each file of a run has the totals. */
static void put(struct scarab_parser *parser, const char *name, const char *text)
{
    const struct parsed_number number = import_number(parser->import, text);
    const enum event_role role = fnmatch("?*_pct", name, 0) == 0 ? EVENT_IMPORTED : EVENT_SHOWN;
    struct import_event *const event = run_builder_event(parser->builder, role, name, "");
    const struct import_sample *const old =
        run_builder_sample(parser->builder, event, parser->core);

    if (!old || !(old->value == number.value || (isnan(old->value) && isnan(number.value))))
        run_builder_put(parser->builder, event, parser->core, number);
}

/* A file belongs to the current run if it is of another core, or ends at the same cycle. */
static bool continues_run(const struct scarab_parser *parser, double cycles)
{
    struct run_builder *const builder = parser->builder;
    const struct import_sample *const old = run_builder_sample(
        builder, run_builder_find(builder, CYCLES), run_builder_cpu(builder, parser->next_core));

    return (!old || old->value == cycles) &&
           strcmp(parser->import->label ?: "", builder->label) == 0;
}

static void start_file(struct scarab_parser *parser, const char *cycles, bool is_text)
{
    const struct parsed_number number = import_number(parser->import, cycles);

    if (!parser->builder || !continues_run(parser, number.value)) {
        finish_run(parser->builder);
        parser->builder = run_builder_new(parser->import);
        parser->builder->cpu_name = "simulated";
        run_builder_use_group(parser->builder, "SCARAB");
        run_builder_add_interval(parser->builder, 0);
    }
    parser->is_text = is_text;
    parser->has_periods = false;
    parser->core = run_builder_cpu(parser->builder, parser->next_core);
    put(parser, CYCLES, cycles);
}

/* Matches "Cumulative: Cycles: 10 Instructions: 20 IPC: 2.0", or the same with "Periodic:". */
static bool is_totals(struct fields words)
{
    return words.count >= 5 && strcmp(words.at[1], "Cycles:") == 0 &&
           strcmp(words.at[3], "Instructions:") == 0 &&
           (strcmp(words.at[0], "Cumulative:") == 0 || strcmp(words.at[0], "Periodic:") == 0);
}

static void read_totals(struct scarab_parser *parser, struct fields words)
{
    if (words.count > MOST_TOTALS_WORDS) {
        import_fail(parser->import,
                    "this line holds several of Scarab's, whose line breaks were lost");
    } else if (*words.at[0] == 'C') {
        start_file(parser, words.at[2], true);
        put(parser, "Cumulative_Instructions", words.at[4]);
    } else if (parser->core) {
        put(parser, "Periodic_Cycles", words.at[2]);
        put(parser, "Periodic_Instructions", words.at[4]);
        parser->has_periods = largest_value(parser->builder, CYCLES "-Periodic_Cycles") > 0;
    }
}

static bool is_stat_name(const char *name)
{
    return isupper((unsigned char)*name) &&
           !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" DIGITS)];
}

static bool starts_number(const char *text)
{
    return isdigit((unsigned char)text[*text == '-']) ||
           number_read_plain(text).status == NUMBER_NO_VALUE;
}

/* Skips a line, with a note if it looks like a stat. */
static void leave_out(struct scarab_parser *parser, struct fields cells)
{
    if (cells.count > 1 && is_stat_name(cells.at[0]) && strchr(cells.at[0], '_') &&
        (starts_number(cells.at[1]) || parser->core))
        import_note(parser->import, "%.80s is left out, as %s", cells.at[0],
                    parser->core ? "its line is not like those of the other stats"
                                 : "it comes before the cycles of its file");
}

/* A row has a name, the last period's value and the cumulative value, each perhaps with a ratio. */
static void read_text_row(struct scarab_parser *parser, struct fields words)
{
    const bool is_stat = words.count > 1 && is_stat_name(words.at[0]) && starts_number(words.at[1]);

    if (words.count != 3 && words.count != 5) {
        if (is_stat && strchr(words.at[0], '_'))
            import_fail(parser->import, "%.80s has %zu values, not 2 or 4", words.at[0],
                        words.count - 1);
        return;
    }

    const char *const cumulative = words.at[1 + words.count / 2];

    if (!is_stat || !starts_number(cumulative)) {
        leave_out(parser, words);
        return;
    }
    put(parser, words.at[0], cumulative);
    if (parser->has_periods || strcmp(words.at[1], cumulative) != 0)
        put(parser, arena_printf(&parser->import->scratch, "%s (periodic)", words.at[0]),
            words.at[1]);
}

static struct fields split_csv(struct import *import)
{
    const struct fields cells = import_split(import, import->line, import_separator(import->line));

    /* Older versions write these names with a space. */
    if (cells.count && (text_starts_with(cells.at[0], "Cumulative ") ||
                        text_starts_with(cells.at[0], "Periodic ")))
        *strchr(cells.at[0], ' ') = '_';
    return cells;
}

/* A row has a name and a value. Later versions put the number of a distribution between them. */
static bool is_csv_row(struct fields cells)
{
    return cells.count == 2 || (cells.count == 3 && number_read_id(cells.at[1], &(unsigned){0}));
}

static void read_csv_row(struct scarab_parser *parser, struct fields cells)
{
    const char *const name = is_csv_row(cells) ? cells.at[0] : "";
    const char *const value = is_csv_row(cells) ? cells.at[cells.count - 1] : "";

    if (strcasecmp(name, "Core") == 0) {
        if (!number_read_id(value, &parser->next_core))
            import_fail(parser->import, "'%.80s' is not the number of a core", value);
    } else if (strcasecmp(name, CYCLES) == 0) {
        /* If a file of three columns has lost its last, the distribution 0 looks like a value. */
        if (cells.count == 2 && strcmp(value, "0") == 0)
            import_fail(parser->import, CYCLES " is 0; is the column of values missing?");
        parser->cell_count = cells.count;
        start_file(parser, value, false);
    } else if (!parser->core || parser->is_text || !is_stat_name(name) || !strchr(name, '_') ||
               (cells.count == 2 && !starts_number(value))) {
        leave_out(parser, cells);
    } else if (cells.count < parser->cell_count) {
        import_fail(parser->import, "%.80s has no value", name);
    } else {
        put(parser, name, value);
    }
}

/* Text has tabs too, so a tab shows CSV only outside a text file and in a line without a colon. */
static bool is_csv(const char *line, bool is_in_text)
{
    const int separator = import_separator(line);

    return separator == ',' || separator == ';' ||
           (separator == '\t' && !is_in_text && !strchr(line, ':'));
}

static void read_text_line(struct scarab_parser *parser, struct fields words)
{
    unsigned core;

    if (words.count == 2 && strcmp(words.at[0], "Core") == 0 && number_read_id(words.at[1], &core))
        parser->next_core = core;
    else if (is_totals(words))
        read_totals(parser, words);
    else if (parser->is_text)
        read_text_row(parser, words);
    else
        leave_out(parser, words);
}

static void read_stats(struct import *import)
{
    struct scarab_parser parser = {.import = import};

    while (import_next_line(import)) {
        if (is_csv(import->line, parser.is_text))
            read_csv_row(&parser, split_csv(import));
        else
            read_text_line(&parser, import_split(import, import->line, ' '));
    }
    finish_run(parser.builder);
}

static bool has_cycles(struct import *import)
{
    if (!strcasestr(import->line, "Cumulative"))
        return false;
    if (!is_csv(import->line, false))
        return is_totals(import_split(import, import->line, ' '));

    const struct fields cells = split_csv(import);

    return is_csv_row(cells) && strcasecmp(cells.at[0], CYCLES) == 0;
}

IMPORT_FORMAT(scarab_format, "Scarab", has_cycles, read_stats);
