#include "measure.h"

#include <string.h>

#include "cli/files/output.h"
#include "cli/files/overwrite.h"
#include "cli/options/breakdown.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/base/user.h"
#include "regions.h"

/* Shorter intervals are written in batches, since waking for each would double their cost. */
#define SHORTEST_UNBATCHED_NS (50 * NS_PER_MS)
#define BATCH_PERIOD_NS (200 * NS_PER_MS)

/*
 * A ring uses memory only as it fills. A larger ring wakes us less often to look for findings, and
 * gives breakdowns more room.
 */
enum {
    BUFFER_RING_BYTES = 256 * 1024,
    LARGE_RING_BYTES = 16 * 1024 * 1024,
};

static bool has_command(const struct options *options)
{
    return options->monitor.command || options->run_commands.count;
}

static bool check_combination(const struct options *options, struct error *error)
{
    const struct monitor_settings *const settings = &options->monitor;
    const bool has_own_target = settings->pids.count || settings->cgroup;
    const char *fault = NULL;

    if (settings->pin_expressions.count && has_own_target)
        fault = "-C pins a command, so it does not go with -p or --cgroup; -c chooses CPUs";
    else if (settings->pin_threads && !(settings->pin_expressions.count && has_command(options)))
        fault = "--pin-threads needs -C and a command";
    else if (settings->skip_mask && !settings->pin_threads)
        fault = "-s skips threads of --pin-threads, so it needs that option";
    else if (settings->scope == SCOPE_TASK && !has_own_target && !has_command(options))
        fault = "--task needs a command after --; -p counts a running process";
    else if (settings->scope == SCOPE_TASK && sysroot_is_set())
        fault = "--task and -p need the running system, so they do not go with --sysroot";
    return !fault || error_set(error, STATUS_BAD_INPUT, "%s", fault);
}

/* The Total of regions is the command's, so they imply --task. */
static bool prepare_regions(struct options *options, struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;

    if (breakdown_source(options) != BY_REGION)
        return true;
    if (!settings->scope_named)
        settings->scope = SCOPE_TASK;
    return (has_command(options) && !settings->pids.count && !sysroot_is_set()) ||
           error_set(error, STATUS_BAD_INPUT,
                     "regions are counted by a command that percore starts, so give one after --, "
                     "without -p or --sysroot");
}

static bool add_group(struct options *options, const struct group *group, struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;

    return group &&
           group_list_add(options->arena, &settings->groups, &settings->group_count, group, error);
}

static bool expand_record_path(struct options *options, struct error *error)
{
    const char **const path = &options->monitor.record_path;

    if (!*path)
        return true;
    if (strcmp(*path, "-") == 0 && !options->only_records)
        return error_set(error, STATUS_BAD_INPUT,
                         "--record needs a file; 'percore record -o -' writes to standard output");
    *path = report_expand_path(options->arena, *path, error);
    return *path != NULL;
}

bool measuring_prepare_run(struct options *options, const struct group *default_group,
                           struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;

    settings->command = options->operands[0] ? options->operands : NULL;
    settings->interval_ns = settings->interval_ns ?: NS_PER_S;
    settings->findings_for_later = options->only_records;
    breakdown_choose_tracking(options, TRACKING_ON);
    if (!expand_record_path(options, error) || !prepare_regions(options, error))
        return false;
    for (size_t i = 0; i < options->group_names.count; i++)
        if (!add_group(options,
                       catalog_find_group(options->arena, options->group_names.names[i], error),
                       error))
            return false;
    if (options->custom &&
        !add_group(options, catalog_expand_wildcards(options->arena, options->custom, NULL, error),
                   error))
        return false;
    settings->groups_named = settings->group_count || settings->metric_names.count;
    return check_combination(options, error) &&
           (settings->groups_named ||
            add_group(options,
                      default_group ?: catalog_find_group(options->arena, "OVERVIEW", error),
                      error));
}

