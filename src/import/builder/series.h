/* Stores the samples of one event in one column compactly, in the order of their intervals. */
#pragma once

#include <stdbool.h>

#include "percore/base/arena.h"
#include "short_double.h"

#define IMPORT_COVERAGE_STEPS 10000 /* Tools print a coverage in percent with two decimals. */

/* The value of an event in one column and one interval. */
struct import_sample {
    double value;        /* NaN if the event was not counted, or has no value */
    double coverage;     /* If the value is NaN, 1 means that there was nothing to count. */
    double weight;       /* In the mean of a level, the sample's time is multiplied by this. */
    uint64_t watched_ns; /* how long the event was measured; 0 means the whole interval */
    size_t interval;
};

/* A zeroed series is empty. Its last sample is encoded late, so that it can still be changed. */
struct series {
    struct byte_buffer encoded;
    size_t next_interval;       /* the interval after that of the last encoded sample */
    struct import_sample *last; /* NULL after series_flush */
};

/* Appends a sample with a coverage and weight of 1. Its interval must follow the last sample's. */
struct import_sample *series_add(struct arena *arena, struct series *series, size_t interval,
                                 double value);

/* Encodes the last sample. */
void series_flush(struct series *series);

/* A position among the encoded samples. A copy of it can be used to read from there again. */
struct series_reader {
    struct byte_cursor cursor;
    size_t next_interval;
};

/* Returns the position of the first sample. A series of NULL has no samples. */
struct series_reader series_start(const struct series *series);
bool series_next(struct series_reader *reader, struct import_sample *sample);
