#include "table.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"
#include "percore/group/tree.h"
#include "percore/store/time_of_day.h"

#define FIELD(name) offsetof(struct options, name)

#define FOLDS_HELP                                           \
    "cpu, core, cache, node, socket, type or all; or who:\n" \
    "thread, process, command, cgroup or irq; or where:\n"   \
    "function or region"

enum {
    HIGHEST_COUNT = 1000000,
};

bool option_parse_time(struct arena *arena, const char *value, uint64_t *time_ns,
                       struct error *error)
{
    return duration_parse(value, time_ns, error) &&
           (*time_ns >= SHORTEST_INTERVAL_NS ||
            error_set(error, STATUS_BAD_INPUT, "'%s' is shorter than %s", value,
                      duration_format(arena, SHORTEST_INTERVAL_NS)));
}

bool option_parse_mask(const char *value, uint64_t *mask, struct error *error)
{
    return number_parse_hex(value, mask) ||
           error_set(error, STATUS_BAD_INPUT, "'%.100s' is not a hexadecimal mask of up to 64 bits",
                     value);
}

/* Unlike a length of time, a start may be zero. */
static bool parse_start_time(const char *value, uint64_t *time_ns, struct error *error)
{
    char *unit;

    *time_ns = 0;
    return (*value == '0' && strtod(value, &unit) == 0 && (!*unit || strcmp(unit, "s") == 0)) ||
           duration_parse(value, time_ns, error);
}

static bool parse_within(const char *value, uint32_t least, uint32_t most, uint32_t *count,
                         struct error *error)
{
    uint64_t number;

    if (!number_parse(value, &number) || number < least || number > most)
        return error_set(error, STATUS_BAD_INPUT, "'%s' is not a number from %u to %u", value,
                         least, most);
    *count = (uint32_t)number;
    return true;
}

static bool parse_count(const char *value, uint32_t least, uint32_t *count, struct error *error)
{
    return parse_within(value, least, HIGHEST_COUNT, count, error);
}

static bool add_processes(struct options *options, const char *list, struct error *error)
{
    struct pid_list *const pids = &options->monitor.pids;
    uint64_t pid;

    for (char *rest = arena_strdup(options->arena, list); rest;) {
        const char *const word = strsep(&rest, ", \n");

        if (!number_parse(word, &pid) || pid == 0 || pid > INT_MAX)
            return error_set(error, STATUS_BAD_INPUT, "'%s' is not a process id",
                             *word ? word : list);
        if (!pid_list_has(pids, (pid_t)pid))
            *ARENA_PUSH(options->arena, pids->pids, pids->count) = (pid_t)pid;
    }
    return true;
}

static bool set_scope(struct monitor_settings *settings, enum scope scope, struct error *error)
{
    if (settings->scope_named && settings->scope != scope)
        return error_set(error, STATUS_BAD_INPUT,
                         "give only one of --system, --task, -p and --cgroup");
    settings->scope = scope;
    return settings->scope_named = true;
}

static bool set_cgroup(struct monitor_settings *settings, const char *path, struct error *error)
{
    if (settings->cgroup && strcmp(settings->cgroup, path) != 0)
        return error_set(error, STATUS_BAD_INPUT,
                         "only one cgroup can be counted; name one that holds both");
    settings->cgroup = path;
    return set_scope(settings, SCOPE_CGROUP, error);
}

static bool set_mode(struct monitor_settings *settings, enum mode mode, struct error *error)
{
    if (settings->mode_named && settings->mode != mode)
        return error_set(error, STATUS_BAD_INPUT,
                         "give only one of --user and --kernel; both are counted by default");
    settings->mode = mode;
    return settings->mode_named = true;
}

static void append(struct arena *arena, struct name_list *list, const char *value)
{
    *ARENA_PUSH(arena, list->names, list->count) = value;
}

