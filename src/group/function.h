/* The operators and functions of the formula language. */
#pragma once

#include "percore/base/error.h"

/* The levels of precedence, from the tightest to the loosest. */
enum precedence {
    PRECEDENCE_ATOM, /* numbers, names and NAME(...) */
    PRECEDENCE_POWER,
    PRECEDENCE_SIGN,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_SUM,
};

/* One of the three callbacks is set, except for if(). A NaN argument makes the result NaN. */
struct formula_function {
    const char *name;
    enum precedence precedence;
    bool checks_counts; /* A result of NaN means that the counts contradict each other. */
    bool chooses;       /* The first argument decides which of the other two is evaluated. */
    double (*unary)(double value);
    double (*binary)(double left, double right);
    double (*of_list)(double *values, size_t count); /* It may overwrite the values. */
};

/* Returns how many arguments a function must have, or 0 if it takes a list. */
size_t function_arity(const struct formula_function *function);

/* Returns the operator of that symbol and precedence, or NULL. */
const struct formula_function *function_of_symbol(char symbol, enum precedence precedence);

/* Finds a function in any letter case. On failure, the error suggests the nearest name. */
const struct formula_function *function_of_name(const char *name, struct error *error);

/* Returns the operator or function that is written so and takes that many arguments, or NULL. */
const struct formula_function *function_of_call(const char *name, size_t argument_count);
