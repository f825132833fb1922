#include "number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "percore/base/text.h"

#define DIGITS "0123456789"

enum {
    LONGEST_BYTES = 64,
    GROUP_DIGITS = 3,
    MOST_ID_DIGITS = 9,
    MOST_DECIMALS = 22, /* a double holds the powers of ten up to here */
};

/* The runs of digits in a number, and what stands before each. */
struct parts {
    char digits[LONGEST_BYTES];
    size_t digit_count;
    size_t lengths[LONGEST_BYTES];
    int before[LONGEST_BYTES]; /* '.', ',' or, for any other separator, ' ' */
    size_t count;
    bool negative;
    long exponent;
    bool has_exponent;
};

/* The bytes of a space or an apostrophe that may stand between groups of digits; else 0. */
static size_t figure_gap_bytes(const char *text)
{
    static const char *const gaps[] = {" ", "'", "\u00a0", "\u202f", "\u2009", "\u2019", "\xa0"};

    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (*text == *gaps[i] && text_starts_with(text, gaps[i]))
            return strlen(gaps[i]);
    return 0;
}

static bool split(const char *text, struct parts *parts)
{
    parts->digit_count = parts->count = 0;
    parts->negative = *text == '-';
    text += *text == '-' || *text == '+';
    if (strnlen(text, LONGEST_BYTES) == LONGEST_BYTES)
        return false;
    for (int before = ' ';;) {
        const size_t length = strspn(text, DIGITS);

        if (!length)
            return false;
        memcpy(parts->digits + parts->digit_count, text, length);
        parts->digit_count += length;
        parts->before[parts->count] = before;
        parts->lengths[parts->count++] = length;
        text += length;
        before = *text == '.' || *text == ',' ? *text : ' ';

        const size_t gap = before == ' ' ? figure_gap_bytes(text) : 1;

        if (!gap)
            break;
        text += gap;
    }
    parts->has_exponent = *text == 'e' || *text == 'E';
    parts->exponent = 0;
    if (!parts->has_exponent)
        return !*text;

    const char *const digits = text + 1 + (text[1] == '-' || text[1] == '+');
    const size_t length = strspn(digits, DIGITS);

    parts->exponent = strtol(text + 1, NULL, 10);
    return length && length <= GROUP_DIGITS && !digits[length];
}

/* India has groups of two before the last. */
static bool is_grouped(const struct parts *parts, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (parts->before[i] != parts->before[1] || parts->lengths[i] > GROUP_DIGITS ||
            parts->lengths[i] < GROUP_DIGITS - (i + 1 < count))
            return false;
    return count == 1 || (parts->lengths[0] <= GROUP_DIGITS && parts->digits[0] != '0');
}

static bool may_be_whole(const struct parts *parts)
{
    return is_grouped(parts, parts->count) && (parts->count == 1 || !parts->has_exponent);
}

static bool may_have_fraction(const struct parts *parts)
{
    const size_t last = parts->count - 1;

    return last && parts->before[last] != ' ' && is_grouped(parts, last) &&
           (last == 1 || parts->before[last] != parts->before[1]);
}

static enum decimal_mark mark_of(int separator)
{
    return separator == '.' ? MARK_POINT : separator == ',' ? MARK_COMMA : MARK_UNKNOWN;
}

enum decimal_mark number_decimal_mark(const char *text)
{
    struct parts parts;

    if (!split(text, &parts) || may_be_whole(&parts) == may_have_fraction(&parts))
        return MARK_UNKNOWN;

    const enum decimal_mark last = mark_of(parts.before[parts.count - 1]);

    if (may_have_fraction(&parts) || !last)
        return last;
    return last == MARK_POINT ? MARK_COMMA : MARK_POINT;
}

static bool is_no_value(const char *text)
{
    text += *text == '-';
    return !*text || strcasecmp(text, "nan") == 0 || strcasecmp(text, "inf") == 0 ||
           strcmp(text, "nil") == 0;
}

static enum number_status evaluate(struct parts *parts, bool has_fraction,
                                   struct parsed_number *figure)
{
    long decimals = (has_fraction ? (long)parts->lengths[parts->count - 1] : 0) - parts->exponent;
    char text[2 * LONGEST_BYTES];

    snprintf(text, sizeof(text), "%s%.*se%ld", parts->negative ? "-" : "", (int)parts->digit_count,
             parts->digits, -decimals);
    for (size_t i = parts->digit_count; i-- && parts->digits[i] == '0';)
        decimals--;
    figure->value = strtod(text, NULL);
    figure->decimals = decimals < 0 || figure->value == 0 ? 0 : (int)MIN(decimals, MOST_DECIMALS);
    return fabs(figure->value) < NUMBER_LIMIT ? NUMBER_OK : NUMBER_MALFORMED;
}

enum number_status number_read(const char *text, unsigned marks, struct parsed_number *figure)
{
    struct parts parts;

    if (!split(text, &parts))
        return is_no_value(text) ? NUMBER_NO_VALUE : NUMBER_MALFORMED;

    const bool whole = may_be_whole(&parts), fraction = may_have_fraction(&parts);

    if (!whole && !fraction)
        return NUMBER_MALFORMED;
    if (whole && fraction && marks != MARK_POINT && marks != MARK_COMMA)
        return NUMBER_AMBIGUOUS;
    return evaluate(&parts, fraction && (!whole || marks == mark_of(parts.before[1])), figure);
}

enum number_status number_read_plain(const char *text, struct parsed_number *figure)
{
    /* Only a spreadsheet would have put a comma before three digits, and to what end is unclear. */
    return number_read(text, strchr(text, ',') ? MARK_UNKNOWN : MARK_POINT, figure);
}

bool number_read_id(const char *text, unsigned *id)
{
    const size_t length = strspn(text, DIGITS);

    *id = (unsigned)strtoul(text, NULL, 10);
    return length && length <= MOST_ID_DIGITS && !text[length];
}
