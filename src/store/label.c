/* --label: naming runs by a regular expression. */
#include "formats.h"

bool store_compile_label(struct store *store, struct error *error)
{
    const char *const pattern = store->settings.label_pattern;
    regex_t *const regex = ARENA_NEW(&store->arena, regex_t, 1);
    char cause[128];

    if (!pattern)
        return true;

    const int fault = regcomp(regex, pattern, REG_EXTENDED);

    store->label_regex = fault ? NULL : regex;
    regerror(fault, regex, cause, sizeof(cause));
    return !fault || error_set(error, STATUS_BAD_INPUT, "--label '%s': %s", pattern, cause);
}

const char *store_match_label(const struct store *store, struct arena *arena, const char *text)
{
    regmatch_t matches[2];

    if (!store->label_regex ||
        regexec(store->label_regex, text, COUNT_OF(matches), matches, 0) != 0)
        return NULL;

    const regmatch_t *const match = &matches[matches[1].rm_so >= 0];

    return text_trim(
        arena_strndup(arena, text + match->rm_so, (size_t)(match->rm_eo - match->rm_so)));
}
