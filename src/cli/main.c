/* Chooses the subcommand, runs it, and turns its result into a message and an exit status. */
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "cli/doctor/doctor.h"
#include "cli/likwid/likwid.h"
#include "cli/list/list.h"
#include "cli/options/parse.h"
#include "compare.h"
#include "complete.h"
#include "live.h"
#include "percore/base/note.h"
#include "percore/base/user.h"
#include "record.h"
#include "report.h"
#include "stat.h"

#define VERSION "0.1.0"

/* The live view, which has no name, comes first. */
static const struct subcommand subcommands[] = {
    {"", FOR_LIVE, "[OPTIONS] [-- COMMAND...]", "the live view", live_run},
    {"stat", FOR_STAT, "stat [OPTIONS] [-- COMMAND...]", "measure, then print tables", stat_run},
    {"record", FOR_RECORD, "record -o FILE [OPTIONS] [-- COMMAND...]", "measure into a file",
     record_run},
    {"view", FOR_VIEW, "view [OPTIONS] FILE", "the live view's screens, on a file", view_run},
    {"report", FOR_REPORT, "report [OPTIONS] FILE...", "stat's output from a file; merges several",
     report_run},
    {"compare", FOR_COMPARE, "compare [OPTIONS] [FILE...] [--run CMD]",
     "what differs, and whether it is noise", compare_run},
    {"list", FOR_LIST, "list groups|events|metrics|cpus|themes [TEXT]", "what can be measured here",
     list_run},
    {"doctor", FOR_DOCTOR, "doctor [--capture DIR]", "what is missing, and how to get it",
     doctor_run},
};

static void print_help(const struct subcommand *chosen)
{
    puts("percore shows what every CPU core is doing, from its hardware counters.\n\nUsage:");
    for (const struct subcommand *it = subcommands; it < subcommands + COUNT_OF(subcommands); it++)
        if (chosen == subcommands || chosen == it)
            printf("  percore %-40s %s\n", it->usage, it->purpose);
    if (chosen == subcommands)
        printf("  percore %-40s %s\n", "--likwid [OPTIONS] [COMMAND...]", "as likwid-perfctr");
    puts("\nOptions:");
    options_print_help(chosen->bit);
    puts(chosen == subcommands
             ? "\nSee 'percore SUBCOMMAND --help' for its options, and percore(1) for more."
             : "\nSee percore(1) for more.");
}

static const struct subcommand *choose_subcommand(const char *word, struct error *error)
{
    struct suggestion suggestion = {.wanted = word};

    if (!word || *word == '-')
        return subcommands;
    for (size_t i = 1; i < COUNT_OF(subcommands); i++) {
        if (strcmp(word, subcommands[i].name) == 0)
            return &subcommands[i];
        suggestion_offer(&suggestion, subcommands[i].name);
    }
    suggestion_fail(&suggestion, "subcommand", error);
    error_set(error, STATUS_BAD_INPUT, "%s; a command to measure goes after --", error->text);
    return NULL;
}

static bool check_folder(struct arena *arena, const char *option, const char *path,
                         struct error *error)
{
    if (!path || user_stat(arena_printf(arena, "%s/.", path), &(struct stat){0}))
        return true;
    user_fail("enter", path, error);
    return error_prefix(error, "%s: ", option);
}

static bool prepare_process(const struct options *options, struct error *error)
{
    if (options->sysroot && getauxval(AT_SECURE))
        return error_set(error, STATUS_BAD_INPUT,
                         "--sysroot is refused while percore has file capabilities");
    sysroot_set(options->sysroot);
    return user_init(options->as_root, error) &&
           check_folder(options->arena, "--sysroot", options->sysroot, error) &&
           check_folder(options->arena, "--events-dir", options->monitor.events_dir, error);
}

static bool run_as_likwid(struct arena *arena, int argc, char **argv, int *status,
                          struct error *error)
{
    struct likwid_options options = {.common.arena = arena};

    if (!likwid_parse(&options, argc, argv, error))
        return false;
    if (options.common.help)
        likwid_print_help();
    else if (options.common.version)
        puts("percore " VERSION);
    else
        return prepare_process(&options.common, error) && likwid_run(&options, status, error);
    return true;
}

static bool complete(struct arena *arena, int argc, char **argv, struct error *error)
{
    struct completion completion = {subcommands, COUNT_OF(subcommands), .options.arena = arena};

    if (!completion_parse(&completion, argc, argv, error) ||
        !prepare_process(&completion.options, error))
        return false;
    completion_print(&completion);
    return true;
}

static bool run(struct arena *arena, int argc, char **argv, int *status, struct error *error)
{
    const int names_likwid = argc > 1 && strcmp(argv[1], "--likwid") == 0;

    if (argc > 2 && strcmp(argv[1], "--complete") == 0)
        return complete(arena, argc - 1, argv + 1, error);
    if (names_likwid || strcmp(basename(argv[0]), "likwid-perfctr") == 0)
        return run_as_likwid(arena, argc - names_likwid, argv + names_likwid, status, error);

    const struct subcommand *const subcommand = choose_subcommand(argv[1], error);
    const int skipped = subcommand != subcommands;
    struct options options = {.arena = arena};

    if (!subcommand || !options_parse(&options, subcommand, argc - skipped, argv + skipped, error))
        return false;
    if (options.help)
        print_help(subcommand);
    else if (options.version)
        puts("percore " VERSION);
    else
        return prepare_process(&options, error) && subcommand->run(&options, status, error);
    return true;
}

/* Fills any closed standard descriptor, so that no counter gets it and is written to. */
static void occupy_standard_descriptors(void)
{
    int fd;

    while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

/* Exits when memory runs out. jansson would silently drop keys and characters instead. */
static void *allocate_for_json(size_t bytes)
{
    return must_have(malloc(bytes));
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct error error = {0};
    int status = STATUS_OK;

    occupy_standard_descriptors();
    json_set_alloc_funcs(allocate_for_json, free);

    bool succeeded = run(&arena, argc, argv, &status, &error);

    /* The code that prints lists and help does not check for write errors, so do that here. */
    if (succeeded && !status && (fflush(stdout) != 0 || ferror(stdout)))
        succeeded = error_set(&error, STATUS_BAD_INPUT, "cannot write to standard output: %m");
    if (!succeeded)
        note("%s", error.text);
    arena_free(&arena);
    return succeeded ? status : (int)error.status;
}
