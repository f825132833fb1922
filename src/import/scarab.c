/* The stat files of the Scarab simulator, as CSV or text. Several may have been joined. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "import/builder/run_builder.h"

#define CYCLES "Cumulative_Cycles"
#define FS_PER_S 1e15

/* Text has a cumulative value under the plain name, and CSV under one with a suffix. */
#define SIMULATED_FS \
    "first(EXECUTION_TIME_total_count,EXECUTION_TIME,POWER_TIME_total_count,POWER_TIME)"
#define ENERGY_J "first(ENERGY_total_value,ENERGY)"

enum {
    TOTALS_WORDS = 7, /* with the IPC */
};

struct parser {
    struct import *import;
    struct run_builder *draft;
    unsigned next_core;
    struct import_column *core; /* NULL until a file's cycles have come */
    bool is_text;
    size_t cell_count; /* of the CSV file's line of cycles */
    bool has_periods;  /* the last period is not the whole run */
};

static double largest_value(struct run_builder *draft, const char *formula)
{
    struct error error;
    const struct formula *const bound =
        run_builder_bind(draft, formula_parse(&draft->arena, formula, &error));
    double largest = NAN;

    for (size_t i = 0; bound && i < draft->place_count; i++)
        largest = fmax(largest, run_builder_evaluate(draft, bound, draft->places[i]));
    return largest;
}

static void finish_run(struct parser *parser)
{
    struct run_builder *const draft = parser->draft;

    parser->draft = NULL;
    if (!draft)
        return;
    run_builder_set_end(draft, 0, largest_value(draft, SIMULATED_FS) / FS_PER_S);
    run_builder_derive(draft, "IPC", "Cumulative_Instructions/" CYCLES);
    run_builder_derive(draft, "Periodic IPC", "Periodic_Instructions/Periodic_Cycles");
    run_builder_derive(draft, "Clock [MHz]", "1E9*" CYCLES "/" SIMULATED_FS);

    /* With its power model off, Scarab prints 0 J. Dividing by that leaves no value. */
    const char *const energy = largest_value(draft, ENERGY_J) > 0 ? ENERGY_J : "0/" ENERGY_J;

    run_builder_derive(draft, "Energy [J]", energy);
    run_builder_derive(draft, "Power [W]", arena_printf(&draft->arena, "%s/time", energy));
    run_builder_derive(draft, "Energy per instruction [nJ]",
                       arena_printf(&draft->arena, "1E9*%s/Cumulative_Instructions", energy));
    run_builder_finish(draft);
}

/* Each file of a run repeats its cycles and instructions. */
static bool put(struct parser *parser, const char *name, const char *text)
{
    const size_t length = strlen(name);
    const bool is_ratio =
        length > strlen("_pct") && strcmp(name + length - strlen("_pct"), "_pct") == 0;
    struct parsed_number figure;

    if (!import_figure(parser->import, text, &figure))
        return false;

    struct import_event *const event =
        run_builder_event(parser->draft, is_ratio ? EVENT_IMPORTED : EVENT_SHOWN, name, "");
    const struct import_sample *const known =
        event ? run_builder_sample(parser->draft, event, parser->core) : NULL;

    if (known && (known->value == figure.value || (isnan(known->value) && isnan(figure.value))))
        return true;
    return event && run_builder_put(parser->draft, event, parser->core, figure);
}

/* Files of other cores, or of this one at the same cycle, belong to the same run. */
static bool start_file(struct parser *parser, const char *cycles)
{
    struct parsed_number figure;

    if (!import_figure(parser->import, cycles, &figure))
        return false;
    if (parser->draft) {
        const struct import_column *const core = run_builder_cpu(parser->draft, parser->next_core);
        const struct import_sample *const known =
            core ? run_builder_sample(parser->draft, run_builder_find(parser->draft, CYCLES), core)
                 : NULL;
        const char *const label = parser->import->label ?: "";

        if (!core)
            return false;
        if ((known && known->value != figure.value) || strcmp(label, parser->draft->label) != 0)
            finish_run(parser);
    }
    if (!parser->draft) {
        parser->draft = run_builder_new(parser->import, "");
        parser->draft->cpu_name = "simulated";
        run_builder_use_group(parser->draft, "SCARAB");
        run_builder_add_interval(parser->draft, 0);
    }
    parser->has_periods = false;
    parser->core = run_builder_cpu(parser->draft, parser->next_core);
    return parser->core && put(parser, CYCLES, cycles);
}

/* "Cumulative: Cycles: 10 Instructions: 20 IPC: 2.0", or the same with "Periodic:". */
static bool is_totals(struct fields words)
{
    return words.count >= 5 && strcmp(words.at[1], "Cycles:") == 0 &&
           strcmp(words.at[3], "Instructions:") == 0 &&
           (strcmp(words.at[0], "Cumulative:") == 0 || strcmp(words.at[0], "Periodic:") == 0);
}

static bool read_totals(struct parser *parser, struct fields words)
{
    if (words.count > TOTALS_WORDS + 2)
        return import_fail(parser->import,
                           "this line holds several of Scarab's, whose line breaks were lost");
    if (*words.at[0] == 'C') {
        parser->is_text = true;
        return start_file(parser, words.at[2]) &&
               put(parser, "Cumulative_Instructions", words.at[4]);
    }
    if (!parser->core)
        return true;
    if (!put(parser, "Periodic_Cycles", words.at[2]) ||
        !put(parser, "Periodic_Instructions", words.at[4]))
        return false;
    parser->has_periods = largest_value(parser->draft, CYCLES "-Periodic_Cycles") > 0;
    return true;
}

