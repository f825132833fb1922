#include "breakdown.h"

static bool is_by_tasks(enum by by)
{
    return by >= BY_THREAD && by <= BY_CGROUP;
}

enum by breakdown_source(const struct options *options)
{
    return options->region ? BY_REGION : options->by;
}

const char *breakdown_option_against(const struct options *options)
{
    if (options->no_tasks)
        return "--no-tasks";
    return options->monitor.passive ? "--passive" : NULL;
}

/* Prometheus keeps every series that it has ever seen. */
static bool check_series(const struct options *options, struct error *error)
{
    const size_t top = breakdown_request(options).top;

    if (options->region && !by_is_key(options->by))
        return error_set(error, STATUS_BAD_INPUT,
                         "--region in the format prometheus needs --by region or --by command");
    /* The code's markers and the files given bound these. */
    if (options->by >= BY_REGION && !options->top_named)
        return true;
    if (options->by == BY_THREAD || options->by == BY_PROCESS)
        return error_set(error, STATUS_BAD_INPUT,
                         "--by %s does not go with the format prometheus, since each new id would "
                         "make new series; use --by command or --by cgroup",
                         by_names[options->by]);
    return (top > 0 && top <= MOST_EXPORTED_KEYS) ||
           error_set(error, STATUS_BAD_INPUT,
                     "the format prometheus needs a bound on its series, so --top is from 1 to %d",
                     MOST_EXPORTED_KEYS);
}

bool breakdown_samples_functions(const struct options *options)
{
    return options->by == BY_FUNCTION || options->monitor.functions;
}

bool breakdown_check_sampling(const struct options *options, struct error *error)
{
    const struct monitor_settings *const settings = &options->monitor;
    const char *fault = NULL;

    if (settings->functions && !settings->record_path && options->by != BY_FUNCTION)
        fault = "--functions samples into a recording, so it needs --record; --by function prints "
                "the functions";
    else if (settings->frequency_hz && !breakdown_samples_functions(options))
        fault = "-F is the rate at which functions are sampled, so it needs --by function or "
                "--functions";
    return !fault || error_set(error, STATUS_BAD_INPUT, "%s", fault);
}

bool breakdown_check_options(const struct options *options, struct error *error)
{
    const char *const against = breakdown_option_against(options);

    if (by_is_file(options->by) && !options->merges)
        return error_set(error, STATUS_BAD_INPUT,
                         "--by %s merges the files of several runs, so it is for 'percore report'",
                         by_names[options->by]);
    if (options->region &&
        (options->by == BY_CGROUP || options->by == BY_IRQ || options->by == BY_FUNCTION))
        return error_set(
            error, STATUS_BAD_INPUT,
            "--region does not go with --by %s, since a region knows only its threads and CPUs",
            by_names[options->by]);
    if (!by_is_key(options->by) && (options->top_named || options->sort))
        return error_set(error, STATUS_BAD_INPUT,
                         "%s needs --by thread, process, command, cgroup, irq, function or region",
                         options->sort ? "--sort" : "--top");
    if (is_by_tasks(breakdown_source(options)) && against)
        return error_set(error, STATUS_BAD_INPUT,
                         "--by %s needs to track who runs, so it does not go with %s",
                         by_names[options->by], against);
    if (breakdown_samples_functions(options) && options->monitor.passive)
        return error_set(
            error, STATUS_BAD_INPUT,
            "sampling functions interrupts the CPUs, so it does not go with --passive");
    return options->format != FORMAT_PROMETHEUS || check_series(options, error);
}

bool breakdown_check_sort(const struct options *options, const struct schema *schema,
                          struct error *error)
{
    const struct key_table_request request = breakdown_request(options);

    return !options->sort ||
           table_keys_check_sort(schema, schema->groups, schema->group_count, &request, error) ||
           error_prefix(error, "--sort: ");
}

struct key_table_request breakdown_request(const struct options *options)
{
    const size_t usual_top = options->by >= BY_REGION ? 0 : DEFAULT_TOP_KEYS;

    return (struct key_table_request){.by = options->by,
                                      .region = options->region,
                                      .top = options->top_named ? options->top : usual_top,
                                      .sort = options->sort};
}

void breakdown_choose_tracking(struct options *options, enum tracking_level level)
{
    enum tracking_level *const tracking = options->monitor.tracking;

    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        tracking[kind] = breakdown_option_against(options) ? TRACKING_OFF : level;
    tracking[BREAKDOWN_FUNCTIONS] =
        breakdown_samples_functions(options) ? TRACKING_NAMED : TRACKING_OFF;
    tracking[BREAKDOWN_REGIONS] = breakdown_source(options) == BY_REGION ? TRACKING_NAMED
                                  : (level == TRACKING_ON || options->monitor.record_path) &&
                                          !breakdown_option_against(options)
                                      ? TRACKING_ON
                                      : TRACKING_OFF;
    /* Where all tasks are counted, only their tracking tells the command's own Total. */
    if (tracking[BREAKDOWN_REGIONS] == TRACKING_NAMED && options->monitor.scope_named &&
        options->monitor.scope != SCOPE_TASK && !breakdown_option_against(options))
        tracking[BREAKDOWN_TASKS] = TRACKING_ON;
    if (is_by_tasks(breakdown_source(options)))
        tracking[BREAKDOWN_TASKS] = tracking[BREAKDOWN_CGROUPS] = TRACKING_NAMED;
    else if (options->by == BY_IRQ) /* Durations need tracepoints, which --passive rules out. */
        tracking[BREAKDOWN_IRQS] = options->monitor.passive ? TRACKING_ON : TRACKING_NAMED;
}

bool breakdown_fail_missing(enum by by, struct error *error)
{
    static const char *const causes[BREAKDOWN_KIND_COUNT] = {
        [BREAKDOWN_TASKS] = "neither perf_event nor /proc tells who runs",
        [BREAKDOWN_IRQS] = "/proc/interrupts cannot be read",
        [BREAKDOWN_FUNCTIONS] = "nothing could be sampled",
    };

    return error_set(error, STATUS_UNMEASURABLE, "--by %s: %s", by_names[by],
                     causes[key_breakdown_kind(by)]);
}