bool measuring_prepare(struct options *options, const struct group *default_group,
                       struct error *error)
{
    return output_prepare(options, error) && measuring_prepare_run(options, default_group, error);
}

static bool is_repeated(const struct options *options)
{
    return options->run_count || options->warmup_count || options->run_commands.count;
}

/* Beside the tables of one region, those of the whole command would mislead. */
bool measuring_has_overview(const struct options *options)
{
    return output_formats[options->format].write_timeline && !is_repeated(options) &&
           !options->region;
}

static uint64_t timeline_period_ns(const struct monitor_settings *settings)
{
    return settings->interval_ns < SHORTEST_UNBATCHED_NS ? BATCH_PERIOD_NS : SHORTEST_UNBATCHED_NS;
}

void measuring_prepare_printing(struct options *options, bool with_findings)
{
    struct monitor_settings *const settings = &options->monitor;
    const bool has_overview = measuring_has_overview(options);

    if (!options->output && !output_formats[options->format].is_for_people)
        settings->command_io = WORKLOAD_IO_STDOUT_TO_STDERR;
    if (is_repeated(options))
        breakdown_choose_tracking(options, TRACKING_OFF);
    else if (!settings->record_path && !has_overview)
        breakdown_choose_tracking(options,
                                  with_findings ? TRACKING_FOR_FINDINGS : TRACKING_FOR_METRICS);
    settings->shows_only_keys = by_is_key(breakdown_source(options));
    settings->every_sample = has_overview || (options->timeline && !settings->shows_only_keys);
    settings->regions.is_read_at_end = breakdown_source(options) == BY_REGION &&
                                       !options->timeline && !settings->record_path &&
                                       !(options->format == FORMAT_PROMETHEUS && options->output);
    settings->wake_period_ns = options->timeline ? timeline_period_ns(settings) : UINT64_MAX;
    settings->without_findings = !with_findings && !settings->record_path;
    settings->findings_for_later = !with_findings;
    settings->ring_bytes =
        with_findings || settings->shows_only_keys ? LARGE_RING_BYTES : BUFFER_RING_BYTES;
}

void measuring_note_user(const struct options *options)
{
    if (user_sudo_name() && (options->output || options->monitor.record_path ||
                             options->monitor.command || options->run_commands.count))
        note("the command and the output files are %s's; --as-root keeps them root's",
             user_sudo_name());
}

bool measuring_check_monitor(const struct options *options, const struct monitor *monitor,
                             struct error *error)
{
    return overwrite_check_texts(options, error) && overwrite_check_recording(options, error) &&
           breakdown_check_sort(options, monitor_schema(monitor), error) &&
           limits_check_decidable_by(&options->limits, monitor_schema(monitor),
                                     breakdown_source(options), error);
}

static bool abandon(struct measuring *measuring)
{
    output_close(measuring->options, &measuring->report, &(struct error){0});
    if (measuring->monitor)
        monitor_close(measuring->monitor);
    return false;
}

bool measuring_open(struct measuring *measuring, const struct options *options, struct error *error)
{
    measuring->options = options;
    measuring->monitor = monitor_open(&options->monitor, error);
    if (!measuring->monitor || !measuring_check_monitor(options, measuring->monitor, error))
        return abandon(measuring);
    measuring->history = monitor_history(measuring->monitor);
    return true;
}

void measuring_keep_breakdowns(const struct measuring *measuring, uint64_t after_ns)
{
    struct breakdown_store *const store = measuring->history->breakdowns;
    const enum by by = breakdown_source(measuring->options);

    if (by_is_key(by) && store->keep_after)
        store->keep_after(store, FOLLOWER_TIMELINE, key_breakdown_kind(by), after_ns);
}

bool measuring_launch(struct measuring *measuring, struct error *error)
{
    if (measuring->options->timeline)
        measuring_keep_breakdowns(measuring, 0);
    measuring_note_user(measuring->options);
    return monitor_start(measuring->monitor, error) || abandon(measuring);
}

