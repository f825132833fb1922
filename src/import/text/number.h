/* Reads numbers as tools print them, with the decimal mark and digit grouping of any locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define DIGITS "0123456789"
#define NUMBER_LIMIT 1e30  /* A number of this size or more counts as malformed. */
#define NUMBER_ID_DIGITS 9 /* An id has at most this many digits, so it fits in an int. */

/* The values are bits, so that the marks seen in several numbers can be collected in one mask. */
enum decimal_mark {
    MARK_UNKNOWN = 0,
    MARK_POINT = 1,
    MARK_COMMA = 2,
};

enum number_status {
    NUMBER_OK,
    NUMBER_NO_VALUE,  /* The text is empty, "-", "nan", "inf" or "nil". */
    NUMBER_AMBIGUOUS, /* The text is like "1,234", and the decimal mark is not known. */
    NUMBER_MALFORMED,
};

struct parsed_number {
    double value; /* NaN unless the status is NUMBER_OK */
    int decimals; /* not counting zeros at the end */
    enum number_status status;
};

/* Reads a number. `marks` are those seen nearby; they count only where the text is ambiguous. */
struct parsed_number number_read(const char *text, unsigned marks);

/* Reads a number from a tool that never groups digits, so that a point is the decimal mark. */
struct parsed_number number_read_plain(const char *text);

/* Returns the decimal mark that the number proves to be in use, or MARK_UNKNOWN. */
enum decimal_mark number_decimal_mark(const char *text);

/* Reads a text that is an id, such as the number of a CPU, and has nothing but digits. */
bool number_read_id(const char *text, unsigned *id);