static bool add_metric_names(struct options *options, const char *list, struct error *error)
{
    for (char *rest = arena_strdup(options->arena, list); rest;) {
        const char *const name = text_trim(strsep(&rest, ","));

        if (!*name)
            return error_set(error, STATUS_BAD_INPUT, "the list '%.200s' has an empty name", list);
        append(options->arena, &options->monitor.metric_names, name);
    }
    return true;
}

static bool set_timeline_ms(struct options *options, const char *value, struct error *error)
{
    uint32_t interval_ms = 0;

    if (!parse_within(value, 1, UINT32_MAX, &interval_ms, &(struct error){0}))
        return error_set(error, STATUS_BAD_INPUT, "'%.100s' is not a number of milliseconds",
                         value);
    options->monitor.interval_ns = interval_ms * NS_PER_MS;
    return options->timeline = true;
}

static bool set_separator(struct options *options, const char *value, struct error *error)
{
    if (strcmp(value, ",") != 0)
        return error_set(error, STATUS_BAD_INPUT,
                         "fields are always separated by commas, and quoted if they hold one; "
                         "use -x, or --format csv");
    options->format = FORMAT_CSV;
    return options->format_named = true;
}

bool option_apply(struct options *options, const struct option_spec *spec, const char *value,
                  struct error *error)
{
    struct arena *const arena = options->arena;
    struct store_settings *const store = &options->store;
    void *const member = (char *)options + spec->detail;
    int choice;

    switch (spec->kind) {
    case OPTION_FLAG:
        return *(bool *)member = true;
    case OPTION_TEXT:
    case OPTION_FILE:
    case OPTION_FOLDER:
    case OPTION_THEME:
    case OPTION_SORT:
        *(const char **)member = value;
        return *value || error_set(error, STATUS_BAD_INPUT, "%s is empty", spec->argument);
    case OPTION_TEXT_LIST:
        append(arena, member, value);
        return *value || error_set(error, STATUS_BAD_INPUT, "%s is empty", spec->argument);
    case OPTION_TIME:
        return option_parse_time(arena, value, member, error);
    case OPTION_MASK:
        return option_parse_mask(value, member, error);
    case OPTION_SCOPE:
        return set_scope(&options->monitor, (enum scope)spec->detail, error);
    case OPTION_MODE:
        return set_mode(&options->monitor, (enum mode)spec->detail, error);
    case OPTION_PIDS:
        return set_scope(&options->monitor, SCOPE_TASK, error) &&
               add_processes(options, value, error);
    case OPTION_CGROUP:
        return set_cgroup(&options->monitor, value, error);
    case OPTION_GROUP:
        append(arena, &options->group_names, value);
        return *value != '-' ||
               error_set(error, STATUS_BAD_INPUT, "'%.100s' is not the name of a group", value);
    case OPTION_EVENTS:
        options->custom = options->custom ?: group_custom(arena);
        return group_add_events(arena, options->custom, value, error);
    case OPTION_METRIC:
        options->custom = options->custom ?: group_custom(arena);
        return group_add_metric(arena, options->custom, value, error);
    case OPTION_VENDOR_METRICS:
        return add_metric_names(options, value, error);
    case OPTION_LEVEL:
        return parse_within(value, 1, TREE_LEVEL_LIMIT, &options->monitor.level, error);
    case OPTION_COMMAND:
        append(arena, &options->run_commands, value);
        return value[strspn(value, " ")] ||
               error_set(error, STATUS_BAD_INPUT, "the command is empty");
    case OPTION_RUN_COUNT:
        return parse_count(value, 1, &options->run_count, error);
    case OPTION_FREQUENCY:
        return parse_count(value, 1, &options->monitor.frequency_hz, error);
    case OPTION_WARMUP_COUNT:
        return parse_count(value, 0, &options->warmup_count, error);
    case OPTION_LIMIT:
        return limits_add(arena, &options->limits, value, error);
    case OPTION_FROM:
        store->from_time_of_day = is_time_of_day(value) ? value : NULL;
        return is_time_of_day(value) ? time_of_day_check(value, error)
                                     : parse_start_time(value, &store->from_ns, error);
    case OPTION_TO:
        store->to_time_of_day = is_time_of_day(value) ? value : NULL;
        return store->to_time_of_day ? time_of_day_check(value, error)
                                     : option_parse_time(arena, value, &store->to_ns, error);
    case OPTION_TOP:
        return options->top_named = parse_count(value, 0, &options->top, error);
    case OPTION_BY:
        choice = text_choose(value, by_names, BY_COUNT, "fold", error);
        options->by = (enum by)choice;
        return options->by_named = choice >= 0;
    case OPTION_FORMAT:
        choice = text_choose(value, output_format_names(), FORMAT_COUNT, "format", error);
        options->format = (enum format)choice;
        return options->format_named = choice >= 0;
    case OPTION_EACH_CPU:
        options->by = BY_CPU;
        return options->by_named = true;
    case OPTION_TIMELINE_MS:
        return set_timeline_ms(options, value, error);
    case OPTION_SEPARATOR:
        return set_separator(options, value, error);
    }
    abort();
}

