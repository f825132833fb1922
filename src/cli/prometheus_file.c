#include "prometheus_file.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/files/overwrite.h"
#include "cli/options/breakdown.h"
#include "cli/run/exported_keys.h"
#include "cli/run/measure.h"
#include "percore/base/user.h"
#include "percore/metric/findings/findings.h"
#include "percore/report/prometheus.h"
#include "percore/snapshot/breakdown_sum.h"

enum {
    SMALL_RING_BYTES = 256 * 1024,
};

struct exporter {
    const char *path;
    const char *temporary_path; /* in the same folder, with a name that Prometheus ignores */
    struct exposition *exposition;
    struct exported_keys *keys; /* NULL unless the tables are by key */
    uint64_t added_ns;          /* the end of the last breakdown that was added */
};

static FILE *open_temporary(const struct exporter *exporter, struct error *error)
{
    user_unlink(exporter->temporary_path); /* a killed process with our PID may have left one */
    return user_create(exporter->temporary_path, O_EXCL, error);
}

/* Fails unless the file can be replaced: it is regular or missing, and its folder is writable. */
static bool check_replaceable(const struct exporter *exporter, struct error *error)
{
    const int fd = user_open(exporter->path, O_PATH | O_NOFOLLOW);
    struct stat status;
    const bool is_special = fd >= 0 && fstat(fd, &status) == 0 && !S_ISREG(status.st_mode);

    if (fd >= 0)
        close(fd);
    if (is_special)
        return error_set(error, STATUS_BAD_INPUT,
                         "%s is not a plain file, so it cannot be replaced; without -o, results "
                         "go to standard output",
                         exporter->path);

    FILE *const temporary = open_temporary(exporter, error);

    if (!temporary)
        return false;
    fclose(temporary);
    user_unlink(exporter->temporary_path);
    return true;
}

static bool replace_file(const struct exporter *exporter, struct error *error)
{
    FILE *const temporary = open_temporary(exporter, error);

    if (!temporary)
        return false;
    exposition_write(exporter->exposition, temporary);

    const bool complete = fflush(temporary) == 0 && !ferror(temporary);

    if (fclose(temporary) == 0 && complete && user_rename(exporter->temporary_path, exporter->path))
        return true;
    user_fail("write", exporter->path, error);
    user_unlink(exporter->temporary_path);
    return false;
}

/* Adds the latest values. Gauges span half an interval or more, as a run's last one may be tiny. */
static void add_latest(const struct exporter *exporter, const struct measuring *measuring)
{
    const struct history *const history = measuring->history;
    const struct options *const options = measuring->options;
    struct snapshot start = {0}, from = {0}, to = {0};
    struct arena arena = {0};

    history->at(history, HISTORY_LATEST, &to);
    history->at(history, to.time_ns - MIN(options->monitor.interval_ns / 2, to.time_ns), &from);
    history->at(history, 0, &start);
    for (size_t i = 0; i < to.schema->group_count; i++) {
        const struct bound_group *const group = &to.schema->groups[i];
        struct table *const last = table_build(&arena, &from, &to, group, options->by);

        findings_add(&arena, last, history);
        exposition_add(exporter->exposition, table_build(&arena, &start, &to, group, options->by),
                       last);
    }
    arena_free(&arena);
    snapshot_free(&start);
    snapshot_free(&from);
    snapshot_free(&to);
}

/* Adds the breakdowns that have come since the last call. Returns false if there are none. */
static bool add_latest_keys(struct exporter *exporter, const struct measuring *measuring)
{
    const struct history *const history = measuring->history;
    struct key_table_request request = breakdown_request(measuring->options);
    struct period window = {exporter->added_ns, exporter->added_ns};
    const uint64_t newest_ns = history->span(history).newest_ns;
    struct arena arena = {0};

    for (uint64_t next_ns;
         (next_ns = breakdown_next_ns(history, key_breakdown_kind(key_request_source(&request)),
                                      window.to_ns)) &&
         next_ns <= newest_ns;)
        window.to_ns = next_ns;

    const struct table *const all = table_of_all_keys(&arena, history, window, &request);

    if (all) {
        exported_keys_update(exporter->keys, all);
        request.keys = exported_keys_list(exporter->keys, &request.key_count);

        const struct table_list list = tables_by_keys(&arena, history, window, &request);

        if (!exporter->added_ns)
            tables_note_missing(&list, true);
        tables_add_findings(&arena, &list, history);
        for (size_t i = 0; i < list.count; i++)
            exposition_add_gains(exporter->exposition, list.tables[i]);
        exporter->added_ns = window.to_ns;
        measuring_keep_breakdowns(measuring, window.to_ns);
    }
    arena_free(&arena);
    return all != NULL;
}

bool prometheus_file_run(struct options *options, int *status, struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;
    struct exporter exporter = {
        .path = options->output,
        .temporary_path = arena_printf(options->arena, "%s.%d.tmp", options->output, getpid()),
    };
    struct measuring measuring = {0};
    struct error failure = {0};

    settings->wake_period_ns = 0;
    /* Findings then see each sample in time. */
    if (settings->interval_ns >= EVIDENCE_PERIOD_NS && !by_is_key(options->by))
        settings->ring_bytes = SMALL_RING_BYTES;
    if (!overwrite_check_command(options, error) || !check_replaceable(&exporter, error) ||
        !measuring_open(&measuring, options, error) || !measuring_launch(&measuring, error))
        return false;
    exporter.exposition = exposition_new();
    if (by_is_key(options->by))
        exporter.keys = exported_keys_new(breakdown_request(options).top ?: MOST_EXPORTED_KEYS);
    for (uint32_t events = 0; !(events & MONITOR_ENDED) && !failure.status;) {
        events = monitor_wait(measuring.monitor, -1, -1);
        if (!(events & MONITOR_SAMPLE))
            continue;
        if (!exporter.keys)
            add_latest(&exporter, &measuring);
        if (!exporter.keys || add_latest_keys(&exporter, &measuring))
            replace_file(&exporter, &failure);
    }
    exposition_free(exporter.exposition);
    if (exporter.keys)
        exported_keys_free(exporter.keys);

    const bool ended = measuring_end(&measuring, status, error);

    if (failure.status)
        *error = failure;
    return ended && !failure.status;
}
