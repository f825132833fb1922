#include "help.h"

#include <string.h>

#include "table.h"

enum {
    PURPOSE_COLUMN = 12,
    HELP_COLUMN = 26,
    LEAST_GAP_CELLS = 2,
};

/* Prints lines of text from a column on. `used_cells` of the first line are already printed. */
static void print_from_column(int column, int used_cells, const char *text)
{
    if (used_cells + LEAST_GAP_CELLS > column) {
        putchar('\n');
        used_cells = 0;
    }
    for (const char *line = text; *line; used_cells = 0) {
        const char *const end = strchrnul(line, '\n');

        printf("%*s%.*s\n", column - used_cells, "", (int)(end - line), line);
        line = *end ? end + 1 : end;
    }
}

static void print_option(const struct option_spec *spec)
{
    int cells = printf("  %s", option_spelling(spec));

    if (spec->short_name && spec->long_name)
        cells += printf(", %s", spec->long_name);
    if (spec->argument)
        cells += printf(" %s", spec->argument);
    print_from_column(HELP_COLUMN, cells, spec->help);
}

/* A heading is printed only if the subcommand has an option below it. */
static void print_options(enum subcommand_bit subcommand)
{
    const char *due_heading = NULL;

    EACH_OPTION(spec) {
        due_heading = spec->heading ?: due_heading;
        if (!(spec->subcommands & subcommand))
            continue;
        if (due_heading)
            printf("\n%s:\n", due_heading);
        due_heading = NULL;
        print_option(spec);
    }
}

void help_print_examples(const struct example examples[EXAMPLE_COUNT])
{
    puts("\nExamples:");
    for (const struct example *it = examples; it < examples + EXAMPLE_COUNT; it++)
        printf("  percore%s%s\n      %s\n", *it->arguments ? " " : "", it->arguments, it->purpose);
}

void help_print_overview(const struct subcommand *subcommands, size_t count)
{
    puts("percore shows what every CPU core is doing, from its hardware counters.");
    help_print_examples(subcommands->examples);
    printf("\nUsage:\n  percore %s   %s\n  percore SUBCOMMAND ...\n\nSubcommands:\n",
           subcommands->usage, subcommands->purpose);
    for (const struct subcommand *it = subcommands + 1; it < subcommands + count; it++)
        print_from_column(PURPOSE_COLUMN, printf("  %s", it->name), it->purpose);
    print_from_column(PURPOSE_COLUMN, printf("  --likwid"), LIKWID_PURPOSE);
    print_options(subcommands->bit);
    puts("\nSee 'percore help SUBCOMMAND' for its options, and percore(1) for more.");
}

void help_print_subcommand(const struct subcommand *subcommand)
{
    printf("percore %s: %s.\n", subcommand->name, subcommand->purpose);
    help_print_examples(subcommand->examples);
    printf("\nUsage:\n  percore %s\n", subcommand->usage);
    print_options(subcommand->bit);
    puts("\nSee percore(1) for more.");
}
