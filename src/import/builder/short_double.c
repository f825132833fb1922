#include "short_double.h"

#include <math.h>
#include <string.h>

#define LARGEST_DIGITS 1e15 /* A double holds every whole number up to this one. */

enum {
    /* A double is stored as its digits, its sign and a tag: its decimals, or one of these. */
    TAG_NAN = 6,
    TAG_RAW = 7,
    TAG_BITS = 3,
};

static const double powers_of_ten[TAG_NAN] = {1, 1e1, 1e2, 1e3, 1e4, 1e5};

void short_double_put(struct byte_buffer *buffer, double value)
{
    for (unsigned decimals = 0; decimals < TAG_NAN; decimals++) {
        const double digits = round(fabs(value) * powers_of_ten[decimals]);

        if (digits < LARGEST_DIGITS && digits / powers_of_ten[decimals] == fabs(value)) {
            varint_put(buffer, (2 * (uint64_t)digits + (value < 0)) << TAG_BITS | decimals);
            return;
        }
    }
    varint_put(buffer, isnan(value) ? TAG_NAN : TAG_RAW);
    if (!isnan(value))
        varint_put_bytes(buffer, &value, sizeof(value));
}

double short_double_take(struct byte_cursor *cursor)
{
    const uint64_t number = varint_take(cursor);
    const uint64_t tag = number % (1 << TAG_BITS), digits = number >> (TAG_BITS + 1);
    double value = NAN;

    if (tag < TAG_NAN)
        return (number >> TAG_BITS & 1 ? -1 : 1) * (double)digits / powers_of_ten[tag];
    if (tag == TAG_RAW)
        memcpy(&value, varint_take_bytes(cursor, &(size_t){0}), sizeof(value));
    return value;
}
