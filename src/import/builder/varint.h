/* Numbers and texts in few bytes, so that what is kept of a file stays near the file's size. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "percore/base/heap.h"

/* Zeroed is empty. `at` must be freed. */
struct byte_buffer {
    uint8_t *at;
    size_t count;
};

void bytes_put_number(struct byte_buffer *bytes, uint64_t number);

/* It comes back exactly, and takes the less room the fewer digits it has. */
void bytes_put_real(struct byte_buffer *bytes, double real);

void bytes_put_block(struct byte_buffer *bytes, const void *block, size_t count);

/* These take what was put, and move `next` past it. A block is not copied. */
uint64_t bytes_take_number(const uint8_t **next);
double bytes_take_real(const uint8_t **next);
const void *bytes_take_block(const uint8_t **next, size_t *count);
