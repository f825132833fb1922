/* Checks that a schema from a file has the properties that the rest of percore relies on. */
#pragma once

#include "percore/snapshot/schema.h"

enum {
    READING_LIMIT = 1 << 20,
};

bool schema_check(const struct schema *schema, struct error *error);
