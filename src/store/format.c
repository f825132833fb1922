#include "percore/store/format.h"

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
