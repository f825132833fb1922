/* LIKWID's counter options, such as "EDGEDETECT:THRESHOLD=0x4". */
#include <string.h>

#include "catalog/lookup/query.h"
#include "percore/base/number.h"

static const struct counter_option {
    const char *name;
    /* Its place on an x86 core counter; no bits if it has none. */
    uint8_t word, shift, bits;
    const char *box_terms[2]; /* what Linux may call it on an uncore box */
} options[] = {
    {"KERNEL", 0, 0, 0, {NULL}},
    {"EDGEDETECT", 0, 18, 1, {"edge"}},
    {"ANYTHREAD", 0, 21, 1, {NULL}},
    {"INVERT", 0, 23, 1, {"inv"}},
    {"THRESHOLD", 0, 24, 8, {"thresh", "cmask"}},
    {"IN_TRANS", 0, 32, 1, {NULL}},
    {"IN_TRANS_ABORTED", 0, 33, 1, {NULL}},
    {"UMASK", 0, 8, 8, {"umask"}},
    {"MATCH0", 1, 0, 16, {"match0"}},
    {"MATCH1", 1, 16, 48, {"match1"}},
    {"MATCH2", 0, 0, 0, {NULL}},
    {"MATCH3", 0, 0, 0, {NULL}},
    {"MASK0", 0, 0, 0, {"mask0"}},
    {"MASK1", 0, 0, 0, {"mask1"}},
    {"MASK2", 0, 0, 0, {NULL}},
    {"MASK3", 0, 0, 0, {NULL}},
    {"CONFIG", 0, 0, 0, {"event"}},
    {"STATE", 0, 0, 0, {"filter_state"}},
    {"OPCODE", 0, 0, 0, {"filter_opc", "filter_opc0"}},
    {"TID", 0, 0, 0, {"filter_tid"}},
    {"NID", 0, 0, 0, {"filter_nid"}},
    {"CID", 0, 0, 0, {NULL}},
    {"SLICE", 0, 0, 0, {NULL}},
    {"OCCUPANCY", 0, 0, 0, {"occ_sel"}},
    {"OCC_FILTER", 0, 0, 0, {NULL}},
    {"OCC_EDGEDETECT", 0, 0, 0, {"occ_edge"}},
    {"OCC_INVERT", 0, 0, 0, {"occ_invert"}},
};

static const struct counter_option *find_option(const char *name, struct error *error)
{
    const char *names[COUNT_OF(options)];

    for (size_t i = 0; i < COUNT_OF(options); i++)
        names[i] = options[i].name;

    const int chosen = text_choose(name, names, COUNT_OF(names), "counter option", error);

    return chosen < 0 ? NULL : &options[chosen];
}

static bool is_named(const struct counter_option *option, const char *name)
{
    return strcmp(option->name, name) == 0;
}

static bool set_on_core(const struct counter_option *option, uint64_t value,
                        struct encoding *encoding, struct error *error)
{
    const uint64_t largest = (UINT64_C(1) << option->bits) - 1;
    uint64_t *const config = &encoding->config[option->word];

    if (!option->bits)
        return error_set(error, STATUS_BAD_INPUT, "%s is an option of uncore counters",
                         option->name);
    if (!text_starts_with(encoding->pmus[0]->name, "cpu"))
        return error_set(error, STATUS_BAD_INPUT, "%s needs an x86 core event with its own code",
                         option->name);
    if (value > largest)
        return error_set(error, STATUS_BAD_INPUT, "%s takes a hexadecimal value up to %#jx",
                         option->name, (uintmax_t)largest);
    *config = (*config & ~(largest << option->shift)) | value << option->shift;
    return true;
}

static bool set_on_box(const struct counter_option *option, uint64_t value,
                       struct encoding *encoding, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(option->box_terms); i++) {
        const char *const term = option->box_terms[i];

        if (!term || !term_is_known(encoding->pmus[0], term))
            continue;
        /* Groups say "any state" with more bits than some CPUs have states. */
        while (is_named(option, "STATE") && value && !(value & (value + 1)) &&
               !term_set(encoding, term, value, error))
            value >>= 1;
        return term_set(encoding, term, value, error) &&
               (!is_named(option, "TID") || term_set(encoding, "tid_en", 1, error));
    }
    return error_set(error, STATUS_UNMEASURABLE, "Linux has no field for the option %s on %s",
                     option->name, encoding->pmus[0]->name);
}

static bool apply_option(char *text, struct encoding *encoding, struct error *error)
{
    const struct counter_option *const option = find_option(strsep(&text, "="), error);
    uint64_t value = 1;

    if (!option)
        return false;
    if (is_named(option, "KERNEL")) {
        encoding->has_mode = true;
        encoding->mode = MODE_ALL;
        return true;
    }
    if (text && !number_parse_hex(text, &value))
        return error_set(error, STATUS_BAD_INPUT, "%s takes a hexadecimal value", option->name);
    if (encoding->pmus[0]->kind == PMU_SOFTWARE || encoding->type != encoding->pmus[0]->type)
        return error_set(error, STATUS_BAD_INPUT, "%s needs an event with its own code",
                         option->name);
    return (encoding->pmus[0]->kind == PMU_CORE && !is_named(option, "CONFIG")
                ? set_on_core
                : set_on_box)(option, value, encoding, error);
}

bool likwid_options_apply(struct arena *arena, const char *text, struct encoding *encoding,
                          struct error *error)
{
    for (char *rest = *text ? arena_strdup(arena, text) : NULL; rest;)
        if (!apply_option(strsep(&rest, ":"), encoding, error))
            return false;
    return true;
}
