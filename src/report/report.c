#include "percore/report/report.h"

#include <errno.h>

#include "percore/report/prometheus.h"
#include "writers.h"

const char *const format_names[FORMAT_COUNT] = {
    [FORMAT_TABLE] = "table",
    [FORMAT_CSV] = "csv",
    [FORMAT_JSON] = "json",
    [FORMAT_MARKDOWN] = "markdown",
    [FORMAT_PROMETHEUS] = "prometheus",
};

const char *const stat_keys[STAT_COUNT] = {
    [STAT_TOTAL] = "total",
    [STAT_MIN] = "min",
    [STAT_MAX] = "max",
    [STAT_AVG] = "avg",
};

static const char *const type_names[] = {
    [REPORT_SUMMARY] = "summary",
    [REPORT_INTERVAL] = "interval",
    [REPORT_RUN] = "run",
};

static void (*const writers[FORMAT_COUNT])(const struct page *page) = {
    [FORMAT_TABLE] = write_boxes,
    [FORMAT_CSV] = write_csv,
    [FORMAT_JSON] = write_json,
    [FORMAT_MARKDOWN] = write_markdown,
};

/* A stream remembers that it failed, but not why. */
static void keep_first_failure(struct report *report)
{
    if (!report->write_errno && ferror(report->stream))
        report->write_errno = errno ? errno : EIO;
}

void report_write(struct report *report, const struct table *table, enum report_type type)
{
    struct arena arena = {0};

    if (report->format == FORMAT_PROMETHEUS) {
        report->exposition = report->exposition ?: exposition_new();
        report->tables_written++;
        exposition_add(report->exposition, table, table);
        return;
    }
    writers[report->format](&(const struct page){
        .arena = &arena,
        .stream = report->stream,
        .table = table,
        .type = type,
        .type_name = type_names[type],
        .is_first = report->tables_written++ == 0,
    });
    keep_first_failure(report);
    arena_free(&arena);
}

bool report_flush(struct report *report)
{
    if (report->exposition) {
        exposition_write(report->exposition, report->stream);
        exposition_free(report->exposition);
        report->exposition = NULL;
    }
    fflush(report->stream);
    keep_first_failure(report);
    errno = report->write_errno;
    return !report->write_errno;
}
