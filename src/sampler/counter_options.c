#include <stdlib.h>
#include <string.h>

#include "planner.h"

enum option {
    EDGEDETECT,
    ANYTHREAD,
    INVERT,
    THRESHOLD,
    IN_TRANS,
    IN_TRANS_ABORTED,
    KERNEL
};

static const char *const option_names[] = {
    "EDGEDETECT", "ANYTHREAD", "INVERT", "THRESHOLD", "IN_TRANS", "IN_TRANS_ABORTED", "KERNEL",
};

/* Their places in an x86 core counter's event select. */
static const struct {
    uint32_t shift;
    uint64_t largest;
} option_fields[] = {
    [EDGEDETECT] = {18, 1},   [ANYTHREAD] = {21, 1}, [INVERT] = {23, 1},
    [THRESHOLD] = {24, 0xff}, [IN_TRANS] = {32, 1},  [IN_TRANS_ABORTED] = {33, 1},
};

static bool apply_option(char *text, struct encoding *encoding, struct error *error)
{
    const char *const name = strsep(&text, "=");
    const int option =
        text_choose(name, option_names, COUNT_OF(option_names), "counter option", error);
    char *end = NULL;
    const uint64_t value = text ? strtoull(text, &end, 16) : 1; /* hexadecimal even without 0x */

    if (option < 0)
        return false;
    if (option == KERNEL) {
        encoding->has_mode = true;
        encoding->mode = MODE_ALL;
        return true;
    }
    if (encoding->pmus[0]->kind != PMU_CORE || encoding->type != encoding->pmus[0]->type ||
        !text_starts_with(encoding->pmus[0]->name, "cpu"))
        return error_set(error, STATUS_BAD_INPUT, "%s needs an x86 core event with its own code",
                         name);
    if ((text && (end == text || *end)) || value > option_fields[option].largest)
        return error_set(error, STATUS_BAD_INPUT, "%s takes a hexadecimal value up to %#jx", name,
                         (uintmax_t)option_fields[option].largest);
    encoding->config[0] &= ~(option_fields[option].largest << option_fields[option].shift);
    encoding->config[0] |= value << option_fields[option].shift;
    return true;
}

bool counter_options_apply(struct arena *arena, const char *options, struct encoding *encoding,
                           struct error *error)
{
    for (char *rest = *options ? arena_strdup(arena, options) : NULL; rest;)
        if (!apply_option(strsep(&rest, ":"), encoding, error))
            return false;
    return true;
}
