/* The values of one event in one place, from interval to interval. */
#pragma once

#include <stdbool.h>

#include "varint.h"

/* What an event was in one place and interval. */
struct import_sample {
    double value;        /* NaN if it was not counted, or has no value */
    double coverage;     /* with no value, 1 means that there was nothing to count */
    double weight;       /* of a level: what its time counts for in a mean, beside other samples */
    uint64_t watched_ns; /* 0 for all of the interval */
    size_t interval;
};

/* Zeroed is empty. */
struct series {
    struct byte_buffer earlier;
    size_t next_interval;       /* the one after the last of the earlier samples */
    struct import_sample *last; /* it may still be changed; NULL once the track is closed */
};

/* Starts a sample with full coverage and weight, in a later interval than the last one's. */
struct import_sample *series_add(struct arena *arena, struct series *track, size_t interval,
                                 double value);

/* Puts the last sample among the earlier ones. */
void series_close(struct series *track);

/* A position among the earlier samples. It may be copied, to come back to. */
struct series_reader {
    const uint8_t *next, *end;
    size_t next_interval;
};

/* Accepts NULL, which has no samples. */
struct series_reader series_start(const struct series *track);

/* False after the last. */
bool series_next(struct series_reader *reader, struct import_sample *sample);
