#include "habits.h"

#include <string.h>
#include <unistd.h>

#include "percore/base/note.h"
#include "percore/base/number.h"

enum {
    LETTERS_FOR_ANOTHER_SLIP = 6,
    SHORTEST_ABBREVIATION = 3,
    MINUTE_S = 60,
    LEAST_THREAD_ID = 120, /* A lower number may well be an interval. */
};

struct habit {
    const char *names; /* separated by spaces */
    uint32_t subcommands;
    const char *advice;
};

#define FOR_TABLES (FOR_SHOWING | FOR_FILES)
#define FOR_PRINTING (FOR_SHOWING | FOR_REPORT | FOR_COMPARE)

/*
 * The words of perf, turbostat, mpstat, toplev and LIKWID. The first row that fits is taken. Those
 * that percore accepts are in the table of options instead.
 */
static const struct habit habits[] = {
    /* Subcommands */
    {"top", FOR_ALL, "use 'percore --by function', or 'percore --by process'"},
    {"diff", FOR_ALL, "use 'percore compare'"},
    {"script", FOR_ALL, "use 'percore report --timeline'"},
    {"sched", FOR_ALL, "use 'percore stat -g SCHED --by thread'"},
    {"annotate", FOR_ALL, "percore has no source lines; use 'percore stat --by function'"},
    {"version", FOR_ALL, "use 'percore --version'"},

    /* What to count */
    {"-d --detailed", FOR_TABLES | FOR_COMPARE, "for more on the caches, use -g L1 -g L3 -g TLB"},
    {"--topdown", FOR_RUNNING | FOR_FILES, "use -g TMA"},
    {"--td-level -l", FOR_RUNNING | FOR_FILES, "for the top-down tree, use --level N"},
    {"--metrics", FOR_RUNNING | FOR_FILES, "use -M LIST"},
    {"--smi-cost", FOR_RUNNING, "to count SMIs, use -g CLOCK"},
    {"--Joules -J", FOR_RUNNING | FOR_FILES, "use -g ENERGY"},
    {"--show --hide --group", FOR_RUNNING | FOR_FILES, "to choose the metrics, use -g NAME"},
    {"--list", FOR_ALL, "use 'percore list groups'"},
    {"-g --call-graph", FOR_RUNNING | FOR_FILES,
     "percore has no call stacks; for the functions, use --by function"},
    {"--freq", FOR_RUNNING, "use -F HZ"},

    /* Whose work, and which CPUs */
    {"--pid", FOR_MEASURING, "use -p PID"},
    {"--tid", FOR_SHOWING, "use -p PID --by thread"},
    {"-G", FOR_MEASURING, "use --cgroup PATH"},
    {"--all-user", FOR_RUNNING, "use --user"},
    {"--all-kernel", FOR_RUNNING, "use --kernel"},
    {"--cpu --cpus", FOR_RUNNING, "use -c CPUS"},
    {"-P", FOR_SHOWING, "all CPUs are shown by default; for some of them, use -c CPUS"},
    {"-u", FOR_SHOWING, "for user and system time, use -g SCHED"},

    /* Breakdowns */
    {"--per-core", FOR_TABLES, "use --by core"},
    {"--per-cache", FOR_TABLES, "use --by cache"},
    {"--per-socket --Package", FOR_TABLES, "use --by socket"},
    {"--per-die", FOR_TABLES, "dies have no columns; use --by socket"},
    {"--per-node -N", FOR_TABLES, "use --by node"},
    {"--per-thread", FOR_TABLES, "use --by thread"},
    {"--for-each-cgroup", FOR_TABLES, "use --by cgroup"},
    {"--cputype", FOR_TABLES, "use --by type"},
    {"--Summary --hybrid-merge", FOR_TABLES, "use --by all"},
    {"-S", FOR_TABLES, "for turbostat's summary, use --by all"},
    {"-s", FOR_TABLES, "to order a breakdown, use --sort NAME"},
    {"-E --entries", FOR_TABLES, "use --top N"},
    {"-I", FOR_SHOWING, "for mpstat's interrupts, use --by irq"},
    {"-m --marker", FOR_TABLES, "for marked regions, use --by region"},

    /* Time and runs */
    {"-I", FOR_RECORD, "for the interval, use -t TIME"},
    {"-I", FOR_REPORT, "for the recorded intervals, use --timeline"},
    {"--interval -i", FOR_MEASURING, "for the interval, use -t TIME"},
    {"--interval-count --num_iterations -n", FOR_RUNNING, "to end after a time, use -S TIME"},
    {"--timeout --duration", FOR_RUNNING,
     "use -S TIME, which ends the measuring but not the command"},
    {"--interval-clear", FOR_SHOWING, "for the live view, use 'percore' without a subcommand"},
    {"-D --delay", FOR_MEASURING,
     "to leave out the start, record the run and use 'percore report --from TIME'"},
    {"--time", FOR_FILES | FOR_COMPARE, "use --from TIME --to TIME"},
    {"--repeat", FOR_SHOWING | FOR_COMPARE, "use -r N"},

    /* Input and output */
    {"-i --input", FOR_FILES | FOR_COMPARE, "give the file's name without an option"},
    {"--output --out", FOR_RUNNING | FOR_REPORT, "use -o FILE"},
    {"-j --json --json-output", FOR_PRINTING | FOR_LIST | FOR_DOCTOR, "use --format json"},
    {"-O --csv", FOR_PRINTING, "use --format csv"},
    {"--html", FOR_PRINTING, "use -o FILE.html"},
    {"--metric-only --stdio", FOR_PRINTING, "use --format compact"},
    {"-v --verbose --debug", FOR_ALL, "for what is missing and why, use 'percore doctor'"},
    {"-V", FOR_ALL, "use --version"},
};

