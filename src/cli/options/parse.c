/* Reading a command line by the table of options, and listing them. */
#include "options.h"

#include <getopt.h>
#include <string.h>

#include "table.h"

enum {
    FIRST_LONG_CODE = 256,
    HELP_COLUMN = 26,
};

static int code_of(const struct option_spec *spec)
{
    return spec->letter ?: FIRST_LONG_CODE + (int)(spec - option_specs);
}

static const struct option_spec *spec_of(int code)
{
    EACH_OPTION(spec)
        if (code_of(spec) == code)
            return spec;
    return NULL;
}

static const char *spelling_of(struct arena *arena, const struct option_spec *spec)
{
    return spec->letter ? arena_printf(arena, "-%c", spec->letter)
                        : arena_printf(arena, "--%s", spec->name);
}

static bool fail_unknown(struct arena *arena, const char *word, struct error *error)
{
    struct suggestion suggestion = {.wanted = arena_strndup(arena, word, strcspn(word, "="))};
    const struct option_labels labels = options_labels(arena, FOR_ALL);

    if (strcmp(word, "--likwid") == 0)
        return error_set(error, STATUS_BAD_INPUT, "--likwid must be the first argument");
    for (size_t i = 0; i < labels.count; i++)
        suggestion_offer(&suggestion, labels.items[i].spelling);
    return suggestion_fail(&suggestion, "option", error);
}

/* A shortened name would break as soon as a later release added one that starts the same way. */
static bool is_shortened(const char *word, const struct option_spec *spec)
{
    return text_starts_with(word, "--") && !text_starts_with(word + 2, spec->name);
}

static bool apply(struct options *options, const struct subcommand *subcommand, int code,
                  const char *word, struct error *error)
{
    const struct option_spec *const spec = spec_of(code == ':' || code == '?' ? optopt : code);

    if (!spec || is_shortened(word, spec))
        return fail_unknown(options->arena, word, error);

    const char *const spelling = spelling_of(options->arena, spec);

    if (code == ':')
        return error_set(error, STATUS_BAD_INPUT, "%s needs a value: %s", spelling, spec->argument);
    if (code == '?')
        return error_set(error, STATUS_BAD_INPUT, "%s takes no value", word);
    if (!(spec->subcommands & subcommand->bit))
        return error_set(error, STATUS_BAD_INPUT, "%s is not an option of 'percore%s%s'", spelling,
                         *subcommand->name ? " " : "", subcommand->name);
    if (!(spec->subcommands & FOR_REPORT))
        options->live_option = spelling;
    return spec->set(options, spec, optarg, error) || error_prefix(error, "%s: ", spelling);
}

bool options_parse(struct options *options, const struct subcommand *subcommand, int argc,
                   char **argv, struct error *error)
{
    enum {
        OPERAND = 1
    };
    struct option *const longs = ARENA_NEW(options->arena, struct option, option_spec_count + 1);
    char *const letters = ARENA_NEW(options->arena, char, 2 * option_spec_count + sizeof("-:"));
    struct option *next_long = longs;
    char *next_letter = stpcpy(letters, "-:");
    size_t operand_count = 0;

    EACH_OPTION(spec) {
        if (spec->name)
            *next_long++ = (struct option){spec->name, spec->argument != NULL, NULL, code_of(spec)};
        if (spec->letter)
            next_letter += sprintf(next_letter, "%c%s", spec->letter, spec->argument ? ":" : "");
    }
    options->operands = ARENA_NEW(options->arena, char *, (size_t)argc);
    while (optind < argc) {
        const char *const word = argv[optind];
        const int code = getopt_long(argc, argv, letters, longs, NULL);

        options->after_dashes = code < 0;
        if (code == OPERAND)
            options->operands[operand_count++] = optarg;
        /* A command's options are its own. */
        if (code < 0 || (code == OPERAND && (subcommand->bit & FOR_MEASURING)))
            break;
        if (code != OPERAND && !apply(options, subcommand, code, word, error))
            return false;
    }
    while (optind < argc)
        options->operands[operand_count++] = argv[optind++];
    return true;
}

bool options_settle_output(struct options *options, struct error *error)
{
    if (options->output && strcmp(options->output, "-") == 0)
        options->output = NULL;
    if (options->output) {
        options->output = report_expand_path(options->arena, options->output, error);
        if (!options->output)
            return false;
        if (!options->monitor.overwrite && store_is_recording(options->output))
            return error_set(error, STATUS_BAD_INPUT, "%s is a recording; --force overwrites it",
                             options->output);
        if (!options->format_named)
            options->format = format_of_path(options->output);
    }
    return options->format != FORMAT_PROMETHEUS ||
           !(options->timeline || options->run_count || options->warmup_count) ||
           error_set(error, STATUS_BAD_INPUT,
                     "the format prometheus holds one moment of one run, so it does not go with "
                     "--timeline, -r or --warmup");
}

struct option_labels options_labels(struct arena *arena, uint32_t subcommands)
{
    struct option_labels labels = {0};

    EACH_OPTION(spec) {
        if (!(spec->subcommands & subcommands))
            continue;

        const char *const first = spelling_of(arena, spec);
        struct option_label label = {first, first, spec->argument, spec->help};

        *ARENA_PUSH(arena, labels.items, labels.count) = label;
        if (spec->letter && spec->name) {
            label.spelling = arena_printf(arena, "--%s", spec->name);
            *ARENA_PUSH(arena, labels.items, labels.count) = label;
        }
    }
    return labels;
}

void options_print_help(FILE *stream, uint32_t subcommands)
{
    EACH_OPTION(spec) {
        if (!(spec->subcommands & subcommands))
            continue;

        int width = fprintf(stream, "  ");

        if (spec->letter)
            width += fprintf(stream, "-%c%s", spec->letter, spec->name ? ", " : "");
        if (spec->name)
            width += fprintf(stream, "--%s", spec->name);
        if (spec->argument)
            width += fprintf(stream, " %s", spec->argument);
        fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", spec->help);
    }
}
