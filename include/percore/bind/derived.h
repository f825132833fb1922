/* Defines names, such as best.clock, for formulas that choose the best available source. */
#pragma once

#include <stddef.h>

struct derived_name {
    const char *name;
    const char *description;
    const char *formula;
};

extern const struct derived_name derived_names[];
extern const size_t derived_name_count;

/* Returns NULL if the name is not a derived one. */
const struct derived_name *derived_find(const char *name);
