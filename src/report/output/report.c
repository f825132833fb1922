#include "percore/report/report.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "percore/report/csv.h"
#include "percore/report/json.h"
#include "percore/report/prometheus.h"
#include "report/compact/compact.h"
#include "report/comparison_tables.h"
#include "report/html/html.h"
#include "report/style.h"
#include "report/tables.h"

const struct output_format output_formats[FORMAT_COUNT] = {
    [FORMAT_TABLE] = {"table",
                      {NULL},
                      tables_write,
                      comparison_tables_write,
                      .style = &box_style,
                      .is_for_people = true,
                      .has_findings = true},
    [FORMAT_COMPACT] = {"compact",
                        {NULL},
                        compact_write_table,
                        comparison_tables_write,
                        .flush = compact_flush,
                        .finish = compact_finish,
                        .style = &compact_style,
                        .is_for_people = true,
                        .has_findings = true},
    [FORMAT_CSV] = {"csv",
                    {".csv"},
                    csv_write_table,
                    csv_write_comparison,
                    csv_write_grid,
                    .lists_runs = true},
    [FORMAT_JSON] = {"json",
                     {".json", ".jsonl"},
                     json_write_table,
                     json_write_comparison,
                     .has_findings = true,
                     .lists_runs = true},
    [FORMAT_MARKDOWN] = {"markdown",
                         {".md"},
                         tables_write,
                         comparison_tables_write,
                         grid_write_markdown,
                         .style = &markdown_style,
                         .is_for_people = true,
                         .has_findings = true},
    [FORMAT_PROMETHEUS] = {"prometheus",
                           {".prom"},
                           prometheus_write_table,
                           .finish = prometheus_finish,
                           .has_findings = true},
    [FORMAT_HTML] = {"html",
                     {".html", ".htm"},
                     html_write_table,
                     html_write_comparison,
                     .write_timeline = html_write_timeline,
                     .write_list = html_write_list,
                     .finish = html_finish,
                     .has_findings = true,
                     .lists_runs = true},
};

const char *const *output_format_names(void)
{
    static const char *names[FORMAT_COUNT];

    for (size_t i = 0; i < FORMAT_COUNT; i++)
        names[i] = output_formats[i].name;
    return names;
}

enum format format_of_path(const char *path)
{
    const char *const extension = strrchr(path, '.');

    for (enum format format = 0; extension && format < FORMAT_COUNT; format++)
        for (size_t i = 0; i < COUNT_OF(output_formats->extensions); i++)
            if (strcasecmp(extension, output_formats[format].extensions[i] ?: "") == 0)
                return format;
    return FORMAT_TABLE;
}

/* Returns the first of a batch system's variables that is set, or "X". The list ends with NULL. */
static const char *first_variable(const char *const *names)
{
    for (; *names; names++) {
        const char *const value = getenv(*names);

        if (value && *value)
            return value;
    }
    return "X";
}

static const char *expand_code(struct arena *arena, char code)
{
    static const char *const jobs[] = {"PBS_JOBID",     "SLURM_JOB_ID", "SLURM_JOBID",
                                       "LOADL_STEP_ID", "LSB_JOBID",    NULL};
    struct utsname system = {0};

    switch (code) {
    case 'h':
        uname(&system);
        return arena_strdup(arena, system.nodename);
    case 'p':
        return arena_printf(arena, "%d", getpid());
    case 'j':
        return first_variable(jobs);
    case 'r':
        return mpi_rank_text() ?: "X";
    case '%':
        return "%";
    default:
        return NULL;
    }
}

const char *report_expand_path(struct arena *arena, const char *pattern, struct error *error)
{
    const char *path = "";
    const char *rest = pattern;

    if (strlen(pattern) >= PATH_MAX) {
        error_set(error, STATUS_BAD_INPUT, "the file name '%.40s...' is too long", pattern);
        return NULL;
    }
    for (const char *sign; (sign = strchr(rest, '%')); rest = sign + 2) {
        const char *const value = expand_code(arena, sign[1]);

        if (!value) {
            error_set(error, STATUS_BAD_INPUT,
                      "unknown code '%.2s' in the file name '%.600s'; there are %%h (host), %%p "
                      "(process), %%j (job), %%r (rank) and %%%%",
                      sign, pattern);
            return NULL;
        }
        path = arena_printf(arena, "%s%.*s%s", path, (int)(sign - rest), rest, value);
    }
    return arena_printf(arena, "%s%s", path, rest);
}

/* A stream remembers that it failed, but not why. */
static void keep_first_failure(struct report *report)
{
    if (!report->write_errno && ferror(report->stream))
        report->write_errno = errno ? errno : EIO;
}

static void write_page(struct report *report, void (*writer)(const struct page *), struct page page)
{
    struct arena arena = {0};

    page.arena = &arena;
    page.stream = report->stream;
    page.style = output_formats[report->format].style;
    page.is_first = report->tables_written++ == 0;
    page.state = &report->state;
    page.written_bytes = &report->written_bytes;
    writer(&page);
    keep_first_failure(report);
    arena_free(&arena);
}

void report_write(struct report *report, const struct table *table, enum report_type type)
{
    write_page(report, output_formats[report->format].write_table,
               (struct page){.table = table, .type = type, .type_name = report_type_names[type]});
}

void report_write_comparison(struct report *report, const struct comparison *comparison)
{
    write_page(report, output_formats[report->format].write_comparison,
               (struct page){.comparison = comparison});
}

void report_write_timeline(struct report *report, const struct timeline_content *timeline)
{
    write_page(report, output_formats[report->format].write_timeline,
               (struct page){.timeline = timeline});
}

void report_write_list(struct report *report, const struct grid *list)
{
    const struct output_format *const format = &output_formats[report->format];

    if (format->write_list)
        write_page(report, format->write_list, (struct page){.list = list});
    else if (format->write_grid)
        format->write_grid(list, report->stream);
    else
        grid_write_boxes(list, 0, report->stream);
}

bool report_flush(struct report *report)
{
    if (report->state && output_formats[report->format].flush)
        output_formats[report->format].flush(report->state, report->stream);
    fflush(report->stream);
    keep_first_failure(report);
    errno = report->write_errno;
    return !report->write_errno;
}

bool report_finish(struct report *report)
{
    if (report->state)
        output_formats[report->format].finish(report->state, report->stream);
    report->state = NULL;
    return report_flush(report);
}
