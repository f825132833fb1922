/* Names that stand for a formula, which takes a quantity from the best source at hand. */
#pragma once

#include <stddef.h>

struct derived {
    const char *name;
    const char *description;
    const char *formula;
};

extern const struct derived deriveds[];
extern const size_t derived_count;

/* NULL if there is none. */
const struct derived *derived_find(const char *name);
