/*
 * A bucket is one or more intervals of a timeline. It has three values for each cell: that of its
 * counts over the whole bucket, and those of its highest and lowest interval.
 */
#pragma once

#include "percore/metric/row.h"
#include "percore/snapshot/snapshot.h"

/*
 * A packed value is a float whose lowest byte is a mark. That is the coverage in percent for a
 * value, PACKED_ABSENCE plus the reason for an absent one, or 0 if no table had the cell.
 */
enum {
    PACKED_EXACT = 100,
    PACKED_ABSENCE = PACKED_EXACT,
    PACKED_MARK_MASK = 0xff,
};

enum bucket_value {
    BUCKET_WHOLE,
    BUCKET_HIGHEST,
    BUCKET_LOWEST,
    BUCKET_VALUE_COUNT,
};

/* A zeroed bucket is empty. */
struct bucket {
    struct period period;
    size_t interval_count;
    uint32_t (*cells)[BUCKET_VALUE_COUNT]; /* By column and then by row. The Total is column 0. */
    size_t cell_count;                     /* A column that appeared later is not among them. */
};

/* Makes room for so many cells. The new ones are 0. */
void bucket_reserve(struct bucket *bucket, size_t cell_count);
void bucket_free(struct bucket *bucket);

/* Keeps about five digits of the value. */
uint32_t bucket_pack(const struct cell *cell);
bool bucket_has_value(uint32_t packed);

/* Returns a packed value, or 0 if the bucket lacks the cell. */
uint32_t bucket_get(const struct bucket *bucket, size_t cell, enum bucket_value which);

/* Adds the period and the extremes of the bucket that follows. */
void bucket_extend(struct bucket *bucket, const struct bucket *next);
