#include "number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"

enum {
    LONGEST_BYTES = 64,
    GROUP_DIGITS = 3,
    MOST_DECIMALS = 22, /* A double holds the powers of ten exactly up to this one. */
};

/* A number, cut at its separators: "1,234.5" has the parts "1", "234" and "5". */
struct parts {
    char digits[LONGEST_BYTES];
    size_t digit_count;
    size_t lengths[LONGEST_BYTES];
    int before[LONGEST_BYTES]; /* the separator before each part: '.', ',' or ' ' for any other */
    size_t count;
    bool negative;
    long exponent;
    bool has_exponent;
};

/* Returns the length of the separator with which the text starts, or 0 if there is none. */
static size_t separator_bytes(const char *text)
{
    static const char *const known[] = {".",      ",",      " ",      "'",   "\u00a0",
                                        "\u202f", "\u2009", "\u2019", "\xa0"};

    for (size_t i = 0; *text && i < COUNT_OF(known); i++)
        if (*text == *known[i] && text_starts_with(text, known[i]))
            return strlen(known[i]);
    return 0;
}

static bool split(const char *text, struct parts *parts)
{
    parts->digit_count = parts->count = 0;
    parts->negative = *text == '-';
    text += *text == '-' || *text == '+';
    if (strnlen(text, LONGEST_BYTES) == LONGEST_BYTES)
        return false;
    for (size_t gap = 0; !parts->count || gap; text += gap) {
        const size_t length = strspn(text, DIGITS);

        if (!length)
            return false;
        memcpy(parts->digits + parts->digit_count, text, length);
        parts->digit_count += length;
        parts->before[parts->count] = gap && strchr(".,", text[-1]) ? text[-1] : ' ';
        parts->lengths[parts->count++] = length;
        text += length;
        gap = separator_bytes(text);
    }
    parts->has_exponent = *text == 'e' || *text == 'E';
    parts->exponent = parts->has_exponent ? strtol(text + 1, NULL, 10) : 0;
    if (!parts->has_exponent)
        return !*text;

    const char *const digits = text + 1 + (text[1] == '-' || text[1] == '+');
    const size_t length = strspn(digits, DIGITS);

    return length && length <= GROUP_DIGITS && !digits[length];
}

/* Whether the first `count` parts are groups of digits. India has pairs before the last group. */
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

static struct parsed_number refuse(enum number_status status)
{
    return (struct parsed_number){.value = NAN, .status = status};
}

static struct parsed_number evaluate(const struct parts *parts, bool has_fraction)
{
    long decimals = (has_fraction ? (long)parts->lengths[parts->count - 1] : 0) - parts->exponent;
    char text[2 * LONGEST_BYTES];

    snprintf(text, sizeof(text), "%s%.*se%ld", parts->negative ? "-" : "", (int)parts->digit_count,
             parts->digits, -decimals);
    for (size_t i = parts->digit_count; i-- && parts->digits[i] == '0';)
        decimals--;

    const double value = strtod(text, NULL);

    if (fabs(value) >= NUMBER_LIMIT)
        return refuse(NUMBER_MALFORMED);
    decimals = decimals < 0 || value == 0 ? 0 : MIN(decimals, MOST_DECIMALS);
    return (struct parsed_number){value, (int)decimals, NUMBER_OK};
}

struct parsed_number number_read(const char *text, unsigned marks)
{
    struct parts parts;

    if (!split(text, &parts))
        return refuse(is_no_value(text) ? NUMBER_NO_VALUE : NUMBER_MALFORMED);

    const bool whole = may_be_whole(&parts), fraction = may_have_fraction(&parts);

    if (!whole && !fraction)
        return refuse(NUMBER_MALFORMED);
    if (whole && fraction && marks != MARK_POINT && marks != MARK_COMMA)
        return refuse(NUMBER_AMBIGUOUS);
    return evaluate(&parts, fraction && (!whole || marks == mark_of(parts.before[1])));
}

struct parsed_number number_read_plain(const char *text)
{
    /* A comma comes from a spreadsheet, which may have meant it for grouping or for decimals. */
    return number_read(text, strchr(text, ',') ? MARK_UNKNOWN : MARK_POINT);
}

bool number_read_id(const char *text, unsigned *id)
{
    const size_t length = strspn(text, DIGITS);

    *id = (unsigned)strtoul(text, NULL, 10);
    return length && length <= NUMBER_ID_DIGITS && !text[length];
}
