/* Writes a schema as the JSON that a recording's schema frame holds, and reads it back. */
#pragma once

#include "json_codec.h"

enum {
    SCHEMA_LIMIT_BYTES = 8 << 20,
};

/* The caller frees the text. */
char *schema_to_json(const struct schema *schema);

/* Parses a schema into the cache. Every size and index of the result has been checked. */
const struct schema *schema_from_json(struct schema_cache *cache, const char *text, size_t length,
                                      struct error *error);
