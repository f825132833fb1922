/* Turns the symbol of a C++ or Rust function into its name in the source. */
#pragma once

#include "percore/symbols/function.h"

enum {
    NAME_LIMIT_BYTES = 1024, /* A longer name is cut. */
};

/* It serves the symbols of one file. A zeroed one is ready. */
struct demangler {
    struct arena arena;     /* It holds the names. */
    bool has_hostile_names; /* The library did not finish one, and is not given any more. */
};

/* The suffix is added to the function's name, and to its signature. */
struct function demangler_describe(struct demangler *demangler, const char *symbol,
                                   const char *suffix, const char *file);
