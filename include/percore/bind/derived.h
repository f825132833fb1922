/* Defines names, such as best.clock, for formulas that choose the best available source. */
#pragma once

#include <stddef.h>

struct derived {
    const char *name;
    const char *description;
    const char *formula;
};

extern const struct derived deriveds[];
extern const size_t derived_count;

/* Returns NULL if the name is not a derived one. */
const struct derived *derived_find(const char *name);
