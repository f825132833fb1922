#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"

#define FIELD(name) offsetof(struct options, name)

enum {
    FIRST_LONG_CODE = 256,
    MOST_RUNS = 1000000,
    HELP_COLUMN = 26
};

struct option_spec;

typedef bool option_setter(struct options *options, const struct option_spec *spec,
                           const char *value, struct error *error);

struct option_spec {
    char letter;          /* or 0 */
    const char *name;     /* or NULL */
    const char *argument; /* NULL if it takes none */
    uint64_t subcommands;
    option_setter *set;
    size_t detail; /* the field that it sets, or the scope or mode that it means */
    const char *help;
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

static bool set_scope(struct options *options, const struct option_spec *spec, const char *value,
                      struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;
    uint64_t pid;

    if (settings->scope_named && settings->scope != spec->detail)
        return error_set(error, STATUS_BAD_INPUT,
                         "give only one of --system, --task, -p and --cgroup");
    settings->scope_named = true;
    settings->scope = (enum scope)spec->detail;
    if (settings->scope == SCOPE_CGROUP)
        settings->cgroup = value;
    if (settings->scope != SCOPE_TASK || !value)
        return true;
    if (!number_parse(value, &pid) || pid == 0 || pid > INT_MAX)
        return error_set(error, STATUS_BAD_INPUT, "'%s' is not a process id", value);
    settings->pid = (pid_t)pid;
    return true;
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

static const struct option_spec specs[] = {
    {'c', NULL, "CPUS", FOR_MEASURING | FOR_COMPARE, set_text, FIELD(monitor.measure_expression),
     "measure these CPUs, such as 0,2-5 or S0:0-3"},
    {'C', NULL, "CPUS", FOR_MEASURING | FOR_COMPARE, set_text, FIELD(monitor.pin_expression),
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
    {'p', NULL, "PID", FOR_MEASURING, set_scope, SCOPE_TASK, "count only this process"},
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
    {0, "passive", NULL, FOR_MEASURING, set_flag, FIELD(monitor.passive),
     "use only sources that interrupt no measured CPU"},
    {0, "sampler-cpu", "N", FOR_MEASURING | FOR_COMPARE, set_text,
     FIELD(monitor.sampler_expression), "run percore's own threads there"},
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

static int code_of(const struct option_spec *spec)
{
    return spec->letter ?: FIRST_LONG_CODE + (int)(spec - specs);
}

static const struct option_spec *spec_of(int code)
{
    for (const struct option_spec *spec = specs; spec < specs + COUNT_OF(specs); spec++)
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
    struct option longs[COUNT_OF(specs) + 1] = {0}, *next_long = longs;
    char letters[2 * COUNT_OF(specs) + 3] = "-:", *next_letter = letters + strlen(letters);
    size_t operand_count = 0;

    for (const struct option_spec *spec = specs; spec < specs + COUNT_OF(specs); spec++) {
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

    for (const struct option_spec *spec = specs; spec < specs + COUNT_OF(specs); spec++) {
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
    for (const struct option_spec *spec = specs; spec < specs + COUNT_OF(specs); spec++) {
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
