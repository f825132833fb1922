#include "percore/metric/keys/identity.h"

#include <string.h>

#include "names.h"

/* Returns what stays the same in the key of a column. */
static struct key key_identity(const struct key *key)
{
    struct key identity = *key;

    identity.owner = OWNER_OTHERS;
    if (key->kind != KEY_CGROUP)
        identity.cgroup = "";
    return identity;
}

const char *key_column_name(struct arena *arena, const struct key *key)
{
    return key_label(arena, key, true);
}

const char **key_column_names(struct arena *arena, const struct key *keys, size_t count)
{
    return key_names_unique(arena, keys, count, true);
}

const char *key_column_identity(struct arena *arena, const struct key *key)
{
    const struct function *const function = key->function;

    if (!function)
        return key_column_name(arena, key);
    return arena_printf(arena, "%d %zu %s%s", function->is_nameless, strlen(function->file),
                        function->file, function_signature(function));
}

bool key_column_equal(const struct key *a, const struct key *b)
{
    const struct key first = key_identity(a), second = key_identity(b);

    return key_equal(&first, &second);
}

uint32_t key_column_hash(const struct key *key)
{
    const struct key identity = key_identity(key);

    return key_hash(&identity);
}
