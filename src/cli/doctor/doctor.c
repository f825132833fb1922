#include "doctor.h"

#include "capture.h"
#include "checks.h"
#include "percore/base/note.h"
#include "percore/report/json.h"

enum {
    NAME_CELLS = 16,
};

static void print_text(struct arena *arena, const struct check_list *results)
{
    for (const struct check *it = results->checks; it < results->checks + results->count; it++) {
        printf("%-*s%s\n", NAME_CELLS, it->name, text_printable(arena, it->value));
        if (it->fix)
            printf("%*s%s\n", NAME_CELLS, "fix: ", text_printable(arena, it->fix));
    }
}

static void print_json(struct arena *arena, const struct check_list *results)
{
    json_t *const checks = json_array();

    for (const struct check *it = results->checks; it < results->checks + results->count; it++)
        json_array_append_new(checks,
                              must_have(json_pack("{ss ss ss?}", "name", it->name, "value",
                                                  text_valid(arena, it->value), "fix",
                                                  it->fix ? text_valid(arena, it->fix) : NULL)));

    json_t *const line =
        must_have(json_pack("{si ss ss so}", "version", JSON_FORMAT_VERSION, "type", "doctor",
                            "host", text_valid(arena, results->host), "checks", checks));

    json_write_line(line, stdout);
    json_decref(line);
}

bool doctor_run(struct options *options, int *status, struct error *error)
{
    struct check_list results;
    size_t file_count = 0;

    *status = STATUS_OK;
    if (options->operands[0])
        return error_set(error, STATUS_BAD_INPUT, "unexpected '%s'", options->operands[0]);
    if (options->format != FORMAT_TABLE && options->format != FORMAT_JSON)
        return error_set(error, STATUS_BAD_INPUT, "--format: doctor writes only table and json");
    if (!doctor_check_all(options->arena, &results, error) ||
        (options->capture && !doctor_capture(options->capture, &file_count, error)))
        return false;
    (options->format == FORMAT_JSON ? print_json : print_text)(options->arena, &results);
    if (options->capture)
        note("saved %zu files in %s; --sysroot reads them", file_count, options->capture);
    return true;
}
