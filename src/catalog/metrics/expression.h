/*
 * Turns the expressions of Intel's and Linux's metric files into formulas. One grammar serves both:
 *
 * choice  = binary [ "if" binary "else" choice ]
 * binary  = signed { OPERATOR signed }, with from the loosest: | ^ & < > + - * / %
 * signed  = "-" signed | NUMBER | NAME | NAME "(" choice { "," choice } ")" | "(" choice ")"
 *
 * Constant parts are worked out at once, so the events of a branch that is never taken drop out.
 */
#pragma once

#include "percore/group/formula.h"

enum {
    EXPRESSION_LIMIT_BYTES = 256 << 10,
    EXPRESSION_DEPTH_LIMIT = 200,    /* parentheses, calls and references to other metrics */
    EXPRESSION_SIZE_LIMIT = 100000,  /* operands and operations, once references are replaced */
    EXPRESSION_WORK_LIMIT = 2000000, /* the same for all that one reader reads */
};

/* A formula, which is NULL after a failure. A branch that it shares counts each time. */
struct operand {
    const struct formula *formula;
    size_t size, height;
    bool is_unknown; /* A condition on it is left out of an "and" or "or". */
};

struct expression_name {
    const char *text;
    const char *function;           /* such as has_event, if the name is its argument; or NULL */
    const struct formula *dividend; /* what is divided by the name; or NULL */
};

/* Set the first four fields, and zero the rest. `resolve` may read further expressions. */
struct expression_reader {
    struct arena *arena;
    struct error *error;
    struct operand (*resolve)(void *context, const struct expression_name *name);
    void *context;
    size_t depth, work;
};

struct operand expression_read(struct expression_reader *reader, const char *text);

/* Counts the size of a finished formula as work. Fails past the limit. */
bool expression_charge(struct expression_reader *reader, size_t work);

/* Wraps a formula that shares no branches. */
struct operand operand_of(const struct formula *formula);
