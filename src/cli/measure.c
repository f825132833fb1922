#include "measure.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/caller.h"
#include "percore/base/number.h"
#include "percore/metric/findings.h"

static bool check_combination(const struct monitor_settings *settings, struct error *error)
{
    const bool has_own_target = settings->pid || settings->cgroup;
    const char *fault = NULL;

    if (settings->pin_expression && has_own_target)
        fault = "-C pins a command, so it does not go with -p or --cgroup; -c chooses CPUs";
    else if (settings->scope == SCOPE_TASK && !has_own_target && !settings->command)
        fault = "--task needs a command after --; -p counts a running process";
    else if (settings->scope == SCOPE_TASK && sysroot_is_set())
        fault = "--task and -p need the running system, so they do not go with --sysroot";
    return !fault || error_set(error, STATUS_BAD_INPUT, "%s", fault);
}

static bool add_group(struct options *options, const struct group *group)
{
    struct monitor_settings *const settings = &options->monitor;

    for (size_t i = 0; group && i < settings->group_count; i++)
        if (!group->path && !settings->groups[i]->path &&
            strcmp(group->name, settings->groups[i]->name) == 0)
            return true;
    if (group)
        *ARENA_PUSH(options->arena, settings->groups, settings->group_count) = group;
    return group != NULL;
}

bool measuring_check(struct options *options, const struct group *default_group,
                     struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;

    settings->command = options->operands[0] ? options->operands : NULL;
    settings->interval_ns = settings->interval_ns ?: NS_PER_S;
    if (!options_settle_output(options, error))
        return false;
    for (size_t i = 0; i < options->group_names.count; i++)
        if (!add_group(options,
                       catalog_find_group(options->arena, options->group_names.names[i], error)))
            return false;
    add_group(options, options->custom);
    settings->groups_named = settings->group_count > 0;
    return check_combination(settings, error) &&
           (settings->groups_named ||
            add_group(options,
                      default_group ?: catalog_find_group(options->arena, "OVERVIEW", error)));
}

static bool start(struct measuring *measuring, struct error *error)
{
    const struct options *const options = measuring->options;

    if (caller_sudo_name() && (options->output || options->monitor.command))
        note("the command and the output files are %s's; --as-root keeps them root's",
             caller_sudo_name());
    if (!monitor_start(measuring->monitor, error))
        return false;
    /* Earlier results are kept until the command is known to run. A device has no length. */
    return !options->output || ftruncate(fileno(measuring->report.stream), 0) == 0 ||
           errno == EINVAL ||
           error_set(error, STATUS_BAD_INPUT, "cannot empty %s: %m", options->output);
}

bool measuring_start(struct measuring *measuring, const struct options *options,
                     struct error *error)
{
    *measuring = (struct measuring){
        .options = options,
        .monitor = monitor_open(&options->monitor, error),
        .report = {.stream = stdout, .format = options->format},
        .destination = options->output ?: "standard output",
    };
    if (!measuring->monitor)
        return false;
    measuring->history = monitor_history(measuring->monitor);
    if (options->output)
        measuring->report.stream = caller_create(options->output, 0, error);
    if (measuring->report.stream && start(measuring, error))
        return true;
    if (measuring->report.stream && options->output)
        fclose(measuring->report.stream);
    monitor_close(measuring->monitor);
    return false;
}

void measuring_write(struct measuring *measuring, const struct snapshot *from,
                     const struct snapshot *to)
{
    const struct history *const history = measuring->history;
    struct snapshot start = {0};

    for (size_t i = 0; i < to->schema->group_count; i++) {
        const struct bound_group *const group = &to->schema->groups[i];
        struct arena arena = {0};

        if (from && from->time_ns < group->since_ns)
            continue; /* it was added live, at the end of this interval */
        if (!from)
            history->at(history, group->since_ns, &start);

        struct table *const table =
            table_build(&arena, from ?: &start, to, group, measuring->options->by);

        if (format_has_findings(measuring->report.format))
            findings_add(&arena, table, history);
        report_write(&measuring->report, table, from ? REPORT_INTERVAL : REPORT_SUMMARY);
        arena_free(&arena);
    }
    snapshot_free(&start);
}

void measuring_write_summary(struct measuring *measuring)
{
    const struct history *const history = measuring->history;
    struct snapshot last = {0};

    history->at(history, HISTORY_LATEST, &last);
    measuring_write(measuring, NULL, &last);
    snapshot_free(&last);
}

int measuring_end(struct measuring *measuring, struct error *error)
{
    int cause = report_flush(&measuring->report) ? 0 : errno;

    if (measuring->options->output && fclose(measuring->report.stream) != 0)
        cause = cause ?: errno;

    const int status = monitor_finish(measuring->monitor);

    monitor_close(measuring->monitor);
    *error = (struct error){0};
    /* A reader that has seen enough, such as head, is no failure. */
    if (!cause || cause == EPIPE)
        return status;
    error_set(error, STATUS_BAD_INPUT, "cannot write to %s: %s", measuring->destination,
              strerror(cause));
    return (int)error->status;
}
