#include "parse.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>

#include "habits.h"
#include "percore/group/tree.h"
#include "table.h"

enum {
    OPERAND = 1, /* getopt's code for a word that is not an option */
    FIRST_LONG_CODE = 256,
};

/* Returns the code by which getopt_long reports an option. */
static int code_of(const struct option_spec *spec)
{
    return spec->short_name ? spec->short_name[1] : FIRST_LONG_CODE + (int)(spec - option_specs);
}

static const struct option_spec *spec_of(int code)
{
    EACH_OPTION(spec)
        if (code_of(spec) == code)
            return spec;
    return NULL;
}

/* `word` is the whole argument, which may be a cluster of letters or have a value after "=". */
static bool fail_unknown(struct arena *arena, const struct subcommand *subcommand, const char *word,
                         struct error *error)
{
    const bool is_long = text_starts_with(word, "--");
    const char *const whole = arena_strndup(arena, word, strcspn(word, "="));
    const char *const name =
        is_long || !isgraph((unsigned char)optopt) ? whole : arena_printf(arena, "-%c", optopt);
    struct suggestion suggestion = {.wanted = is_long ? whole : arena_printf(arena, "-%s", whole)};

    if (strcmp(word, "--likwid") == 0)
        return error_set(error, STATUS_BAD_INPUT, "--likwid must be the first argument");
    EACH_OPTION(spec)
        if (spec->long_name && spec->subcommands & subcommand->bit)
            habits_offer(&suggestion, spec->long_name);
    /* A long option with one dash looks like a cluster. */
    if (strcmp(suggestion.best, suggestion.wanted) == 0)
        return error_set(error, STATUS_BAD_INPUT, "unknown option '%s'; the nearest is '%s'", whole,
                         suggestion.best);
    error_set(error, STATUS_BAD_INPUT, "unknown option '%.200s'", name);
    if (habits_advise(name, subcommand->bit, error))
        return false;
    if (is_long && *suggestion.best)
        return suggestion_fail(&suggestion, "option", error);
    return error_set(error, STATUS_BAD_INPUT, "%s; see 'percore%s%s --help'", error->text,
                     *subcommand->name ? " " : "", subcommand->name);
}

static bool apply_known(struct options *options, const struct subcommand *subcommand, int code,
                        const char *spelling, struct error *error)
{
    const struct option_spec *const spec = option_find(spelling, subcommand->bit);

    if (!spec)
        return error_set(error, STATUS_BAD_INPUT, "%s is not an option of 'percore%s%s'", spelling,
                         *subcommand->name ? " " : "", subcommand->name);
    if (code == ':')
        return error_set(error, STATUS_BAD_INPUT, "%s needs a value: %s", spelling, spec->argument);
    if (!option_find(spelling, FOR_REPORT))
        options->live_option = spelling;
    return option_apply(options, spec, optarg, error) || error_prefix(error, "%s: ", spelling);
}

static bool apply(struct options *options, const struct subcommand *subcommand, int code,
                  const char *word, struct error *error)
{
    const struct option_spec *const spec = spec_of(code == ':' || code == '?' ? optopt : code);

    /* Abbreviations are refused: one would break when a later release adds a similar option. */
    if (!spec || (text_starts_with(word, "--") && !text_starts_with(word, spec->long_name)))
        return fail_unknown(options->arena, subcommand, word, error);
    if (code == '?')
        return error_set(error, STATUS_BAD_INPUT, "%s takes no value", word);

    const char *const spelling = option_spelling(spec);

    if (apply_known(options, subcommand, code, spelling, error)) {
        habits_warn(spelling, optarg);
        return true;
    }
    /* A faulty number is a slip. Any other value may have been meant for another tool's option. */
    if (!optarg || !isdigit((unsigned char)*optarg) || !option_find(spelling, subcommand->bit))
        habits_advise(spelling, subcommand->bit, error);
    return false;
}

/* Without any group, --level brings in the tree by itself. */
static bool check_level(struct options *options, struct error *error)
{
    struct name_list *const names = &options->group_names;

    if (!names->count && !options->custom && !options->monitor.metric_names.count)
        *ARENA_PUSH(options->arena, names->names, names->count) = TOP_DOWN_GROUP;
    for (size_t i = 0; i < names->count; i++)
        if (strcasecmp(names->names[i], TOP_DOWN_GROUP) == 0)
            return true;
    return error_set(error, STATUS_BAD_INPUT,
                     "--level is for the top-down tree, so it needs -g TMA");
}

bool options_parse(struct options *options, const struct subcommand *subcommand, int argc,
                   char **argv, struct error *error)
{
    struct option *const longs = ARENA_NEW(options->arena, struct option, option_spec_count + 1);
    char *const letters = ARENA_NEW(options->arena, char, 2 * option_spec_count + sizeof("-:"));
    struct option *next_long = longs;
    char *next_letter = stpcpy(letters, "-:");
    size_t operand_count = 0;

    EACH_OPTION(spec) {
        if (spec->long_name)
            *next_long++ =
                (struct option){spec->long_name + 2, spec->argument != NULL, NULL, code_of(spec)};
        if (spec->short_name)
            next_letter += sprintf(next_letter, "%c%s", code_of(spec), spec->argument ? ":" : "");
    }
    options->operands = ARENA_NEW(options->arena, char *, (size_t)argc);
    while (optind < argc) {
        const char *const word = argv[optind];
        const int code = getopt_long(argc, argv, letters, longs, NULL);

        options->after_dashes = code < 0;
        if (code == OPERAND)
            options->operands[operand_count++] = optarg;
        /* The first operand starts the measured command, whose options are not ours. */
        if (code < 0 || (code == OPERAND && (subcommand->bit & FOR_MEASURING)))
            break;
        if (code != OPERAND && !apply(options, subcommand, code, word, error))
            return false;
    }
    while (optind < argc)
        options->operands[operand_count++] = argv[optind++];
    return !options->monitor.level || check_level(options, error);
}
