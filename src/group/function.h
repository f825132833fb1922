/* The operators and functions of the formula language, and what its reader and writer share. */
#pragma once

#include "percore/base/error.h"

/* How tightly something binds, loosest first. */
enum precedence {
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_SIGN,
    PRECEDENCE_POWER,
    PRECEDENCE_ATOM, /* numbers, names and NAME(...) */
};

/* Exactly one of the three callbacks is set. They see only finite numbers. */
struct formula_function {
    const char *name;
    enum precedence precedence;
    bool checks_counts; /* where it has no value, the counts are at fault and not the formula */
    double (*unary)(double value);
    double (*binary)(double left, double right);
    double (*of_list)(double *values, size_t count); /* may reorder them */
};

/* NULL if the symbol is no operator of that precedence. */
const struct formula_function *function_of_symbol(char symbol, enum precedence precedence);

/* In any letter case; else NULL and an error with the nearest name. */
const struct formula_function *function_of_name(const char *name, struct error *error);