bool measuring_start(struct measuring *measuring, const struct options *options,
                     struct error *error)
{
    *measuring = (struct measuring){0};
    return output_open(options, &measuring->report, error) &&
           measuring_open(measuring, options, error) && measuring_launch(measuring, error);
}

void summarise_run(struct summary *summary, const struct history *history,
                   const struct options *options)
{
    struct arena arena = {0};
    const struct key_table_request request = request_for_totals(options->by, options->region);
    const struct table_list run = tables_of_run(&arena, history, &request);

    summary_add(summary, run.tables, run.count);
    arena_free(&arena);
}

enum status measuring_test_limits(const struct measuring *measuring, const char *label,
                                  enum status status)
{
    const struct limit_list *const limits = &measuring->options->limits;
    struct arena arena = {0};

    if (limits->count) {
        struct summary *const summary = summary_new(&arena, label);

        summarise_run(summary, measuring->history, measuring->options);
        status = limits_test(limits, NULL, summary, status);
    }
    arena_free(&arena);
    return status;
}

static void relabel(struct arena *arena, struct table *table, const char *label)
{
    struct schema *const schema = ARENA_COPY(arena, table->schema, 1);

    schema->label = label;
    table->schema = schema;
}

static void write_tables(struct arena *arena, struct measuring *measuring,
                         const struct table_list *list, enum report_type type)
{
    for (size_t i = 0; measuring->label && i < list->count; i++)
        relabel(arena, list->tables[i], measuring->label);
    if (!measuring->report.tables_written)
        tables_note_missing(list, measuring->monitor != NULL);
    if (output_formats[measuring->report.format].has_findings)
        tables_add_findings(arena, list, measuring->history);
    for (size_t i = 0; i < list->count; i++)
        report_write(&measuring->report, list->tables[i], type);
}

static void write_cpu_intervals(struct measuring *measuring, uint64_t newest_ns)
{
    const struct history *const history = measuring->history;
    struct snapshot *const written = &measuring->written;
    struct snapshot to = {0};

    while (!measuring->report.write_errno && written->time_ns < newest_ns &&
           history->next(history, written->time_ns, &to)) {
        struct arena arena = {0};
        const struct table_list list =
            tables_by_cpus(&arena, history, written, &to, measuring->options->by);

        write_tables(&arena, measuring, &list, REPORT_INTERVAL);
        snapshot_swap(written, &to);
        arena_free(&arena);
    }
    snapshot_free(&to);
}

/* Returns the period of the first breakdown that ends after a time. Its end is 0 without one. */
static struct period next_period(const struct measuring *measuring, uint64_t time_ns)
{
    struct breakdown_store *const store = measuring->history->breakdowns;
    struct arena arena = {0};
    const struct breakdown *const next =
        store->find(store, &arena, key_breakdown_kind(breakdown_source(measuring->options)),
                    (struct period){time_ns, time_ns});
    const struct period period = next ? next->period : (struct period){0};

    arena_free(&arena);
    return period;
}

/* As in a summary, --from and --to hold a breakdown if they hold its middle or lie within it. */
static bool is_in_span(struct period period, struct history_span span)
{
    const uint64_t middle_ns = period.from_ns + (period.to_ns - period.from_ns) / 2;

    return (middle_ns >= span.oldest_ns && middle_ns <= span.newest_ns) ||
           (period.from_ns <= span.oldest_ns && period.to_ns >= span.newest_ns);
}

