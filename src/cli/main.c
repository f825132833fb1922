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
#include "cli/options/habits.h"
#include "cli/options/help.h"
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

static bool help_run(struct options *options, int *status, struct error *error);

/* The live view, which has no name, comes first. */
static const struct subcommand subcommands[] = {
    {"",
     FOR_LIVE,
     "[OPTIONS] [-- COMMAND...]",
     "watch the CPUs live",
     live_run,
     {{"", "watch all CPUs live; ? lists the keys, and q quits"},
      {"-C 1 -- ./app", "pin a program to CPU 1, and watch it there"},
      {"stat --task -- ./app", "count one program, then print its metrics"}}},
    {"stat",
     FOR_STAT,
     "stat [OPTIONS] [-- COMMAND...]",
     "measure, then print the metrics",
     stat_run,
     {{"stat --task -- ./app", "count one program"},
      {"stat -c 1 --by process", "who is on CPU 1, each with its own counts"},
      {"stat -g SCHED --timeline -t 100ms -S 1s -o report.html",
       "a page with ten samples of what the scheduler does"}}},
    {"record",
     FOR_RECORD,
     "record -o FILE [OPTIONS] [-- COMMAND...]",
     "measure into a file",
     record_run,
     {{"record -o night.percore", "record all CPUs, and who runs on them, until Ctrl-C"},
      {"record -o run.percore -t 10ms --task -- ./app", "record one program, 100 times a second"},
      {"record -o functions.percore --functions -- ./app", "also record the functions that run"}}},
    {"view",
     FOR_VIEW,
     "view [OPTIONS] FILE",
     "play a file in the live view",
     view_run,
     {{"view night.percore", "play a recording; p pauses, and @ goes to a time"},
      {"view night.percore --from 03:10 --by process",
       "start at that time of day, in the list of processes"},
      {"view perf-stat.log", "play the output of perf stat -I, turbostat or LIKWID"}}},
    {"report",
     FOR_REPORT,
     "report [OPTIONS] FILE...",
     "print the metrics of a file, or merge several",
     report_run,
     {{"report night.percore --from 03:10 --to 03:20 --by command",
       "who ran between those times of day"},
      {"report night.percore -o report.html", "one page to share"},
      {"report rank*.json", "one table for a whole MPI job"}}},
    {"compare",
     FOR_COMPARE,
     "compare [OPTIONS] [FILE...] [--run COMMAND]...",
     "tell what differs, and whether it is noise",
     compare_run,
     {{"compare -r 10 --run ./old --run ./new", "run two programs in turns, ten times each"},
      {"compare before.json after.json", "compare the results of two runs of stat"},
      {"compare before.json --run ./new --fail-if 'page-faults>+20%'",
       "exit with 1 if the new program is that much worse"}}},
    {"list",
     FOR_LIST,
     "list groups|events|metrics|cpus|themes [TEXT]",
     "show what can be measured here",
     list_run,
     {{"list groups", "which groups work here, and why the others do not"},
      {"list events faults", "the events that mention a word"},
      {"list cpus S0:0", "the CPUs that an expression of -c or -C names"}}},
    {"doctor",
     FOR_DOCTOR,
     "doctor [OPTIONS]",
     "show what is missing, and how to get it",
     doctor_run,
     {{"doctor", "what this machine can measure, and the commands that get the rest"},
      {"doctor --format json", "the same for a script"},
      {"doctor --capture machine", "save what percore reads of this machine, for a bug report"}}},
    {"help",
     FOR_HELP,
     "help [SUBCOMMAND]",
     "show a subcommand's examples and options",
     help_run,
     {{"help", "the subcommands, and the options of the live view"},
      {"help stat", "the same as percore stat --help"},
      {"help likwid", "the options of percore --likwid"}}},
};

static const struct subcommand *find_subcommand(const char *name)
{
    for (size_t i = 1; i < COUNT_OF(subcommands); i++)
        if (strcmp(name, subcommands[i].name) == 0)
            return &subcommands[i];
    return NULL;
}

static void print_help(const struct subcommand *chosen)
{
    if (chosen == subcommands)
        help_print_overview(subcommands, COUNT_OF(subcommands));
    else
        help_print_subcommand(chosen);
}

static bool help_run(struct options *options, int *status, struct error *error)
{
    const char *const name = options->operands[0];
    const struct subcommand *const chosen = name ? find_subcommand(name) : subcommands;
    struct suggestion suggestion = {.wanted = name};

    *status = STATUS_OK;
    if (chosen) {
        print_help(chosen);
        return true;
    }
    if (strcmp(name, LIKWID_HELP_NAME) == 0) {
        likwid_print_help();
        return true;
    }
    error_set(error, STATUS_BAD_INPUT, "unknown subcommand '%.200s'", name);
    if (habits_advise(name, FOR_ALL, error))
        return false;
    for (size_t i = 1; i < COUNT_OF(subcommands); i++)
        suggestion_offer(&suggestion, subcommands[i].name);
    suggestion_offer(&suggestion, LIKWID_HELP_NAME);
    return suggestion_fail(&suggestion, "subcommand", error);
}

static const struct subcommand *choose_subcommand(const char *word, struct error *error)
{
    const struct subcommand *const chosen =
        !word || *word == '-' ? subcommands : find_subcommand(word);
    struct suggestion suggestion = {.wanted = word};

    if (chosen)
        return chosen;
    error_set(error, STATUS_BAD_INPUT, "unknown subcommand '%.200s'", word);
    if (habits_advise(word, FOR_ALL, error))
        return NULL;
    for (size_t i = 1; i < COUNT_OF(subcommands); i++)
        habits_offer(&suggestion, subcommands[i].name);
    if (*suggestion.best)
        suggestion_fail(&suggestion, "subcommand", error);
    else
        error_set(error, STATUS_BAD_INPUT,
                  "%s; a command to measure goes after --; see 'percore help'", error->text);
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
    if (argc == 3 && strcmp(argv[1], "help") == 0 && strcmp(argv[2], "--likwid") == 0)
        argv[2] = LIKWID_HELP_NAME;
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
