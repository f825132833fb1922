#include "series.h"

/* The first varint of a sample holds these flags and, above them, the intervals that it skips. */
enum {
    HAS_COVERAGE = 1 << 0,
    HAS_WEIGHT = 1 << 1,
    HAS_WATCHED = 1 << 2,
    FLAG_BITS = 3,
};

void series_flush(struct series *series)
{
    const struct import_sample *const sample = series->last;

    if (!sample)
        return;

    const unsigned flags = (sample->coverage != 1 ? HAS_COVERAGE : 0U) |
                           (sample->weight != 1 ? HAS_WEIGHT : 0U) |
                           (sample->watched_ns ? HAS_WATCHED : 0U);

    varint_put(&series->encoded, (sample->interval - series->next_interval) << FLAG_BITS | flags);
    short_double_put(&series->encoded, sample->value);
    if (flags & HAS_COVERAGE)
        short_double_put(&series->encoded, sample->coverage);
    if (flags & HAS_WEIGHT)
        short_double_put(&series->encoded, sample->weight);
    if (flags & HAS_WATCHED)
        varint_put(&series->encoded, sample->watched_ns);
    series->next_interval = sample->interval + 1;
    series->last = NULL;
}

struct import_sample *series_add(struct arena *arena, struct series *series, size_t interval,
                                 double value)
{
    struct import_sample *const sample = series->last ?: ARENA_NEW(arena, struct import_sample, 1);

    series_flush(series);
    *sample = (struct import_sample){value, .coverage = 1, .weight = 1, .interval = interval};
    return series->last = sample;
}

struct series_reader series_start(const struct series *series)
{
    if (!series)
        return (struct series_reader){0};
    return (struct series_reader){.cursor =
                                      byte_cursor_over(series->encoded.at, series->encoded.count)};
}

bool series_next(struct series_reader *reader, struct import_sample *sample)
{
    if (byte_cursor_is_done(&reader->cursor))
        return false;

    const uint64_t head = varint_take(&reader->cursor);

    sample->interval = reader->next_interval + (head >> FLAG_BITS);
    sample->value = short_double_take(&reader->cursor);
    sample->coverage = head & HAS_COVERAGE ? short_double_take(&reader->cursor) : 1;
    sample->weight = head & HAS_WEIGHT ? short_double_take(&reader->cursor) : 1;
    sample->watched_ns = head & HAS_WATCHED ? varint_take(&reader->cursor) : 0;
    reader->next_interval = sample->interval + 1;
    return true;
}
