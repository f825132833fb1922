/* Parses, evaluates and prints formulas: LIKWID's language, plus first() and {braced names}. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "percore/base/arena.h"

enum {
    FORMULA_LENGTH_LIMIT = 8192, /* The bytes of a typed formula. */
    FORMULA_DEPTH_LIMIT = 64,    /* Its nested parentheses, calls, signs and powers. */
    FORMULA_EXPANDED_DEPTH_LIMIT = 512,
    FORMULA_HEIGHT_LIMIT = 8192, /* The height of any parsed tree, since walks of it recurse. */
    FORMULA_ARGUMENT_LIMIT = 512,
};

enum formula_kind {
    FORMULA_NUMBER,
    FORMULA_NAME,  /* a name that the binder has not yet replaced */
    FORMULA_INPUT, /* a name that stands for inputs[input] */
    FORMULA_CALL,  /* an operator or function */
    FORMULA_FIRST, /* a first(), of which the binder will keep one argument */
};

/* A node of a formula's tree. Nodes never change once built, so trees may share branches. */
struct formula {
    enum formula_kind kind;
    double number;
    const char *name; /* of a NAME or INPUT, without braces */
    size_t input;
    const struct formula_function *function;
    const struct formula **arguments; /* of a CALL or FIRST */
    size_t argument_count;
};

/* Returns NULL on a syntax error, an unknown function, or a formula too long or too deep. */
const struct formula *formula_parse(struct arena *arena, const char *text, struct error *error);

/*
 * Parses a bound formula that formula_format wrote. Expanding names such as best.clock makes it
 * longer and deeper than a typed formula may be. The caller must limit its length.
 */
const struct formula *formula_parse_expanded(struct arena *arena, const char *text,
                                             struct error *error);

/* These build nodes. A call's name must be an operator or function that takes so many arguments. */
const struct formula *formula_number(struct arena *arena, double number);
const struct formula *formula_name(struct arena *arena, const char *name);
const struct formula *formula_call(struct arena *arena, const char *name,
                                   const struct formula *const *arguments, size_t count);

/* Returns the node or its replacement, or NULL to stop the rewrite. */
typedef const struct formula *formula_rewriter(const struct formula *node, void *context);

/*
 * Copies the tree, passing each NAME and FIRST to `rewrite`, from left to right and arguments
 * before their parent. A replacement is not rewritten again. An if() whose condition is
 * then a number gives way to its branch. Returns NULL if `rewrite` does.
 */
const struct formula *formula_rewrite(struct arena *arena, const struct formula *formula,
                                      formula_rewriter *rewrite, void *context);

/* Calls `visit` for each NAME and INPUT, left to right. */
void formula_visit(const struct formula *formula,
                   void (*visit)(const struct formula *leaf, void *context), void *context);

/* Evaluates a tree without NAME or FIRST. Returns NaN if any step gives no finite number. */
double formula_evaluate(const struct formula *formula, const double *inputs);

/* Whether the formula has no value because a share() is far outside 0-100 %. */
bool formula_rejects_counts(const struct formula *formula, const double *inputs);

/* If the formula is a share(), returns by how many points that has changed its `value`; else 0. */
double formula_clamped_by(const struct formula *formula, const double *inputs, double value);

/* Returns text that parses to the same tree. With `inputs`, their values replace their names. */
const char *formula_format(struct arena *arena, const struct formula *formula,
                           const double *inputs);

/* Whether the name can stand in a formula without braces around it. */
bool formula_name_is_bare(const char *name);
