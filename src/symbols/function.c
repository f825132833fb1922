#include "percore/symbols/function.h"

#include <string.h>

#include "percore/base/hash.h"

static struct function with_hash(struct function function)
{
    function.hash = hash_finish(
        hash_add_text(hash_add_text(hash_start(), function.file), function_signature(&function)));
    return function;
}

struct function function_named(const char *name, const char *file, const char *signature)
{
    return with_hash((struct function){name, file, .detail = signature});
}

struct function function_nameless(const char *file, const char *reason)
{
    const char *const name = function_file_name(&(struct function){.file = file});

    return with_hash((struct function){name, file, reason, .is_nameless = true});
}

const char *function_file_name(const struct function *function)
{
    const char *const slash = strrchr(function->file, '/');

    return slash && slash[1] ? slash + 1 : function->file;
}

const char *function_signature(const struct function *function)
{
    return *function->detail && !function->is_nameless ? function->detail : function->name;
}

bool function_equal(const struct function *a, const struct function *b)
{
    if (!a || !b || a == b)
        return a == b;
    return a->hash == b->hash && a->is_nameless == b->is_nameless &&
           strcmp(a->name, b->name) == 0 && strcmp(a->file, b->file) == 0 &&
           (a->is_nameless || strcmp(a->detail, b->detail) == 0);
}

const struct function *function_copy(struct arena *arena, const struct function *function)
{
    if (!function)
        return NULL;

    const struct function copy = {
        arena_strdup(arena, function->name), arena_strdup(arena, function->file),
        arena_strdup(arena, function->detail), function->is_nameless, function->hash};

    return ARENA_COPY(arena, &copy, 1);
}

size_t function_name_bytes(const struct function *function)
{
    return function ? strlen(function->name) + strlen(function->file) + strlen(function->detail)
                    : 0;
}
