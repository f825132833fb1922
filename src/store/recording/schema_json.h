/* A schema as the JSON of its frame. */
#pragma once

#include <jansson.h>

#include "percore/snapshot/schema.h"

enum {
    SCHEMA_LIMIT_BYTES = 8 << 20,
    SCHEMA_BRACKET_LIMIT = 1 << 18, /* objects and lists, which take far more memory than text */
    SCHEMA_CACHE_LIMIT_BYTES = 512 << 20,
};

/* The schemas of one file. Zeroed is empty. */
struct schema_cache {
    struct arena arena;
    uint64_t charged_bytes; /* an estimate of the arena's size */
    /* Schemas share each group that they have in common, as in a live run. */
    struct cached_group {
        const char *json;
        const struct group *group;
    } * groups;
    size_t group_count;
};

/* The text is for free(). */
char *schema_to_json(const struct schema *schema);

/* Every size and index of the result has been checked. */
const struct schema *schema_from_json(struct schema_cache *cache, const char *text, size_t length,
                                      struct error *error);

/* schema_check.c */
bool schema_check(const struct schema *schema, struct error *error);
