/* Turns the symbol of a C++ or Rust function into its name in the source. */
#pragma once

#include <stdbool.h>

enum {
    NAME_LIMIT_BYTES = 1024, /* A longer name is cut. */
};

enum demangling {
    DEMANGLED,
    NOT_MANGLED,
    DEMANGLING_TIMED_OUT,
};

enum demangling demangle(const char *symbol, bool with_parameters, char name[NAME_LIMIT_BYTES]);
