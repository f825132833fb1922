/* Stores numbers as unsigned LEB128, in as few bytes as they need. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed buffer is empty. Its owner frees `at`. */
struct byte_buffer {
    uint8_t *at;
    size_t count, capacity;
};

/* After a read that is not valid, `has_failed` is set, and reads give 0 or nothing. */
struct byte_cursor {
    const uint8_t *next;
    const uint8_t *end; /* NULL if this process wrote the bytes, and knows where they end */
    bool has_failed;
};

/* Returns room for more bytes at the end. The caller adds those that it uses to `count`. */
uint8_t *byte_buffer_reserve(struct byte_buffer *buffer, size_t more_bytes);
void byte_buffer_append(struct byte_buffer *buffer, const void *bytes, size_t count);

struct byte_cursor byte_cursor_over(const void *bytes, size_t count);
/* Whether every byte has been read, and no read has failed. */
bool byte_cursor_is_done(const struct byte_cursor *cursor);

/* These append to the buffer. Bytes are preceded by their number. */
void varint_put(struct byte_buffer *buffer, unsigned __int128 number);
void varint_put_bytes(struct byte_buffer *buffer, const void *bytes, size_t count);

/* These read what was appended. Bytes are returned without a copy. */
uint64_t varint_take(struct byte_cursor *cursor);
unsigned __int128 varint_take_128(struct byte_cursor *cursor);
const void *varint_take_bytes(struct byte_cursor *cursor, size_t *count);
