/* A comparison for programs, and the choice of its writer. */
#include <math.h>

#include "percore/base/text.h"
#include "percore/report/comparison.h"
#include "percore/report/plain.h"
#include "writers.h"

#define CSV_HEADER                                                                  \
    "base,label,kind,name,base_value,value,change,low,high,verdict,base_runs,runs," \
    "base_coverage,coverage\n"

static double mean_of(struct moments moments)
{
    return moments.count > 0 ? moments.mean : NAN;
}

static const char *csv_field(struct arena *arena, double number)
{
    return isfinite(number) ? csv_number(arena, number) : "";
}

static void write_csv_line(FILE *stream, const char *labels, const struct change *change)
{
    const double numbers[] = {mean_of(change->base), mean_of(change->other), change->fraction.value,
                              change->fraction.low, change->fraction.high};
    struct arena arena = {0};

    fprintf(stream, "%s,%s,%s,", labels, kind_names[change->row->kind],
            csv_quote(&arena, change->row->name));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        fprintf(stream, "%s,", csv_field(&arena, numbers[i]));
    fprintf(stream, "%s,%.0f,%.0f,%s,%s\n", direction_names[change->direction], change->base.count,
            change->other.count, csv_field(&arena, change->base_coverage),
            csv_field(&arena, change->other_coverage));
    arena_free(&arena);
}

static void write_csv_lines(struct arena *arena, const struct comparison *comparison, FILE *stream)
{
    fputs(CSV_HEADER, stream);
    for (size_t input = 1; input < comparison->input_count; input++) {
        const char *const labels =
            arena_printf(arena, "%s,%s", csv_quote(arena, comparison->inputs[0]->label),
                         csv_quote(arena, comparison->inputs[input]->label));

        for (size_t row = 0; row < comparison->row_count; row++) {
            const struct change change = comparison_change(comparison, input, row);

            write_csv_line(stream, labels, &change);
        }
    }
}

/* NaN gives NULL, which "o?" packs as null. */
static json_t *from_change(struct arena *arena, const struct change *change)
{
    return must_have(json_pack(
        "{ss ss so? so? so? so? so? ss so? so?}", "name", text_valid(arena, change->row->name),
        "kind", kind_names[change->row->kind], "base", json_real(mean_of(change->base)), "value",
        json_real(mean_of(change->other)), "change", json_real(change->fraction.value), "low",
        json_real(change->fraction.low), "high", json_real(change->fraction.high), "verdict",
        direction_names[change->direction], "base_coverage", json_real(change->base_coverage),
        "coverage", json_real(change->other_coverage)));
}

static json_t *from_run_count(const struct summary *summary)
{
    return summary->run_count == RUN_COUNT_UNKNOWN ? NULL : json_integer(summary->run_count);
}

static void write_json_line(struct arena *arena, const struct comparison *comparison, size_t input,
                            FILE *stream)
{
    const struct summary *const base = comparison->inputs[0];
    const struct summary *const other = comparison->inputs[input];
    json_t *const rows = json_array(), *const steps = json_array();

    for (size_t i = 0; i < comparison->row_count; i++) {
        const struct change change = comparison_change(comparison, input, i);

        json_array_append_new(rows, from_change(arena, &change));
    }
    for (size_t i = 0; i < comparison->step_count; i++)
        if (comparison->steps[i].input == input)
            json_array_append_new(steps, from_change(arena, &comparison->steps[i].change));

    json_t *const line = must_have(json_pack(
        "{si ss ss ss so? so? so so}", "version", JSON_FORMAT_VERSION, "type", "comparison", "base",
        text_valid(arena, base->label), "label", text_valid(arena, other->label), "base_runs",
        from_run_count(base), "runs", from_run_count(other), "rows", rows, "steps", steps));

    json_write_line(line, stream);
    json_decref(line);
}

void report_write_comparison(struct report *report, const struct comparison *comparison)
{
    struct arena arena = {0};

    if (report->format == FORMAT_CSV)
        write_csv_lines(&arena, comparison, report->stream);
    else if (report->format == FORMAT_JSON)
        for (size_t input = 1; input < comparison->input_count; input++)
            write_json_line(&arena, comparison, input, report->stream);
    else
        write_comparison_tables(&arena, comparison, report);
    arena_free(&arena);
}
