#include "varint.h"

#include <math.h>
#include <string.h>

#include "percore/base/heap.h"

#define LARGEST_DIGITS 1e15 /* A double holds every whole number up to this one. */

enum {
    DIGIT_BITS = 7,
    HAS_MORE = 1 << DIGIT_BITS,

    /* A double is stored as its digits, its sign and a tag: its decimals, or one of these. */
    TAG_NAN = 6,
    TAG_RAW = 7,
    TAG_BITS = 3,
};

static const double powers_of_ten[TAG_NAN] = {1, 1e1, 1e2, 1e3, 1e4, 1e5};

void varint_put(struct byte_buffer *buffer, uint64_t number)
{
    for (; number >= HAS_MORE; number >>= DIGIT_BITS)
        *HEAP_PUSH(buffer->at, buffer->count) = (uint8_t)(number | HAS_MORE);
    *HEAP_PUSH(buffer->at, buffer->count) = (uint8_t)number;
}

uint64_t varint_take(const uint8_t **next)
{
    uint64_t number = 0;

    for (unsigned shift = 0;; shift += DIGIT_BITS) {
        const uint8_t byte = *(*next)++;

        number |= (uint64_t)(byte % HAS_MORE) << shift;
        if (byte < HAS_MORE)
            return number;
    }
}

void varint_put_bytes(struct byte_buffer *buffer, const void *bytes, size_t count)
{
    varint_put(buffer, count);
    for (size_t i = 0; i < count; i++)
        *HEAP_PUSH(buffer->at, buffer->count) = ((const uint8_t *)bytes)[i];
}

const void *varint_take_bytes(const uint8_t **next, size_t *count)
{
    *count = varint_take(next);
    *next += *count;
    return *next - *count;
}

void varint_put_double(struct byte_buffer *buffer, double value)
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

double varint_take_double(const uint8_t **next)
{
    const uint64_t number = varint_take(next);
    const uint64_t tag = number % (1 << TAG_BITS), digits = number >> (TAG_BITS + 1);
    double value = NAN;

    if (tag < TAG_NAN)
        return (number >> TAG_BITS & 1 ? -1 : 1) * (double)digits / powers_of_ten[tag];
    if (tag == TAG_RAW)
        memcpy(&value, varint_take_bytes(next, &(size_t){0}), sizeof(value));
    return value;
}
