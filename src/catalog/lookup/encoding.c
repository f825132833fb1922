#include "percore/catalog/lookup/encoding.h"

#include <string.h>

#include "percore/base/arena.h"

bool event_entry_mentions(const struct event_entry *entry, const char *text)
{
    const char *const texts[] = {entry->name, entry->alias, entry->description, entry->detail};
    struct arena scratch = {0};
    bool mentioned = true;

    for (char *rest = arena_strdup(&scratch, text); mentioned && rest;) {
        const char *const word = strsep(&rest, " ");

        mentioned = false;
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            mentioned |= texts[i] && strcasestr(texts[i], word);
    }
    arena_free(&scratch);
    return mentioned;
}