const struct option_spec option_specs[] = {
    {"-g", NULL, "NAME|FILE", FOR_RUNNING | FOR_FILES, OPTION_GROUP, 0,
     .help = "a group of metrics; may be repeated (OVERVIEW)", .heading = "What to count"},
    {NULL, "--level", "N", FOR_RUNNING | FOR_FILES | FOR_LIST, OPTION_LEVEL, 0,
     .help = "the top-down tree, group TMA, down to level N (1)"},
    {"-M", NULL, "LIST", FOR_RUNNING | FOR_FILES, OPTION_VENDOR_METRICS, 0,
     .help = "the vendor's metrics or metric groups, such as CPI"},
    {"-e", "--event", "LIST", FOR_RUNNING | FOR_FILES, OPTION_EVENTS, 0,
     .help = "these events, such as cycles,page-faults"},
    {NULL, "--metric", "NAME=FORMULA", FOR_RUNNING | FOR_FILES, OPTION_METRIC, 0,
     .help = "derive a metric from events"},
    {NULL, "--events-dir", "DIR", FOR_RUNNING | FOR_FILES | FOR_LIST, OPTION_FOLDER,
     FIELD(monitor.events_dir), .help = "the vendor's lists, in Intel's or Linux's layout"},

    {NULL, "--system", NULL, FOR_RUNNING, OPTION_SCOPE, SCOPE_SYSTEM,
     .help = "everything on the CPUs (the default)", .heading = "Whose work to count"},
    {NULL, "--task", NULL, FOR_RUNNING, OPTION_SCOPE, SCOPE_TASK, .help = "only the command"},
    {"-p", NULL, "PID", FOR_MEASURING, OPTION_PIDS, 0, .help = "only this process; may be a list"},
    {NULL, "--cgroup", "PATH", FOR_MEASURING, OPTION_CGROUP, 0, .help = "only this cgroup"},
    {NULL, "--user", NULL, FOR_RUNNING, OPTION_MODE, MODE_USER, .help = "only user mode"},
    {NULL, "--kernel", NULL, FOR_RUNNING, OPTION_MODE, MODE_KERNEL, .help = "only kernel mode"},

    {"-c", NULL, "CPUS", FOR_RUNNING, OPTION_TEXT_LIST, FIELD(monitor.measure_expressions),
     .help = "measure these CPUs, such as 0,2-5 or S0:0-3", .heading = "CPUs"},
    {"-C", NULL, "CPUS", FOR_RUNNING, OPTION_TEXT_LIST, FIELD(monitor.pin_expressions),
     .help = "pin the command to these CPUs, and measure them"},
    {NULL, "--pin-threads", NULL, FOR_RUNNING, OPTION_FLAG, FIELD(monitor.pin_threads),
     .help = "give each thread its own CPU of -C, in order"},
    {"-s", NULL, "MASK", FOR_RUNNING, OPTION_MASK, FIELD(monitor.skip_mask),
     .help = "but not the new threads in this hexadecimal mask"},

    {"-t", NULL, "TIME", FOR_MEASURING, OPTION_TIME, FIELD(monitor.interval_ns),
     .help = "the interval: 500us, 10ms, 2s, 1m (1s)", .heading = "Time"},
    {"-S", NULL, "TIME", FOR_RUNNING, OPTION_TIME, FIELD(monitor.duration_ns),
     .help = "stop measuring after TIME"},
    {NULL, "--wait-all", NULL, FOR_RUNNING, OPTION_FLAG, FIELD(monitor.wait_all),
     .help = "measure until all that the command started has ended"},
    {NULL, "--from", "TIME", FOR_FILES | FOR_COMPARE, OPTION_FROM, 0,
     .help = "start at 90s, 2h, 03:10 or 2026-12-30T03:10"},
    {NULL, "--to", "TIME", FOR_FILES | FOR_COMPARE, OPTION_TO, 0,
     .help = "end there; a length counts from the file's start"},
    {NULL, "--timeline", NULL, FOR_SHOWING | FOR_REPORT, OPTION_FLAG, FIELD(timeline),
     .help = "print every interval instead of the whole"},

    {NULL, "--by", "FOLD", FOR_SHOWING | FOR_VIEW, OPTION_BY, 0, .help = FOLDS_HELP,
     .heading = "Breakdowns"},
    {NULL, "--by", "FOLD", FOR_REPORT, OPTION_BY, 0,
     .help = FOLDS_HELP "; of several files: rank or host"},
    {NULL, "--by", "FOLD", FOR_COMPARE, OPTION_BY, 0,
     .help = "compare each thread, process, command, cgroup, irq,\nfunction or region"},
    {NULL, "--by", "FOLD", FOR_RECORD, OPTION_BY, 0,
     .help = "record all that this breakdown needs: thread,\n"
             "process, command, cgroup, irq, function or region"},
    {NULL, "--region", "NAME", FOR_SHOWING | FOR_FILES | FOR_COMPARE, OPTION_TEXT, FIELD(region),
     .help = "only what was counted in this marked region"},
    {NULL, "--top", "N", FOR_SHOWING | FOR_FILES | FOR_COMPARE, OPTION_TOP, 0,
     .help = "show N of them, the rest as 'other'; 0 for all (20)"},
    {NULL, "--sort", "NAME", FOR_SHOWING | FOR_FILES | FOR_COMPARE, OPTION_SORT, FIELD(sort),
     .help = "order them by this event or metric (CPU time)"},
    {NULL, "--functions", NULL, FOR_MEASURING, OPTION_FLAG, FIELD(monitor.functions),
     .help = "also sample functions into the recording"},
    {"-F", NULL, "HZ", FOR_RUNNING, OPTION_FREQUENCY, 0,
     .help = "samples a second for each event and CPU (999)"},

    {NULL, "--run", "COMMAND", FOR_COMPARE, OPTION_COMMAND, 0,
     .help = "a shell command to compare with the files or others", .heading = "Runs and limits"},
    {"-r", NULL, "N", FOR_SHOWING | FOR_COMPARE, OPTION_RUN_COUNT, 0,
     .help = "run the command N times; implies --task"},
    {NULL, "--warmup", "N", FOR_SHOWING | FOR_COMPARE, OPTION_WARMUP_COUNT, 0,
     .help = "first run it N times, and leave those out"},
    {NULL, "--label", "REGEX", FOR_FILES | FOR_COMPARE, OPTION_TEXT, FIELD(store.label_pattern),
     .help = "name a log's runs by the lines that match"},
    {NULL, "--fail-if", "LIMIT", FOR_SHOWING | FOR_REPORT, OPTION_LIMIT, 0,
     .help = "exit with 1 if a Total breaks it, as in 'IPC<1.5'"},
    {NULL, "--fail-if", "LIMIT", FOR_COMPARE, OPTION_LIMIT, 0,
     .help = "exit with 1 if 'IPC<1.5' or 'instructions>+2%'"},

    {NULL, "--format", "FORMAT", FOR_SHOWING | FOR_REPORT, OPTION_FORMAT, 0,
     .help = "compact, table, csv, json, markdown, html or\n"
             "prometheus (compact on a terminal, else table)",
     .heading = "Output"},
    {NULL, "--format", "FORMAT", FOR_COMPARE, OPTION_FORMAT, 0,
     .help = "compact, table, csv, json, markdown or html\n(compact on a terminal, else table)"},
    {NULL, "--format", "FORMAT", FOR_LIST, OPTION_FORMAT, 0,
     .help = "table, or json for events and metrics (table)"},
    {NULL, "--format", "FORMAT", FOR_DOCTOR, OPTION_FORMAT, 0, .help = "table or json (table)"},
    {"-o", NULL, "FILE", FOR_SHOWING | FOR_REPORT | FOR_COMPARE, OPTION_FILE, FIELD(output),
     .help = "write to FILE, in the format of its extension"},
    {"-o", NULL, "FILE", FOR_RECORD, OPTION_FILE, FIELD(output),
     .help = "the recording; - is standard output"},
    {NULL, "--record", "FILE", FOR_SHOWING, OPTION_FILE, FIELD(monitor.record_path),
     .help = "also write a recording"},
    {NULL, "--force", NULL, FOR_RUNNING | FOR_REPORT, OPTION_FLAG, FIELD(monitor.overwrite),
     .help = "overwrite a recording"},
    {NULL, "--theme", "NAME|FILE", FOR_SHOWING | FOR_VIEW, OPTION_THEME, FIELD(theme),
     .help = "the live view's colours"},
    {NULL, "--capture", "DIR", FOR_DOCTOR, OPTION_FOLDER, FIELD(capture),
     .help = "save the files that percore reads, for --sysroot"},

    {NULL, "--passive", NULL, FOR_MEASURING, OPTION_FLAG, FIELD(monitor.passive),
     .help = "use only sources that interrupt no measured CPU", .heading = "Overhead"},
    {NULL, "--no-tasks", NULL, FOR_RUNNING, OPTION_FLAG, FIELD(no_tasks),
     .help = "do not track who runs"},
    {NULL, "--sampler-cpu", "N", FOR_RUNNING, OPTION_TEXT_LIST, FIELD(monitor.sampler_expressions),
     .help = "run percore's own threads there"},

    {"-a", "--all-cpus", NULL, FOR_RUNNING, OPTION_SCOPE, SCOPE_SYSTEM, .help = "--system",
     .heading = "As in perf stat"},
    {"-A", "--no-aggr", NULL, FOR_SHOWING | FOR_FILES, OPTION_EACH_CPU, 0, .help = "--by cpu"},
    {"-I", "--interval-print", "MS", FOR_SHOWING, OPTION_TIMELINE_MS, 0,
     .help = "--timeline, with an interval of MS milliseconds"},
    {"-x", "--field-separator", ",", FOR_SHOWING | FOR_REPORT | FOR_COMPARE, OPTION_SEPARATOR, 0,
     .help = "--format csv, which has percore's own columns"},

    {NULL, "--sysroot", "DIR", FOR_ALL_BUT_HELP, OPTION_FOLDER, FIELD(sysroot),
     .help = "read /sys and /proc below DIR; open no counters", .heading = "Other"},
    {NULL, "--as-root", NULL, FOR_ALL_BUT_HELP, OPTION_FLAG, FIELD(as_root),
     .help = "under sudo, keep root for the command and files"},
    {"-h", "--help", NULL, FOR_ALL, OPTION_FLAG, FIELD(help), .help = "show this help"},
    {NULL, "--version", NULL, FOR_ALL, OPTION_FLAG, FIELD(version), .help = "show the version"},
};
const size_t option_spec_count = COUNT_OF(option_specs);

const struct option_spec *option_find(const char *spelling, uint32_t subcommands)
{
    EACH_OPTION(spec)
        if (spec->subcommands & subcommands && strcmp(option_spelling(spec), spelling) == 0)
            return spec;
    return NULL;
}