static void write_key_intervals(struct measuring *measuring, struct history_span span)
{
    const struct key_table_request request = breakdown_request(measuring->options);
    uint64_t *const written_ns = &measuring->written.time_ns;

    while (!measuring->report.write_errno && *written_ns < span.newest_ns) {
        const struct period period = next_period(measuring, *written_ns);
        struct arena arena = {0};

        /* A live breakdown may be there a moment before the snapshot at its end. */
        if (!period.to_ns || (measuring->monitor && period.to_ns > span.newest_ns))
            break;
        if (measuring->monitor || is_in_span(period, span)) {
            const struct table_list list =
                tables_by_keys(&arena, measuring->history, period, &request);

            write_tables(&arena, measuring, &list, REPORT_INTERVAL);
        }
        *written_ns = period.to_ns;
        measuring_keep_breakdowns(measuring, *written_ns);
        arena_free(&arena);
    }
}

void measuring_write_intervals(struct measuring *measuring)
{
    const struct history *const history = measuring->history;
    /* Fix the end now. Chasing a sampler that outruns the output would leave signals unseen. */
    const struct history_span span = history->span(history);

    if (!measuring->written.schema)
        history->at(history, 0, &measuring->written);
    if (by_is_key(breakdown_source(measuring->options)))
        write_key_intervals(measuring, span);
    else
        write_cpu_intervals(measuring, span.newest_ns);
}

static struct overview *overview_of(struct measuring *measuring)
{
    struct overview *const overview = &measuring->overview;

    overview->report = &measuring->report;
    overview->history = measuring->history;
    overview->by = measuring->options->by;
    return overview;
}

void measuring_follow(struct measuring *measuring)
{
    measuring->overview.interval_ns = monitor_interval_ns(measuring->monitor);
    overview_follow(overview_of(measuring));
}

void measuring_write_summary(struct measuring *measuring)
{
    const struct history *const history = measuring->history;
    const struct key_table_request request = breakdown_request(measuring->options);
    struct snapshot last = {0};
    struct arena arena = {0};

    history->at(history, 0, &last);

    const uint64_t start_ns = last.time_ns;

    history->at(history, HISTORY_LATEST, &last);
    for (size_t i = 0; request.by != BY_IRQ && i < last.schema->group_count; i++)
        if (last.schema->groups[i].since_ns > start_ns)
            note("%s leaves out the first %.1f s: it was added then",
                 last.schema->groups[i].group->name,
                 seconds_from_ns(last.schema->groups[i].since_ns));

    const struct table_list list = tables_of_run(&arena, history, &request);

    /* measuring_end says why a live run has no call of the regions. */
    if (!tables_lack_calls(&list))
        write_tables(&arena, measuring, &list, REPORT_SUMMARY);
    measuring->overview.from_ns = start_ns;
    if (measuring_has_overview(measuring->options) && list.count && !tables_lack_calls(&list))
        overview_write(overview_of(measuring), (struct period){start_ns, last.time_ns});
    overview_free(&measuring->overview);
    arena_free(&arena);
    snapshot_free(&last);
}

static bool lacks_breakdown(const struct measuring *measuring)
{
    struct breakdown_store *const store = measuring->history->breakdowns;
    const enum by by = breakdown_source(measuring->options);

    return by_is_key(by) && by != BY_REGION && !store->newest_ns(store, key_breakdown_kind(by));
}

bool measuring_end(struct measuring *measuring, int *status, struct error *error)
{
    const bool written = output_close(measuring->options, &measuring->report, error);

    struct error no_regions = {0};

    *status = monitor_finish(measuring->monitor);
    if (regions_check(measuring->options, measuring->history, "the command", STATUS_UNMEASURABLE,
                      &no_regions))
        *status = *status ?: (int)measuring_test_limits(measuring, "", STATUS_OK);
    else
        note("%s", no_regions.text);
    *status = *status ?: (int)no_regions.status;
    if (written)
        *error = monitor_recorded(measuring->monitor)->failure;
    if (!error->status && lacks_breakdown(measuring))
        breakdown_fail_missing(measuring->options->by, error);
    snapshot_free(&measuring->written);
    monitor_close(measuring->monitor);
    return !error->status;
}
