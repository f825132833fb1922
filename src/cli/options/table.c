#include "table.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"

#define FIELD(name) offsetof(struct options, name)

enum {
    MOST_RUNS = 1000000,
};

static void *field_of(struct options *options, const struct option_spec *spec)
{
    return (char *)options + spec->detail;
}

static bool set_flag(struct options *options, const struct option_spec *spec, const char *value,
                     struct error *error)
{
    (void)value, (void)error;
    return *(bool *)field_of(options, spec) = true;
}

static bool set_text(struct options *options, const struct option_spec *spec, const char *value,
                     struct error *error)
{
    *(const char **)field_of(options, spec) = value;
    return *value || error_set(error, STATUS_BAD_INPUT, "%s is empty", spec->argument);
}

static bool add_text(struct options *options, const struct option_spec *spec, const char *value,
                     struct error *error)
{
    struct name_list *const list = field_of(options, spec);

    *ARENA_PUSH(options->arena, list->names, list->count) = value;
    return *value || error_set(error, STATUS_BAD_INPUT, "%s is empty", spec->argument);
}

bool options_parse_time(struct arena *arena, const char *value, uint64_t *time_ns,
                        struct error *error)
{
    return duration_parse(value, time_ns, error) &&
           (*time_ns >= SHORTEST_INTERVAL_NS ||
            error_set(error, STATUS_BAD_INPUT, "'%s' is shorter than %s", value,
                      duration_format(arena, SHORTEST_INTERVAL_NS)));
}

static bool set_time(struct options *options, const struct option_spec *spec, const char *value,
                     struct error *error)
{
    return options_parse_time(options->arena, value, field_of(options, spec), error);
}

bool options_parse_mask(const char *value, uint64_t *mask, struct error *error)
{
    return number_parse_hex(value, mask) ||
           error_set(error, STATUS_BAD_INPUT, "'%.100s' is not a hexadecimal mask of up to 64 bits",
                     value);
}

static bool set_mask(struct options *options, const struct option_spec *spec, const char *value,
                     struct error *error)
{
    return options_parse_mask(value, field_of(options, spec), error);
}

/* Unlike a length of time, this may be zero. */
static bool set_start(struct options *options, const struct option_spec *spec, const char *value,
                      struct error *error)
{
    char *unit;

    if (*value == '0' && strtod(value, &unit) == 0 && (!*unit || strcmp(unit, "s") == 0)) {
        *(uint64_t *)field_of(options, spec) = 0;
        return true;
    }
    return duration_parse(value, field_of(options, spec), error);
}

static bool set_count(struct options *options, const struct option_spec *spec, const char *value,
                      struct error *error)
{
    const uint64_t least = spec->letter == 'r';
    uint64_t count;

    if (!number_parse(value, &count) || count < least || count > MOST_RUNS)
        return error_set(error, STATUS_BAD_INPUT, "'%s' is not a number from %d to %d", value,
                         (int)least, MOST_RUNS);
    *(uint32_t *)field_of(options, spec) = (uint32_t)count;
    return true;
}

static bool add_command(struct options *options, const struct option_spec *spec, const char *value,
                        struct error *error)
{
    (void)spec;
    *ARENA_PUSH(options->arena, options->run_commands.names, options->run_commands.count) = value;
    return value[strspn(value, " ")] || error_set(error, STATUS_BAD_INPUT, "the command is empty");
}

