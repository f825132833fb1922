/* Stores numbers in as few bytes as they need, so that a run takes little more than its text. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A zeroed buffer is empty. Its owner frees `at`. */
struct byte_buffer {
    uint8_t *at;
    size_t count;
};

/* These append to the buffer. A double comes back exactly, and is short if it has few digits. */
void varint_put(struct byte_buffer *buffer, uint64_t number);
void varint_put_double(struct byte_buffer *buffer, double value);
void varint_put_bytes(struct byte_buffer *buffer, const void *bytes, size_t count);

/* These read what was appended, and move `next` past it. Bytes are returned without a copy. */
uint64_t varint_take(const uint8_t **next);
double varint_take_double(const uint8_t **next);
const void *varint_take_bytes(const uint8_t **next, size_t *count);
