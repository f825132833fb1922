#include "measure.h"

#include <string.h>

#include "cli/files/output.h"
#include "cli/files/overwrite.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/base/user.h"
#include "percore/metric/findings/findings.h"

/* Shorter intervals are written in batches, since waking for each would double their cost. */
#define TIMELINE_PERIOD_NS (50 * NS_PER_MS)

/* A ring uses memory only as it fills. A larger ring wakes us less often to look for findings. */
enum {
    BUFFER_RING_BYTES = 256 * 1024,
    FINDINGS_RING_BYTES = 16 * 1024 * 1024,
};

static bool check_combination(const struct monitor_settings *settings, struct error *error)
{
    const bool has_own_target = settings->pids.count || settings->cgroup;
    const char *fault = NULL;

    if (settings->pin_expressions.count && has_own_target)
        fault = "-C pins a command, so it does not go with -p or --cgroup; -c chooses CPUs";
    else if (settings->pin_threads && !(settings->pin_expressions.count && settings->command))
        fault = "--pin-threads needs -C and a command";
    else if (settings->skip_mask && !settings->pin_threads)
        fault = "-s skips threads of --pin-threads, so it needs that option";
    else if (settings->scope == SCOPE_TASK && !has_own_target && !settings->command)
        fault = "--task needs a command after --; -p counts a running process";
    else if (settings->scope == SCOPE_TASK && sysroot_is_set())
        fault = "--task and -p need the running system, so they do not go with --sysroot";
    return !fault || error_set(error, STATUS_BAD_INPUT, "%s", fault);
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

/* Tracks each kind of breakdown at `level`, and the kind that --by names in any case. */
static void choose_tracking(struct options *options, enum tracking_level level)
{
    enum tracking_level *const tracking = options->monitor.tracking;

    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        tracking[kind] = options->no_tasks || options->monitor.passive ? TRACKING_OFF : level;
    if (options->by == BY_IRQ)
        tracking[BREAKDOWN_IRQS] = TRACKING_NAMED;
    else if (by_is_key(options->by))
        tracking[BREAKDOWN_TASKS] = tracking[BREAKDOWN_CGROUPS] = TRACKING_NAMED;
}

bool measuring_prepare(struct options *options, const struct group *default_group,
                       struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;

    settings->command = options->operands[0] ? options->operands : NULL;
    settings->interval_ns = settings->interval_ns ?: NS_PER_S;
    settings->findings_for_later = options->only_records;
    choose_tracking(options, TRACKING_ON);
    if (!output_prepare(options, error) || !expand_record_path(options, error))
        return false;
    for (size_t i = 0; i < options->group_names.count; i++)
        if (!add_group(options,
                       catalog_find_group(options->arena, options->group_names.names[i], error),
                       error))
            return false;
    if (options->custom && !add_group(options, options->custom, error))
        return false;
    settings->groups_named = settings->group_count > 0;
    return check_combination(settings, error) &&
           (settings->groups_named ||
            add_group(options,
                      default_group ?: catalog_find_group(options->arena, "OVERVIEW", error),
                      error));
}

void measuring_prepare_printing(struct options *options, bool with_findings)
{
    struct monitor_settings *const settings = &options->monitor;

    if (!options->output && !output_formats[options->format].is_for_people)
        settings->command_io = WORKLOAD_IO_STDOUT_TO_STDERR;
    if (options->run_count || options->warmup_count)
        choose_tracking(options, TRACKING_OFF);
    else if (!settings->record_path)
        choose_tracking(options, with_findings ? TRACKING_FOR_FINDINGS : TRACKING_FOR_METRICS);
    settings->every_sample = options->timeline;
    settings->wake_period_ns = options->timeline ? TIMELINE_PERIOD_NS : UINT64_MAX;
    settings->without_findings = !with_findings && !settings->record_path;
    settings->findings_for_later = !with_findings;
    settings->ring_bytes = with_findings ? FINDINGS_RING_BYTES : BUFFER_RING_BYTES;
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
           limits_check_decidable(&options->limits, monitor_schema(monitor), error);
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

bool measuring_launch(struct measuring *measuring, struct error *error)
{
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

/* Builds each group's table of a window. With `from` NULL, each starts where its group did. */
static struct table_list build_tables(struct arena *arena, const struct history *history,
                                      const struct snapshot *from, const struct snapshot *to,
                                      enum by by)
{
    struct table_list list = {0};
    struct snapshot start = {0};

    for (size_t i = 0; i < to->schema->group_count; i++) {
        const struct bound_group *const group = &to->schema->groups[i];

        if (from && from->time_ns < group->since_ns)
            continue; /* the group was added live, at the end of this interval */
        if (!from)
            history->at(history, group->since_ns, &start);
        *ARENA_PUSH(arena, list.tables, list.count) =
            table_build(arena, from ?: &start, to, group, to->schema->on_any_cpu ? BY_ALL : by);
    }
    snapshot_free(&start);
    return list;
}

struct table_list tables_of_run(struct arena *arena, const struct history *history, enum by by)
{
    struct snapshot last = {0};

    history->at(history, HISTORY_LATEST, &last);

    const struct table_list list = build_tables(arena, history, NULL, &last, by);

    snapshot_free(&last);
    return list;
}

void summarise_run(struct summary *summary, const struct history *history)
{
    struct arena arena = {0};
    const struct table_list run = tables_of_run(&arena, history, BY_ALL);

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

        summarise_run(summary, measuring->history);
        status = limits_test(limits, NULL, summary, status);
    }
    arena_free(&arena);
    return status;
}

/* Reuses the previous table's findings if the window is the same, as searching a file is slow. */
static void add_findings(struct arena *arena, const struct table_list *list, size_t index,
                         const struct history *history)
{
    struct table *const table = list->tables[index];

    if (index > 0 && list->tables[index - 1]->from_ns == table->from_ns)
        findings_add_from(arena, table, list->tables[index - 1]);
    else
        findings_add(arena, table, history);
}

static void relabel(struct arena *arena, struct table *table, const char *label)
{
    struct schema *const schema = ARENA_COPY(arena, table->schema, 1);

    schema->label = label;
    table->schema = schema;
}

static void write_tables(struct measuring *measuring, const struct snapshot *from,
                         const struct snapshot *to)
{
    struct arena arena = {0};
    const struct table_list list =
        build_tables(&arena, measuring->history, from, to, measuring->options->by);

    for (size_t i = 0; i < list.count; i++) {
        if (measuring->label)
            relabel(&arena, list.tables[i], measuring->label);
        if (output_formats[measuring->report.format].has_findings)
            add_findings(&arena, &list, i, measuring->history);
        report_write(&measuring->report, list.tables[i], from ? REPORT_INTERVAL : REPORT_SUMMARY);
    }
    arena_free(&arena);
}

void measuring_write_intervals(struct measuring *measuring, struct snapshot *written)
{
    const struct history *const history = measuring->history;
    /* Fix the end now. Chasing a sampler that outruns the output would leave signals unseen. */
    const uint64_t newest_ns = history->span(history).newest_ns;
    struct snapshot to = {0};

    if (!written->schema)
        history->at(history, 0, written);
    while (!measuring->report.write_errno && written->time_ns < newest_ns &&
           history->next(history, written->time_ns, &to)) {
        write_tables(measuring, written, &to);
        snapshot_swap(written, &to);
    }
    snapshot_free(&to);
}

void measuring_write_summary(struct measuring *measuring)
{
    const struct history *const history = measuring->history;
    struct snapshot last = {0};

    history->at(history, 0, &last);

    const uint64_t start_ns = last.time_ns;

    history->at(history, HISTORY_LATEST, &last);
    for (size_t i = 0; i < last.schema->group_count; i++)
        if (last.schema->groups[i].since_ns > start_ns)
            note("%s leaves out the first %.1f s: it was added then",
                 last.schema->groups[i].group->name,
                 seconds_from_ns(last.schema->groups[i].since_ns));
    write_tables(measuring, NULL, &last);
    snapshot_free(&last);
}

bool measuring_end(struct measuring *measuring, int *status, struct error *error)
{
    const bool written = output_close(measuring->options, &measuring->report, error);

    *status =
        monitor_finish(measuring->monitor) ?: (int)measuring_test_limits(measuring, "", STATUS_OK);
    if (written)
        *error = monitor_recorded(measuring->monitor)->failure;
    monitor_close(measuring->monitor);
    return !error->status;
}