static bool add_limit(struct options *options, const struct option_spec *spec, const char *value,
                      struct error *error)
{
    (void)spec;
    return limits_add(options->arena, &options->limits, value, error);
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

static bool set_scope(struct options *options, const struct option_spec *spec, const char *value,
                      struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;

    if (settings->scope_named && settings->scope != spec->detail)
        return error_set(error, STATUS_BAD_INPUT,
                         "give only one of --system, --task, -p and --cgroup");
    settings->scope_named = true;
    settings->scope = (enum scope)spec->detail;
    if (settings->cgroup && strcmp(settings->cgroup, value) != 0)
        return error_set(error, STATUS_BAD_INPUT,
                         "only one cgroup can be counted; name one that holds both");
    if (settings->scope == SCOPE_CGROUP)
        settings->cgroup = value;
    return settings->scope != SCOPE_TASK || !value || add_processes(options, value, error);
}

static bool set_mode(struct options *options, const struct option_spec *spec, const char *value,
                     struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;

    (void)value;
    if (settings->mode_named && settings->mode != spec->detail)
        return error_set(error, STATUS_BAD_INPUT,
                         "give only one of --user and --kernel; both are counted by default");
    settings->mode = (enum mode)spec->detail;
    return settings->mode_named = true;
}

static bool add_group(struct options *options, const struct option_spec *spec, const char *value,
                      struct error *error)
{
    (void)spec, (void)error;
    *ARENA_PUSH(options->arena, options->group_names.names, options->group_names.count) = value;
    return true;
}

static bool add_custom(struct options *options, const struct option_spec *spec, const char *value,
                       struct error *error)
{
    if (!options->custom)
        options->custom = group_custom(options->arena);
    return (spec->letter == 'e' ? group_add_events
                                : group_add_metric)(options->arena, options->custom, value, error);
}

static bool set_by(struct options *options, const struct option_spec *spec, const char *value,
                   struct error *error)
{
    const int by = text_choose(value, by_names, BY_COUNT, "fold", error);

    (void)spec;
    options->by = (enum by)by;
    options->by_named = true;
    return by >= 0;
}

static bool set_format(struct options *options, const struct option_spec *spec, const char *value,
                       struct error *error)
{
    const int format = text_choose(value, format_names, FORMAT_COUNT, "format", error);

