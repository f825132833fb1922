/* Numbers as tools print them, in any locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define FIGURE_LIMIT 1e30

/* As bits, so that the evidence of several numbers can be joined. */
enum decimal_mark {
    MARK_UNKNOWN = 0,
    MARK_POINT = 1,
    MARK_COMMA = 2,
};

enum figure_fault {
    FIGURE_OK,
    FIGURE_NO_VALUE,  /* "-", "nan" or "inf" */
    FIGURE_AMBIGUOUS, /* "1,234", where the decimal mark is not known */
    FIGURE_MALFORMED,
};

struct figure {
    double value;
    int decimals; /* those that are needed to write it */
};

/* `marks` are those in use around it. They decide only what the text itself leaves open. */
enum figure_fault figure_read(const char *text, unsigned marks, struct figure *figure);

/* The decimal mark that a number shows to be in use, if any. */
enum decimal_mark figure_mark(const char *text);

/* For tools that never group digits, so that a point is the decimal mark. */
enum figure_fault figure_read_plain(const char *text, struct figure *figure);

/* Only digits, at most nine of them. */
bool figure_read_id(const char *text, unsigned *id);