static bool is_stat_name(const char *name)
{
    return isupper((unsigned char)*name) &&
           !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_")];
}

static bool starts_number(const char *text)
{
    return isdigit((unsigned char)text[*text == '-']) ||
           number_read_plain(text, &(struct parsed_number){0}) == NUMBER_NO_VALUE;
}

/* Passes over a line, with a note if it looks like a stat. */
static bool leave_out(struct parser *parser, struct fields cells)
{
    if (cells.count > 1 && is_stat_name(cells.at[0]) && strchr(cells.at[0], '_') &&
        (starts_number(cells.at[1]) || parser->core))
        import_note(parser->import, "%.80s is left out, as %s", cells.at[0],
                    parser->core ? "its line is not like those of the other stats"
                                 : "it comes before the cycles of its file");
    return true;
}

/* The name, then the last period's value and the cumulative one, each perhaps with a ratio. */
static bool read_text_row(struct parser *parser, struct fields words)
{
    char periodic[IMPORT_NAME_LIMIT_BYTES + 32];

    if (words.count < 2 || !is_stat_name(words.at[0]) || !starts_number(words.at[1]))
        return words.count == 3 || words.count == 5 ? leave_out(parser, words) : true;
    if (words.count != 3 && words.count != 5)
        return !strchr(words.at[0], '_') ||
               import_fail(parser->import, "%.80s has %zu values, not 2 or 4", words.at[0],
                           words.count - 1);

    const char *const cumulative = words.at[1 + words.count / 2];

    snprintf(periodic, sizeof(periodic), "%s (periodic)", words.at[0]);
    if (!starts_number(cumulative))
        return leave_out(parser, words);
    return put(parser, words.at[0], cumulative) &&
           ((!parser->has_periods && strcmp(words.at[1], cumulative) == 0) ||
            put(parser, periodic, words.at[1]));
}

static struct fields split_csv(struct import *import)
{
    const int separator = import_separator(import->line);
    const struct fields cells =
        separator ? import_split(import, import->line, separator) : (struct fields){0};

    if (cells.count < 2)
        return (struct fields){0};
    /* Older versions have a space in these two. */
    if (text_starts_with(cells.at[0], "Cumulative ") || text_starts_with(cells.at[0], "Periodic "))
        *strchr(cells.at[0], ' ') = '_';
    return cells;
}

static bool is_row(struct fields cells)
{
    return cells.count == 2 || (cells.count == 3 && number_read_id(cells.at[1], &(unsigned){0}));
}

/* The name, in later versions the number of a distribution, and the value. */
static bool read_csv_row(struct parser *parser, struct fields cells)
{
    if (!is_row(cells))
        return leave_out(parser, cells);

    const char *const value = cells.at[cells.count - 1];

    if (strcasecmp(cells.at[0], "Core") == 0)
        return number_read_id(value, &parser->next_core) ||
               import_fail(parser->import, "'%.80s' is not the number of a core", value);
    if (strcasecmp(cells.at[0], CYCLES) == 0) {
        parser->is_text = false;
        parser->cell_count = cells.count;
        /* What is left of three columns without the last is the distribution, here 0. */
        if (cells.count == 2 && strcmp(value, "0") == 0)
            return import_fail(parser->import, CYCLES " is 0; is the column of values missing?");
        return start_file(parser, value);
    }
    /* Other lines than a stat's have no '_' or no number. */
    if (!parser->core || parser->is_text || !is_stat_name(cells.at[0]) ||
        !strchr(cells.at[0], '_') || (cells.count == 2 && !starts_number(value)))
        return leave_out(parser, cells);
    if (cells.count < parser->cell_count)
        return import_fail(parser->import, "%.80s has no value", cells.at[0]);
    return put(parser, cells.at[0], value);
}

static bool is_csv(const struct import *import)
{
    const int separator = import_separator(import->line);

    return separator == ',' || separator == ';' ||
           (separator == '\t' && !strchr(import->line, ':'));
}

static bool read_line(struct parser *parser)
{
    struct import *const import = parser->import;

    if (is_csv(import) && (!parser->is_text || import_separator(import->line) != '\t'))
        return read_csv_row(parser, split_csv(import));

    const struct fields words = import_split(import, import->line, ' ');
    unsigned core;

    if (words.count == 2 && strcmp(words.at[0], "Core") == 0 &&
        number_read_id(words.at[1], &core)) {
        parser->next_core = core;
        return true;
    }
    if (is_totals(words))
        return read_totals(parser, words);
    return parser->core && parser->is_text ? read_text_row(parser, words)
                                           : leave_out(parser, words);
}

static bool read_stats(struct import *import)
{
    struct parser parser = {.import = import};
    bool read = true;

    while (read && import_next_line(import))
        read = read_line(&parser);
    if (read)
        finish_run(&parser);
    run_builder_free(parser.draft);
    return read;
}

static bool has_cycles(struct import *import)
{
    if (!strcasestr(import->line, "Cumulative"))
        return false;
    if (!is_csv(import))
        return is_totals(import_split(import, import->line, ' '));

    const struct fields cells = split_csv(import);

    return is_row(cells) && strcasecmp(cells.at[0], CYCLES) == 0;
}

IMPORT_FORMAT(scarab_format, "Scarab", has_cycles, read_stats);
