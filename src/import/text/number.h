/* Numbers as tools print them, in any locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define NUMBER_LIMIT 1e30

/* As bits, so that the evidence of several numbers can be joined. */
enum decimal_mark {
    MARK_UNKNOWN = 0,
    MARK_POINT = 1,
    MARK_COMMA = 2,
};

enum number_status {
    NUMBER_OK,
    NUMBER_NO_VALUE,  /* "-", "nan" or "inf" */
    NUMBER_AMBIGUOUS, /* "1,234", where the decimal mark is not known */
    NUMBER_MALFORMED,
};

struct parsed_number {
    double value;
    int decimals; /* those that are needed to write it */
};

/* `marks` are those in use around it. They decide only what the text itself leaves open. */
enum number_status number_read(const char *text, unsigned marks, struct parsed_number *figure);

/* The decimal mark that a number shows to be in use, if any. */
enum decimal_mark number_decimal_mark(const char *text);

/* For tools that never group digits, so that a point is the decimal mark. */
enum number_status number_read_plain(const char *text, struct parsed_number *figure);

/* Only digits, at most nine of them. */
bool number_read_id(const char *text, unsigned *id);
