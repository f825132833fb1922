/*
 * Packs flags and numbers into fractions of bytes, by adaptive arithmetic coding. Each function
 * writes its argument, or else reads what was written in its place, and returns the value. So one
 * description of a layout serves both ways. doc/recordings.md fixes every step for good.
 */
#pragma once

#include "percore/base/varint.h"

/* A model learns what is usual in one place of a layout. A zeroed model knows nothing yet. */
struct flag_model {
    uint8_t seen[2]; /* how often the flag was false, and true */
};

enum {
    MODELLED_STEPS = 4,
};

struct number_model {
    uint16_t mean_length; /* of recent numbers other than 0, in 16ths of a bit */
    struct flag_model is_zero, is_longer, goes_on[2][MODELLED_STEPS];
};

struct number_coder {
    bool is_reading;
    bool has_failed; /* What is read from here on is meaningless, so loops must end. */
    uint32_t low, high, point;
    uint64_t raw_bits; /* not yet written, or not yet used */
    unsigned raw_bit_count, padding_bytes;
    struct byte_buffer flags_out, raw_out;
    struct byte_cursor flags_in, raw_in;
};

struct number_coder coder_for_writing(void);
/* Appends what was coded to a buffer, and frees the coder. */
void coder_finish_writing(struct number_coder *coder, struct byte_buffer *buffer);

/* Takes all that the cursor has left. */
struct number_coder coder_for_reading(struct byte_cursor cursor);
/* Returns whether the bytes were valid, and all were used. */
bool coder_finish_reading(const struct number_coder *coder);

bool code_flag(struct number_coder *coder, struct flag_model *model, bool flag);
uint64_t code_number(struct number_coder *coder, struct number_model *model, uint64_t number);

/* A number takes less room the nearer it is to the guess. */
uint64_t code_near(struct number_coder *coder, struct number_model *model, uint64_t number,
                   uint64_t guess);

/* Returns the number of bits of what code_near would code, for choosing among guesses. */
unsigned distance_bits(uint64_t number, uint64_t guess);
