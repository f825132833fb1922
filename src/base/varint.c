#include "percore/base/varint.h"

#include <stdlib.h>
#include <string.h>

#include "percore/base/arena.h"

enum {
    DIGIT_BITS = 7,
    HAS_MORE = 1 << DIGIT_BITS,
    LONGEST_BYTES = 128 / DIGIT_BITS + 1,
};

uint8_t *byte_buffer_reserve(struct byte_buffer *buffer, size_t more_bytes)
{
    if (buffer->capacity - buffer->count <= more_bytes) {
        buffer->capacity = buffer->count + buffer->count / 2 + more_bytes + 1;
        buffer->at = must_have(realloc(buffer->at, buffer->capacity));
    }
    return buffer->at + buffer->count;
}

void byte_buffer_append(struct byte_buffer *buffer, const void *bytes, size_t count)
{
    if (count)
        memcpy(byte_buffer_reserve(buffer, count), bytes, count);
    buffer->count += count;
}

struct byte_cursor byte_cursor_over(const void *bytes, size_t count)
{
    const uint8_t *const start = count ? bytes : (const void *)"";

    return (struct byte_cursor){start, start + count, false};
}

bool byte_cursor_is_done(const struct byte_cursor *cursor)
{
    return !cursor->has_failed && cursor->next == cursor->end;
}

void varint_put(struct byte_buffer *buffer, unsigned __int128 number)
{
    uint8_t *end = byte_buffer_reserve(buffer, LONGEST_BYTES);

    for (; number >= HAS_MORE; number >>= DIGIT_BITS)
        *end++ = (uint8_t)(number | HAS_MORE);
    *end++ = (uint8_t)number;
    buffer->count = (size_t)(end - buffer->at);
}

void varint_put_bytes(struct byte_buffer *buffer, const void *bytes, size_t count)
{
    varint_put(buffer, count);
    byte_buffer_append(buffer, bytes, count);
}

static unsigned __int128 take(struct byte_cursor *cursor, unsigned bits)
{
    unsigned __int128 number = 0;

    for (unsigned shift = 0; shift < bits && cursor->next != cursor->end && !cursor->has_failed;
         shift += DIGIT_BITS) {
        number |= (unsigned __int128)(*cursor->next % HAS_MORE) << shift;
        if (*cursor->next++ < HAS_MORE)
            return number;
    }
    cursor->has_failed = true;
    return 0;
}

uint64_t varint_take(struct byte_cursor *cursor)
{
    return (uint64_t)take(cursor, 64);
}

unsigned __int128 varint_take_128(struct byte_cursor *cursor)
{
    return take(cursor, 128);
}

const void *varint_take_bytes(struct byte_cursor *cursor, size_t *count)
{
    *count = varint_take(cursor);
    if (cursor->end && *count > (size_t)(cursor->end - cursor->next)) {
        cursor->has_failed = true;
        *count = 0;
    }
    cursor->next += *count;
    return cursor->next - *count;
}
