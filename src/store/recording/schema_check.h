/* Checks that a schema from a file has the properties that the rest of percore relies on. */
#pragma once

#include "percore/snapshot/schema.h"

bool schema_check(const struct schema *schema, struct error *error);
