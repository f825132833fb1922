#include "arguments.h"

#include <fnmatch.h>
#include <getopt.h>

#include "cli/options/help.h"
#include "cli/options/table.h"
#include "percore/base/number.h"

#define DEFAULT_TURN_NS (2 * NS_PER_S)

enum {
    STATS = 256,
    SYSROOT,
    EVENTS_DIR,
    AS_ROOT,
};

static const char letters[] = "+:c:C:g:T:S:t:s:o:OaHeE:ifM:V:mhv";

static const struct option longs[] = {
    {"group", required_argument, NULL, 'g'},
    {"skip", required_argument, NULL, 's'},
    {"output", required_argument, NULL, 'o'},
    {"stats", no_argument, NULL, STATS},
    {"info", no_argument, NULL, 'i'},
    {"force", no_argument, NULL, 'f'},
    {"verbose", required_argument, NULL, 'V'},
    {"marker", no_argument, NULL, 'm'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {"sysroot", required_argument, NULL, SYSROOT},
    {"events-dir", required_argument, NULL, EVENTS_DIR},
    {"as-root", no_argument, NULL, AS_ROOT},
    {0},
};

void likwid_print_help(void)
{
    static const struct example examples[EXAMPLE_COUNT] = {
        {"--likwid -C S0:0 -g SCHED ./app",
         "pin a program to the first CPU of socket 0, and count a group there"},
        {"--likwid -c 0-1 -g SCHED -S 1s -O", "measure two CPUs for a second, and print CSV"},
        {"--likwid -a", "list the groups, with those of an installed LIKWID"},
    };

    puts("percore --likwid: " LIKWID_PURPOSE ".");
    help_print_examples(examples);
    puts("\nUsage:\n"
         "  percore --likwid [OPTIONS] [COMMAND...]\n"
         "  likwid-perfctr [OPTIONS] [COMMAND...]   (a link to percore)\n"
         "\nWhat to count:\n"
         "  -g GROUP        a group, a file or EVENT:COUNTER[:OPTION],...; may be repeated\n"
         "  -m              measure the regions between the program's markers\n"
         "\nCPUs:\n"
         "  -c CPUS         measure these CPUs\n"
         "  -C CPUS         measure them, and pin each thread to the next\n"
         "  -s MASK         do not pin the threads in this hexadecimal mask\n"
         "\nTime:\n"
         "  -T TIME         the length of each group's turn (2s)\n"
         "  -S TIME         measure for TIME\n"
         "  -t TIME         print a line for each interval\n"
         "\nOutput:\n"
         "  -O              print CSV\n"
         "  -o FILE         write tables to FILE.txt, else CSV; %h %p %j %r are expanded\n"
         "  --stats         print the STAT tables even for one CPU\n"
         "\nLists:\n"
         "  -a              list the groups\n"
         "  -H              explain the groups of -g\n"
         "  -e, -E TEXT     list counters and events; the events that hold TEXT\n"
         "  -i              describe the CPU\n"
         "\nOther:\n"
         "  -f, -M N, -V N  accepted; they change nothing\n"
         "  -h, -v          show this help, or the version\n"
         "\n--events-dir, --sysroot and --as-root are as in percore(1).");
}

static bool apply_value(struct likwid_options *options, int code, const char *value,
                        struct error *error)
{
    struct options *const common = &options->common;

    switch (code) {
    case 'c':
    case 'C':
        options->cpus = text_join(common->arena, options->cpus, "@", value);
        options->pins = code == 'C';
        return true;
    case 'g':
        *ARENA_PUSH(common->arena, common->group_names.names, common->group_names.count) = value;
        return true;
    case 'T':
        return option_parse_time(common->arena, value, &options->turn_ns, error);
    case 'S':
        return option_parse_time(common->arena, value, &common->monitor.duration_ns, error);
    case 't':
        common->timeline = true;
        return option_parse_time(common->arena, value, &common->monitor.interval_ns, error);
    case 's':
        return option_parse_mask(value, &common->monitor.skip_mask, error);
    case 'o':
        common->output = report_expand_path(common->arena, value, error);
        return common->output != NULL;
    case 'E':
        options->task = LIKWID_LIST_EVENTS;
        options->search = value;
        return true;
    case SYSROOT:
        common->sysroot = value;
        return true;
    case EVENTS_DIR:
        common->monitor.events_dir = value;
        return true;
    default:
        return true;
    }
}

static void apply_flag(struct likwid_options *options, int code)
{
    static const char tasks[] = {
        [LIKWID_LIST_GROUPS] = 'a',
        [LIKWID_LIST_EVENTS] = 'e',
        [LIKWID_EXPLAIN_GROUPS] = 'H',
        [LIKWID_DESCRIBE_CPU] = 'i',
    };

    for (size_t task = 0; task < COUNT_OF(tasks); task++)
        if (tasks[task] == code)
            options->task = (enum likwid_task)task;
    options->csv |= code == 'O';
    options->markers |= code == 'm';
    options->stats |= code == STATS;
    options->common.as_root |= code == AS_ROOT;
    options->common.help |= code == 'h';
    options->common.version |= code == 'v';
}

static bool check_combination(struct likwid_options *options, struct error *error)
{
    const struct options *const common = &options->common;
    const bool measures = options->task == LIKWID_MEASURE;
    const char *fault = NULL;

    if (common->help || common->version)
        return true;
    if (!common->group_names.count && (measures || options->task == LIKWID_EXPLAIN_GROUPS))
        fault = "-g must name a group or events; -a lists the groups";
    else if (common->timeline && common->monitor.duration_ns)
        fault = "-S and -t exclude each other";
    else if (measures && options->markers && (common->timeline || !common->operands[0]))
        fault = "-m needs a program to measure, and does not go with -t";
    else if (measures && !common->operands[0] && !common->timeline && !common->monitor.duration_ns)
        fault = "give a program to measure, or -S TIME";
    else if (common->output && fnmatch("*.@(json|xml)", common->output, FNM_EXTMATCH) == 0)
        fault = "-o: LIKWID's JSON and XML are not written; use .csv, or percore stat -o FILE.json";
    options->csv |= common->output && fnmatch("*.txt", common->output, 0) != 0;
    return !fault || error_set(error, STATUS_BAD_INPUT, "%s", fault);
}

bool likwid_parse(struct likwid_options *options, int argc, char **argv, struct error *error)
{
    options->turn_ns = DEFAULT_TURN_NS;
    while (optind < argc) {
        const char *const word = argv[optind];
        const int code = getopt_long(argc, argv, letters, longs, NULL);

        if (code < 0)
            break;
        if (code == '?' || code == ':')
            return error_set(error, STATUS_BAD_INPUT, "%.100s %s; -h lists the options", word,
                             code == ':' ? "needs a value" : "is no option of percore --likwid");
        if (!optarg)
            apply_flag(options, code);
        else if (!apply_value(options, code, optarg, error))
            return error_prefix(error, "-%c: ", code);
    }
    options->common.operands = argv + optind;
    return check_combination(options, error);
}
