#include "varint.h"

#include <math.h>
#include <string.h>

#define LARGEST_DIGITS 1e15 /* a double holds every whole number up to here */

enum {
    DIGIT_BITS = 7,
    HAS_MORE = 1 << DIGIT_BITS,

    /* A real is its digits, its sign and a tag, which is its number of decimals or one of these. */
    TAG_NAN = 6,
    TAG_RAW = 7,
    TAG_BITS = 3,
};

static const double powers_of_ten[TAG_NAN] = {1, 1e1, 1e2, 1e3, 1e4, 1e5};

void bytes_put_number(struct byte_buffer *bytes, uint64_t number)
{
    for (; number >= HAS_MORE; number >>= DIGIT_BITS)
        *HEAP_PUSH(bytes->at, bytes->count) = (uint8_t)(number | HAS_MORE);
    *HEAP_PUSH(bytes->at, bytes->count) = (uint8_t)number;
}

uint64_t bytes_take_number(const uint8_t **next)
{
    uint64_t number = 0;

    for (unsigned shift = 0;; shift += DIGIT_BITS) {
        const uint8_t byte = *(*next)++;

        number |= (uint64_t)(byte % HAS_MORE) << shift;
        if (byte < HAS_MORE)
            return number;
    }
}

void bytes_put_block(struct byte_buffer *bytes, const void *block, size_t count)
{
    bytes_put_number(bytes, count);
    for (size_t i = 0; i < count; i++)
        *HEAP_PUSH(bytes->at, bytes->count) = ((const uint8_t *)block)[i];
}

const void *bytes_take_block(const uint8_t **next, size_t *count)
{
    *count = bytes_take_number(next);
    *next += *count;
    return *next - *count;
}

void bytes_put_real(struct byte_buffer *bytes, double real)
{
    for (unsigned decimals = 0; decimals < TAG_NAN; decimals++) {
        const double digits = round(fabs(real) * powers_of_ten[decimals]);

        if (digits < LARGEST_DIGITS && digits / powers_of_ten[decimals] == fabs(real)) {
            bytes_put_number(bytes, (2 * (uint64_t)digits + (real < 0)) << TAG_BITS | decimals);
            return;
        }
    }
    bytes_put_number(bytes, isnan(real) ? TAG_NAN : TAG_RAW);
    if (!isnan(real))
        bytes_put_block(bytes, &real, sizeof(real));
}

double bytes_take_real(const uint8_t **next)
{
    const uint64_t number = bytes_take_number(next);
    const uint64_t tag = number % (1 << TAG_BITS), digits = number >> (TAG_BITS + 1);
    double real = NAN;

    if (tag < TAG_NAN)
        return (number >> TAG_BITS & 1 ? -1 : 1) * (double)digits / powers_of_ten[tag];
    if (tag == TAG_RAW)
        memcpy(&real, bytes_take_block(next, &(size_t){0}), sizeof(real));
    return real;
}