    (void)spec;
    options->format = (enum format)format;
    return options->format_named = format >= 0;
}

const struct option_spec option_specs[] = {
    {'c', NULL, "CPUS", FOR_MEASURING | FOR_COMPARE, add_text, FIELD(monitor.measure_expressions),
     "measure these CPUs, such as 0,2-5 or S0:0-3"},
    {'C', NULL, "CPUS", FOR_MEASURING | FOR_COMPARE, add_text, FIELD(monitor.pin_expressions),
     "pin the command to these CPUs, and measure them"},
    {0, "pin-threads", NULL, FOR_MEASURING | FOR_COMPARE, set_flag, FIELD(monitor.pin_threads),
     "give each thread its own CPU of -C, in order"},
    {'s', NULL, "MASK", FOR_MEASURING | FOR_COMPARE, set_mask, FIELD(monitor.skip_mask),
     "but not the new threads in this hexadecimal mask"},
    {'g', NULL, "NAME|FILE", FOR_MEASURING | FOR_FILES | FOR_COMPARE, add_group, 0,
     "count a group; may be repeated (OVERVIEW)"},
    {'e', "event", "LIST", FOR_MEASURING | FOR_FILES | FOR_COMPARE, add_custom, 0,
     "count these events"},
    {0, "metric", "NAME=FORMULA", FOR_MEASURING | FOR_FILES | FOR_COMPARE, add_custom, 0,
     "derive a metric from events"},
    {0, "system", NULL, FOR_MEASURING | FOR_COMPARE, set_scope, SCOPE_SYSTEM,
     "count everything on the CPUs (the default)"},
    {0, "task", NULL, FOR_MEASURING | FOR_COMPARE, set_scope, SCOPE_TASK, "count only the command"},
    {'p', NULL, "PID", FOR_MEASURING, set_scope, SCOPE_TASK,
     "count only this process; may be a list"},
    {0, "cgroup", "PATH", FOR_MEASURING, set_scope, SCOPE_CGROUP, "count only this cgroup"},
    {0, "user", NULL, FOR_MEASURING | FOR_COMPARE, set_mode, MODE_USER, "count only user mode"},
    {0, "kernel", NULL, FOR_MEASURING | FOR_COMPARE, set_mode, MODE_KERNEL,
     "count only kernel mode"},
    {'t', NULL, "TIME", FOR_MEASURING, set_time, FIELD(monitor.interval_ns),
     "the interval: 500us, 10ms, 2s, 1m (1s)"},
    {'S', NULL, "TIME", FOR_MEASURING | FOR_COMPARE, set_time, FIELD(monitor.duration_ns),
     "stop measuring after TIME"},
    {0, "timeline", NULL, FOR_SHOWING | FOR_REPORT, set_flag, FIELD(timeline),
     "print every interval instead of the whole"},
    {0, "run", "COMMAND", FOR_COMPARE, add_command, 0,
     "a shell command to compare; give two or more"},
    {'r', NULL, "N", FOR_SHOWING | FOR_COMPARE, set_count, FIELD(run_count),
     "run the command N times; implies --task"},
    {0, "warmup", "N", FOR_SHOWING | FOR_COMPARE, set_count, FIELD(warmup_count),
     "first run it N times, and leave those out"},
    {0, "fail-if", "LIMIT", FOR_SHOWING | FOR_REPORT | FOR_COMPARE, add_limit, 0,
     "exit with 1 if 'IPC<1.5' or 'instructions>+2%'"},
    {0, "label", "REGEX", FOR_FILES | FOR_COMPARE, set_text, FIELD(store.label_pattern),
     "name a log's runs by the lines that match"},
    {0, "from", "TIME", FOR_FILES | FOR_COMPARE, set_start, FIELD(store.from_ns),
     "start this long into the file"},
    {0, "to", "TIME", FOR_FILES | FOR_COMPARE, set_time, FIELD(store.to_ns),
     "end this long into the file"},
    {0, "by", "FOLD", FOR_SHOWING | FOR_FILES, set_by, 0,
     "cpu, core, cache, node, socket, type or all"},
    {0, "format", "FORMAT", FOR_SHOWING | FOR_REPORT | FOR_LIST | FOR_DOCTOR | FOR_COMPARE,
     set_format, 0, "table, csv, json, markdown or prometheus"},
    {'o', NULL, "FILE", FOR_MEASURING | FOR_REPORT | FOR_COMPARE, set_text, FIELD(output),
     "write to FILE; tables take its extension's format"},
    {0, "record", "FILE", FOR_SHOWING, set_text, FIELD(monitor.record_path),
     "also write a recording"},
    {0, "force", NULL, FOR_MEASURING | FOR_REPORT | FOR_COMPARE, set_flag, FIELD(monitor.overwrite),
     "overwrite a recording"},
    {0, "wait-all", NULL, FOR_MEASURING | FOR_COMPARE, set_flag, FIELD(monitor.wait_all),
     "measure until all that the command started has ended"},
    {0, "passive", NULL, FOR_MEASURING, set_flag, FIELD(monitor.passive),
     "use only sources that interrupt no measured CPU"},
    {0, "sampler-cpu", "N", FOR_MEASURING | FOR_COMPARE, add_text,
     FIELD(monitor.sampler_expressions), "run percore's own threads there"},
    {0, "theme", "NAME|FILE", FOR_SHOWING | FOR_VIEW, set_text, FIELD(theme),
     "the live view's colours"},
    {0, "events-dir", "DIR", FOR_MEASURING | FOR_LIST | FOR_COMPARE, set_text,
     FIELD(monitor.events_dir), "vendor event lists, in Intel's or Linux's layout"},
    {0, "capture", "DIR", FOR_DOCTOR, set_text, FIELD(capture),
     "save the files that percore reads, for --sysroot"},
    {0, "sysroot", "DIR", FOR_ALL, set_text, FIELD(sysroot),
     "read /sys and /proc below DIR; open no counters"},
    {0, "as-root", NULL, FOR_ALL, set_flag, FIELD(as_root),
     "under sudo, keep root for the command and files"},
    {'h', "help", NULL, FOR_ALL, set_flag, FIELD(help), "show this help"},
    {0, "version", NULL, FOR_ALL, set_flag, FIELD(version), "show the version"},
};
const size_t option_spec_count = COUNT_OF(option_specs);
