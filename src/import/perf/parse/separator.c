/* perf stat -x takes any text for its separator, and quotes nothing. */
#include <ctype.h>
#include <string.h>

#include "count.h"

enum {
    LONGEST_SEPARATOR_BYTES = 8,
    MOST_WHOLE_DIGITS = 3, /* of a percentage */
};

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

static bool is_percentage(const char *text)
{
    const size_t whole = count_digits(text);

    return whole && whole <= MOST_WHOLE_DIGITS && (text[whole] == '.' || text[whole] == ',') &&
           count_digits(text + whole + 1) == 2 && !isalnum((unsigned char)text[whole + 3]);
}

const char *perf_find_separator(struct arena *arena, const char *line)
{
    for (const char *number = line; *(number += strcspn(number, "0123456789"));) {
        const char *const gap = number + count_digits(number);
        size_t length = 0;

        while (gap[length] && !isalnum((unsigned char)gap[length]))
            length++;
        /* A spreadsheet's quotes are no part of it. */
        if (length && length <= LONGEST_SEPARATOR_BYTES && length < (size_t)(number - line) &&
            memcmp(number - length, gap, length) == 0 && is_percentage(gap + length) &&
            *gap != '.' && !memchr(gap, '"', length))
            return arena_strndup(arena, gap, length);
        number = gap;
    }
    return NULL;
}
