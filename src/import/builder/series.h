/* The values of one event in one place, from interval to interval. */
#pragma once

#include <stdbool.h>

#include "varint.h"

/* What an event was in one place and interval. */
struct sample {
    double value;        /* NaN if it was not counted, or has no value */
    double coverage;     /* with no value, 1 means that there was nothing to count */
    double weight;       /* of a level: what its time counts for in a mean, beside other samples */
    uint64_t watched_ns; /* 0 for all of the interval */
    size_t interval;
};

/* Zeroed is empty. */
struct track {
    struct bytes earlier;
    size_t next_interval; /* the one after the last of the earlier samples */
    struct sample *last;  /* it may still be changed; NULL once the track is closed */
};

/* Starts a sample with full coverage and weight, in a later interval than the last one's. */
struct sample *track_add(struct arena *arena, struct track *track, size_t interval, double value);

/* Puts the last sample among the earlier ones. */
void track_close(struct track *track);

/* A position among the earlier samples. It may be copied, to come back to. */
struct track_reader {
    const uint8_t *next, *end;
    size_t next_interval;
};

/* Accepts NULL, which has no samples. */
struct track_reader track_start(const struct track *track);

/* False after the last. */
bool track_next(struct track_reader *reader, struct sample *sample);
