#include "series.h"

/* A sample starts with these, above which stands the number of intervals that it skips. */
enum {
    HAS_COVERAGE = 1 << 0,
    HAS_WEIGHT = 1 << 1,
    HAS_WATCHED = 1 << 2,
    FLAG_BITS = 3,
};

void series_close(struct series *track)
{
    const struct import_sample *const sample = track->last;

    if (!sample)
        return;

    const unsigned flags = (sample->coverage != 1 ? HAS_COVERAGE : 0U) |
                           (sample->weight != 1 ? HAS_WEIGHT : 0U) |
                           (sample->watched_ns ? HAS_WATCHED : 0U);

    bytes_put_number(&track->earlier,
                     (sample->interval - track->next_interval) << FLAG_BITS | flags);
    bytes_put_real(&track->earlier, sample->value);
    if (flags & HAS_COVERAGE)
        bytes_put_real(&track->earlier, sample->coverage);
    if (flags & HAS_WEIGHT)
        bytes_put_real(&track->earlier, sample->weight);
    if (flags & HAS_WATCHED)
        bytes_put_number(&track->earlier, sample->watched_ns);
    track->next_interval = sample->interval + 1;
    track->last = NULL;
}

struct import_sample *series_add(struct arena *arena, struct series *track, size_t interval,
                                 double value)
{
    struct import_sample *const sample = track->last ?: ARENA_NEW(arena, struct import_sample, 1);

    series_close(track);
    *sample =
        (struct import_sample){.value = value, .coverage = 1, .weight = 1, .interval = interval};
    return track->last = sample;
}

struct series_reader series_start(const struct series *track)
{
    if (!track)
        return (struct series_reader){0};
    return (struct series_reader){.next = track->earlier.at,
                                  .end = track->earlier.at + track->earlier.count};
}

bool series_next(struct series_reader *reader, struct import_sample *sample)
{
    if (reader->next == reader->end)
        return false;

    const uint64_t head = bytes_take_number(&reader->next);

    sample->interval = reader->next_interval + (head >> FLAG_BITS);
    sample->value = bytes_take_real(&reader->next);
    sample->coverage = head & HAS_COVERAGE ? bytes_take_real(&reader->next) : 1;
    sample->weight = head & HAS_WEIGHT ? bytes_take_real(&reader->next) : 1;
    sample->watched_ns = head & HAS_WATCHED ? bytes_take_number(&reader->next) : 0;
    reader->next_interval = sample->interval + 1;
    return true;
}
