#include "line.h"

#include <string.h>

#include "csv.h"
#include "json.h"
#include "metric_names.h"
#include "text.h"

#define LARGEST_RATE 1e6 /* before the prefix of its unit is applied */

static enum perf_line_kind read_any_form(struct perf_line *line)
{
    const char *const text = line->import->line;
    enum perf_line_kind kind = strchr("{\"", *text) ? perf_read_json(line) : LINE_OTHER;

    if (kind || *text == '{')
        return kind;
    kind = perf_read_csv(line);
    if (kind == LINE_COUNT || line->fault || (kind && *line->separator))
        return kind;

    /* Blanks may be the separator of -x or the padding of text, so try the line as text too. */
    struct perf_line as_text = *line;
    const enum perf_line_kind text_kind = perf_read_text(&as_text);

    if (kind && (!text_kind || (!strchr(text, '#') && !as_text.count.is_sure)))
        return kind;
    *line = as_text;
    return text_kind;
}

/* Returns the line's ratio if it is a rate with at least four digits; else 0. */
static float rate_per_s(const struct perf_line *line)
{
    static const struct {
        const char *title;
        double per_s;
    } units[] = {{"/sec", 1}, {"K/sec", 1e3}, {"M/sec", 1e6}, {"G/sec", 1e9}, {"GHz", 1e9}};
    const char *const mark = strpbrk(line->ratio, ".,");

    for (size_t i = 0; mark && strlen(mark) >= strlen(".000") && i < COUNT_OF(units); i++) {
        const double rate =
            strcmp(line->ratio_title, units[i].title) == 0 ? perf_read_ratio(line->ratio).value : 0;

        if (rate >= 1 && rate < LARGEST_RATE)
            return (float)(rate * units[i].per_s);
    }
    return 0;
}

enum perf_line_kind perf_read_line(struct perf_line *line)
{
    const enum perf_line_kind kind = read_any_form(line);

    if (kind != LINE_COUNT && kind != LINE_RATIO)
        return kind;
    line->count.rate_per_s = rate_per_s(line);
    line->count.has_ratio_with_mark |= strpbrk(line->ratio, ".,") != NULL;
    if (perf_title_adds_to_counts(line->ratio_title))
        perf_prepend_metric(line, perf_metric_name(line->arena, line->ratio_title), line->ratio);
    return kind;
}
