/* A line of perf stat, in whichever form. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "perf.h"

static enum perf_line_kind try_form(struct perf_line *line, enum perf_form form)
{
    static enum perf_line_kind (*const readers[])(struct perf_line *, char *) = {
        [PERF_TEXT] = perf_read_text, [PERF_CSV] = perf_read_csv, [PERF_JSON] = perf_read_json};

    line->count = (struct perf_count){.line_number = line->import->line_number,
                                      .form = form,
                                      .time_s = NAN,
                                      .place = "",
                                      .value = "",
                                      .unit = "",
                                      .event = "",
                                      .cgroup = "",
                                      .spread = NAN,
                                      .coverage = 1};
    line->ratio = line->ratio_title = "";
    return readers[form](line, arena_strdup(line->arena, line->import->line));
}

enum perf_line_kind perf_read_line(struct perf_line *line)
{
    const char *const text = line->import->line;
    enum perf_line_kind kind = strchr("{\"", *text) ? try_form(line, PERF_JSON) : LINE_OTHER;

    if (kind || *text == '{')
        return kind;
    kind = try_form(line, PERF_CSV);
    if (kind == LINE_COUNT || (kind && *line->separator))
        return kind;

    /* Blanks may be the separator, or the padding of text. */
    struct perf_line as_text = *line;
    const enum perf_line_kind text_kind = try_form(&as_text, PERF_TEXT);

    if (kind && (!text_kind || (!strchr(text, '#') && !as_text.count.is_sure)))
        return kind;
    *line = as_text;
    return text_kind;
}

static bool is_identifier(const char *word)
{
    const char *end = word;

    while (isalnum((unsigned char)*end) || *end == '_' || *end == '.')
        end++;
    return isalpha((unsigned char)*word) && !*end;
}

/* "IPC", or "%  tma_retiring". The ratios that perf always prints have no name, only a unit. */
struct perf_metric *perf_line_metric(struct arena *arena, const struct perf_line *line)
{
    const char *const title = line->ratio_title, *const space = strrchr(title, ' ');
    const char *const name = space ? space + 1 : title;
    const bool has_name = space ? (space > title && space[-1] == ' ') || strchr(name, '_')
                                : strcmp(name, "GHz") != 0 && strcmp(name, "retiring") != 0;
    struct perf_metric metric = {0};

    if (!has_name || !is_identifier(name) ||
        figure_read(line->ratio, strchr(line->ratio, ',') ? MARK_COMMA : MARK_POINT,
                    &metric.figure) != FIGURE_OK)
        return NULL;
    metric.name = arena_strdup(arena, name);
    metric.unit = text_trim(arena_strndup(arena, title, (size_t)(name - title)));
    return ARENA_COPY(arena, &metric, 1);
}

bool perf_is_metric_only(const char *line)
{
    static const char *const titles[] = {"insn per cycle", "of all branches", "tma_retiring",
                                         "\"metric-value\" : \"none\""};

    if (text_starts_with(line, "#           time"))
        return !strstr(line, " counts ");
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (strstr(line, titles[i]))
            return !strchr(line, '#') && !strstr(line, "instructions") &&
                   !strstr(line, "metric-unit");
    return false;
}
