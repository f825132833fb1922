/*
 * A number is coded as its length in bits, which is much the same from one to the next, and its
 * bits below the top one. Those are noise, so they go raw into a second stream.
 */
#include "percore/snapshot/number_coder.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    /* A model forgets half at this count. So no flag is free, and a short input is soon read. */
    MOST_SEEN = 128,
    TOP_BYTE_SHIFT = 24,
    PADDING_BYTES = 3, /* The reader looks four bytes ahead, and the writer ends with one. */
    LENGTH_BITS = 6,
    MEAN_UNIT = 16,
    LONG_STEP = 8, /* A length this far from the mean starts a new mean. */
    RAW_PIECE_BITS = 32,
};

static uint8_t take_byte(struct byte_cursor *cursor)
{
    cursor->has_failed |= cursor->next == cursor->end;
    return cursor->has_failed ? 0 : *cursor->next++;
}

static void put_byte(struct byte_buffer *buffer, uint8_t byte)
{
    *byte_buffer_reserve(buffer, 1) = byte;
    buffer->count++;
}

static void read_flag_byte(struct number_coder *coder)
{
    coder->point = coder->point << 8 | take_byte(&coder->flags_in);
    coder->padding_bytes += coder->flags_in.has_failed;
    coder->has_failed |= coder->padding_bytes > PADDING_BYTES;
}

struct number_coder coder_for_writing(void)
{
    return (struct number_coder){.high = UINT32_MAX};
}

void coder_finish_writing(struct number_coder *coder, struct byte_buffer *buffer)
{
    put_byte(&coder->flags_out, (uint8_t)((coder->low >> TOP_BYTE_SHIFT) + 1));
    if (coder->raw_bit_count)
        put_byte(&coder->raw_out, (uint8_t)coder->raw_bits);
    varint_put_bytes(buffer, coder->flags_out.at, coder->flags_out.count);
    byte_buffer_append(buffer, coder->raw_out.at, coder->raw_out.count);
    free(coder->flags_out.at);
    free(coder->raw_out.at);
}

struct number_coder coder_for_reading(struct byte_cursor cursor)
{
    size_t count;
    const void *const flags = varint_take_bytes(&cursor, &count);
    struct number_coder coder = {.is_reading = true,
                                 .high = UINT32_MAX,
                                 .flags_in = byte_cursor_over(flags, count),
                                 .raw_in = cursor};

    for (size_t i = 0; i < sizeof(coder.point); i++)
        read_flag_byte(&coder);
    return coder;
}

bool coder_finish_reading(const struct number_coder *coder)
{
    return !coder->has_failed && coder->padding_bytes == PADDING_BYTES &&
           byte_cursor_is_done(&coder->raw_in);
}

bool code_flag(struct number_coder *coder, struct flag_model *model, bool flag)
{
    const uint32_t seen = (uint32_t)model->seen[false] + model->seen[true];
    const uint32_t middle =
        coder->low + (coder->high - coder->low) / (2 * seen + 2) * (2U * model->seen[true] + 1);

    if (coder->is_reading)
        flag = coder->point <= middle;
    if (flag)
        coder->high = middle;
    else
        coder->low = middle + 1;
    while (coder->low >> TOP_BYTE_SHIFT == coder->high >> TOP_BYTE_SHIFT) {
        if (coder->is_reading)
            read_flag_byte(coder);
        else
            put_byte(&coder->flags_out, (uint8_t)(coder->low >> TOP_BYTE_SHIFT));
        coder->low <<= 8;
        coder->high = coder->high << 8 | UINT8_MAX;
    }
    model->seen[flag]++;
    if (seen + 1 == MOST_SEEN) {
        model->seen[false] /= 2;
        model->seen[true] /= 2;
    }
    return flag;
}

/* Codes the lowest bits of a number, at most RAW_PIECE_BITS. */
static uint64_t code_raw(struct number_coder *coder, uint64_t bits, unsigned count)
{
    const uint64_t mask = (UINT64_C(1) << count) - 1;

    if (coder->is_reading) {
        for (; coder->raw_bit_count < count; coder->raw_bit_count += 8)
            coder->raw_bits |= (uint64_t)take_byte(&coder->raw_in) << coder->raw_bit_count;
        coder->has_failed |= coder->raw_in.has_failed;
        bits = coder->raw_bits;
        coder->raw_bits >>= count;
        coder->raw_bit_count -= count;
        return bits & mask;
    }
    coder->raw_bits |= (bits & mask) << coder->raw_bit_count;
    for (coder->raw_bit_count += count; coder->raw_bit_count >= 8; coder->raw_bit_count -= 8) {
        put_byte(&coder->raw_out, (uint8_t)coder->raw_bits);
        coder->raw_bits >>= 8;
    }
    return bits & mask;
}

static unsigned length_of(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

/* Codes a length from 1 to 64, as steps away from the usual one. */
static unsigned code_length(struct number_coder *coder, struct number_model *model, unsigned length)
{
    const unsigned usual = (model->mean_length + MEAN_UNIT / 2U) / MEAN_UNIT;
    unsigned reached, steps = 0;

    if (usual) {
        const bool is_longer = usual < 64 && code_flag(coder, &model->is_longer, length > usual);
        struct flag_model *const goes_on = model->goes_on[is_longer];

        for (reached = usual + is_longer;
             reached != (is_longer ? 64 : 1) &&
             code_flag(coder, &goes_on[MIN(steps, MODELLED_STEPS - 1)], reached != length);
             steps++)
            reached = is_longer ? reached + 1 : reached - 1;
    } else {
        reached = 1 + (unsigned)code_raw(coder, length - 1, LENGTH_BITS);
    }
    model->mean_length =
        (uint16_t)(usual && steps < LONG_STEP ? (3U * model->mean_length + reached * MEAN_UNIT) / 4
                                              : reached * MEAN_UNIT);
    return reached;
}

uint64_t code_number(struct number_coder *coder, struct number_model *model, uint64_t number)
{
    if (code_flag(coder, &model->is_zero, !number))
        return 0;

    const unsigned top = code_length(coder, model, length_of(number)) - 1;
    uint64_t coded = UINT64_C(1) << top | code_raw(coder, number, MIN(top, RAW_PIECE_BITS));

    if (top > RAW_PIECE_BITS)
        coded |= code_raw(coder, number >> RAW_PIECE_BITS, top - RAW_PIECE_BITS) << RAW_PIECE_BITS;
    return coded;
}

/* Numbers the differences 0, -1, 1, -2 and so on from 0. */
static uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

uint64_t code_near(struct number_coder *coder, struct number_model *model, uint64_t number,
                   uint64_t guess)
{
    const uint64_t coded = code_number(coder, model, zigzag(number - guess));

    return guess + (coded >> 1 ^ -(coded & 1));
}

unsigned distance_bits(uint64_t number, uint64_t guess)
{
    return length_of(zigzag(number - guess));
}
