/* likwid-perfctr's timeline: a line for each interval, with the metrics or else the events. */
#include <math.h>
#include <string.h>

#include "percore/base/text.h"
#include "percore/report/plain.h"
#include "tables.h"

static size_t row_count(const struct bound_group *group)
{
    return group->metric_count ?: group->shown_event_count;
}

void likwid_write_timeline_head(const struct likwid_output *output,
                                const struct likwid_totals *all_totals, size_t count, bool to_file)
{
    const char *const between = !to_file ? "|" : output->csv ? "," : " ";
    struct arena arena = {0};

    fprintf(output->stream, "# HWThreads%s", to_file ? between : ": ");
    for (size_t i = 0; i < all_totals->cpus.count; i++)
        fprintf(output->stream, "%s%u", i ? between : "", all_totals->cpus.cpus[i]);
    for (const struct likwid_totals *totals = all_totals; totals < all_totals + count; totals++) {
        const struct bound_group *const group = totals->group;

        fprintf(output->stream, "\n# GID%s%s%sCpuCount%sTotal runtime [s]", between,
                group->metric_count ? "MetricsCount" : "EventCount", between, between);
        for (size_t i = 0; i < row_count(group); i++)
            fprintf(
                output->stream, "%s%s", between,
                (*between == ',' ? csv_quote : text_printable)(
                    &arena, group->metric_count ? group->metrics[i].name : group->events[i].name));
    }
    fputc('\n', output->stream);
    arena_free(&arena);
}

/* As Lua prints a float. */
static void write_value(FILE *stream, char between, double value)
{
    char text[32] = "-";

    if (!isnan(value))
        snprintf(text, sizeof(text), "%.14g", value);
    fprintf(stream, "%c%s%s", between, text, isnan(value) || strpbrk(text, ".e") ? "" : ".0");
}

void likwid_write_interval(FILE *stream, bool csv, const struct likwid_totals *totals, double end_s)
{
    const struct bound_group *const group = totals->group;
    const char between = csv ? ',' : ' ';

    fprintf(stream, "%zu%c%zu%c%zu", totals->number, between, row_count(group), between,
            totals->cpus.count);
    write_value(stream, between, end_s);
    for (size_t row = 0; row < row_count(group); row++)
        for (size_t column = 0; column < totals->cpus.count; column++)
            write_value(stream, between,
                        (group->metric_count ? likwid_metric : likwid_event)(totals, row, column));
    fputc('\n', stream);
}
