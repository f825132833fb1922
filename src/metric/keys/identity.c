#include "percore/metric/keys/identity.h"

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
