/* Metric formulas: LIKWID's language, with first() and {braced names}. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "percore/base/arena.h"

enum {
    FORMULA_LENGTH_LIMIT = 8192, /* bytes */
    FORMULA_DEPTH_LIMIT = 64,    /* parentheses, calls, signs and powers inside each other */
    FORMULA_ARGUMENT_LIMIT = 512,
};

enum formula_kind {
    FORMULA_NUMBER,
    FORMULA_NAME,  /* not yet bound */
    FORMULA_INPUT, /* a name that stands for inputs[input] */
    FORMULA_CALL,  /* an operator or function */
    FORMULA_FIRST, /* not yet settled */
};

/* Immutable once built, so trees may share branches. */
struct formula {
    enum formula_kind kind;
    double number;
    const char *name; /* of a NAME or INPUT, without braces */
    size_t input;
    const struct formula_function *function;
    const struct formula **arguments; /* of a CALL or FIRST */
    size_t argument_count;
};

/* NULL on a syntax error, an unknown function, or a formula that is too long or too deep. */
const struct formula *formula_parse(struct arena *arena, const char *text, struct error *error);

/*
 * For the text of formula_format, which is longer and deeper than what the user wrote if names such
 * as best.clock were expanded. The caller limits its length.
 */
const struct formula *formula_parse_expanded(struct arena *arena, const char *text,
                                             struct error *error);

/* Returns the node or its replacement; NULL ends the rewrite. */
typedef const struct formula *formula_rewriter(const struct formula *node, void *context);

/*
 * Copies the tree, passing each NAME and FIRST to `rewrite`, arguments before their parent and
 * left to right. A replacement is not rewritten again. NULL if `rewrite` returned it.
 */
const struct formula *formula_rewrite(struct arena *arena, const struct formula *formula,
                                      formula_rewriter *rewrite, void *context);

/* Calls `visit` for each NAME and INPUT, left to right. */
void formula_visit(const struct formula *formula,
                   void (*visit)(const struct formula *leaf, void *context), void *context);

/* No NAME or FIRST may remain. NaN if any step gives no finite number. */
double formula_evaluate(const struct formula *formula, const double *inputs);

/* Whether it has no value because a share() is far outside its range. */
bool formula_rejects_counts(const struct formula *formula, const double *inputs);

/* Text that parses to the same tree; with `inputs`, their values stand in place of their names. */
const char *formula_format(struct arena *arena, const struct formula *formula,
                           const double *inputs);

/* Whether the name can stand in a formula without braces around it. */
bool formula_name_is_bare(const char *name);