static bool has_name(const char *names, const char *name)
{
    while (*names) {
        const size_t length = strcspn(names, " ");

        if (length == strlen(name) && strncmp(names, name, length) == 0)
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

bool habits_advise(const char *name, uint32_t subcommands, struct error *error)
{
    for (const struct habit *it = habits; it < habits + COUNT_OF(habits); it++)
        if (it->subcommands & subcommands && has_name(it->names, name)) {
            error_add_remedy(error, (struct remedy){.advice = it->advice});
            return true;
        }
    return false;
}

/* perf's -t takes a thread's id. Nobody means an interval of many seconds that is no whole minute.
 */
void habits_warn(const char *spelling, const char *value)
{
    char path[sizeof("/proc/18446744073709551615")];
    uint64_t number;

    if (strcmp(spelling, "-t") != 0 || !number_parse(value, &number) || number < LEAST_THREAD_ID ||
        number % MINUTE_S == 0)
        return;
    snprintf(path, sizeof(path), "/proc/%s", value);
    if (access(path, F_OK) == 0)
        note("-t sets the interval, here to %s s; for a thread, use -p PID --by thread", value);
}

/* Tells whether two names differ only in the order of two neighbouring letters. */
static bool is_swapped(const char *typed, const char *name)
{
    while (*typed && *typed == *name)
        typed++, name++;
    return typed[0] && typed[1] && typed[1] == name[0] && typed[0] == name[1] &&
           strcmp(typed + 2, name + 2) == 0;
}

void habits_offer(struct suggestion *suggestion, const char *candidate)
{
    const char *const typed = suggestion->wanted;
    const size_t letters = strlen(typed + strspn(typed, "-"));
    struct suggestion alone = {.wanted = typed};

    suggestion_offer(&alone, candidate);
    if (alone.distance <= 1 + letters / LETTERS_FOR_ANOTHER_SLIP || is_swapped(typed, candidate) ||
        (letters >= SHORTEST_ABBREVIATION && text_starts_with(candidate, typed)))
        suggestion_offer(suggestion, candidate);
}
