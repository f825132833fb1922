/*
 * Each total is stored as a varint of its gain since the snapshot before. A frame's first snapshot
 * is absolute, so a frame needs no other. Similar numbers lie side by side, where zstd finds them:
 * counters that are read together have the same times, and a reading's four times mostly agree.
 */
#include "batch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    FIELDS_PER_READING = 5,
};

/* The times of a reading, in the order in which a frame stores them. The counts follow. */
static const struct time_field {
    size_t offset;
    bool against_enabled; /* stored XORed with the gain of enabled_ns */
} time_fields[] = {
    {offsetof(struct reading, enabled_ns), false},
    {offsetof(struct reading, running_ns), true},
    {offsetof(struct reading, counted_ns), true},
    {offsetof(struct reading, watched_ns), true},
};

_Static_assert(sizeof(struct reading) == COUNT_OF(time_fields) * sizeof(uint64_t) + sizeof(uint128),
               "a new field of a reading needs a new version of the format");

static uint64_t *field_of(struct reading *reading, const struct time_field *field)
{
    return (uint64_t *)((char *)reading + field->offset);
}

static void reserve(struct batch *batch, size_t count)
{
    const size_t reading_count = count * batch->schema->reading_count;

    if (batch->time_capacity < count) {
        batch->time_capacity = MAX(count, 2 * batch->time_capacity);
        batch->times_ns =
            must_have(reallocarray(batch->times_ns, batch->time_capacity, sizeof(uint64_t)));
    }
    if (batch->reading_capacity < reading_count) {
        batch->reading_capacity = MAX(reading_count, 2 * batch->reading_capacity);
        batch->readings = must_have(
            reallocarray(batch->readings, batch->reading_capacity, sizeof(struct reading)));
    }
}

void batch_append(struct batch *batch, const struct snapshot *snapshot)
{
    const size_t width = snapshot->schema->reading_count;

    batch->schema = snapshot->schema;
    reserve(batch, batch->count + 1);
    memcpy(batch->readings + batch->count * width, snapshot->readings,
           width * sizeof(struct reading));
    batch->times_ns[batch->count++] = snapshot->time_ns;
}

void batch_copy_out(const struct batch *batch, size_t index, struct snapshot *snapshot)
{
    const struct snapshot inside = {batch->schema, batch->times_ns[index],
                                    batch->readings + index * batch->schema->reading_count, 0};

    snapshot_copy(snapshot, &inside);
}

void batch_free(struct batch *batch)
{
    free(batch->times_ns);
    free(batch->readings);
    *batch = (struct batch){0};
}

size_t batch_first_after(const struct batch *batch, uint64_t time_ns)
{
    size_t low = 0, high = batch->count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (batch->times_ns[middle] > time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void encode_field(const struct batch *batch, const struct time_field *field, size_t reading,
                         struct byte_buffer *buffer)
{
    uint64_t last = 0, last_enabled_ns = 0;

    for (size_t i = 0; i < batch->count; i++) {
        struct reading *const it = &batch->readings[i * batch->schema->reading_count + reading];
        const uint64_t mask = field->against_enabled ? it->enabled_ns - last_enabled_ns : 0;

        varint_put(buffer, (*field_of(it, field) - last) ^ mask);
        last = *field_of(it, field);
        last_enabled_ns = it->enabled_ns;
    }
}

static void encode_counts(const struct batch *batch, size_t reading, struct byte_buffer *buffer)
{
    uint128 last = 0;

    for (size_t i = 0; i < batch->count; i++) {
        const uint128 count = batch->readings[i * batch->schema->reading_count + reading].count;

        varint_put(buffer, count - last);
        last = count;
    }
}

void batch_encode(const struct batch *batch, struct byte_buffer *buffer)
{
    varint_put(buffer, batch->count);

    for (size_t i = 0; i < batch->count; i++)
        varint_put(buffer, batch->times_ns[i] - (i ? batch->times_ns[i - 1] : 0));
    for (const struct time_field *field = time_fields; field < time_fields + COUNT_OF(time_fields);
         field++)
        for (size_t reading = 0; reading < batch->schema->reading_count; reading++)
            encode_field(batch, field, reading, buffer);
    for (size_t reading = 0; reading < batch->schema->reading_count; reading++)
        encode_counts(batch, reading, buffer);
}

static void decode_field(struct batch *batch, const struct time_field *field, size_t reading,
                         struct byte_cursor *cursor)
{
    uint64_t total = 0, last_enabled_ns = 0;

    for (size_t i = 0; i < batch->count; i++) {
        struct reading *const it = &batch->readings[i * batch->schema->reading_count + reading];
        const uint64_t mask = field->against_enabled ? it->enabled_ns - last_enabled_ns : 0;

        total += varint_take(cursor) ^ mask;
        *field_of(it, field) = total;
        last_enabled_ns = it->enabled_ns;
    }
}

static void decode_counts(struct batch *batch, size_t reading, struct byte_cursor *cursor)
{
    uint128 total = 0;

    for (size_t i = 0; i < batch->count; i++) {
        total += varint_take_128(cursor);
        batch->readings[i * batch->schema->reading_count + reading].count = total;
    }
}

/* Fails unless the snapshots' times rise and stay within the limit. */
static bool decode_times(struct batch *batch, struct byte_cursor *cursor)
{
    uint64_t time_ns = 0;

    for (size_t i = 0; i < batch->count; i++) {
        const uint64_t gain_ns = varint_take(cursor);

        if ((i && !gain_ns) || gain_ns > BATCH_TIME_LIMIT_NS - time_ns)
            return false;
        batch->times_ns[i] = time_ns += gain_ns;
    }
    return true;
}

bool batch_decode(struct batch *batch, const struct schema *schema, const uint8_t *bytes,
                  size_t length)
{
    struct byte_cursor cursor = byte_cursor_over(bytes, length);
    const uint64_t count = varint_take(&cursor);

    batch->schema = schema;
    batch->count = 0;
    if (!count || count > BATCH_READING_LIMIT / schema->reading_count ||
        count * schema->reading_count * FIELDS_PER_READING > length)
        return false;
    reserve(batch, count);
    batch->count = count;

    const bool rising = decode_times(batch, &cursor);

    for (const struct time_field *field = time_fields; field < time_fields + COUNT_OF(time_fields);
         field++)
        for (size_t reading = 0; reading < schema->reading_count; reading++)
            decode_field(batch, field, reading, &cursor);
    for (size_t reading = 0; reading < schema->reading_count; reading++)
        decode_counts(batch, reading, &cursor);
    if (!rising || !byte_cursor_is_done(&cursor))
        batch->count = 0;
    return batch->count;
}
