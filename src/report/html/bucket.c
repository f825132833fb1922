#include "percore/report/html/bucket.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

union float_bits {
    float value;
    uint32_t bits;
};

void bucket_reserve(struct bucket *bucket, size_t cell_count)
{
    if (cell_count <= bucket->cell_count)
        return;
    bucket->cells = must_have(reallocarray(bucket->cells, cell_count, sizeof(*bucket->cells)));
    memset(bucket->cells + bucket->cell_count, 0,
           (cell_count - bucket->cell_count) * sizeof(*bucket->cells));
    bucket->cell_count = cell_count;
}

void bucket_free(struct bucket *bucket)
{
    free(bucket->cells);
    *bucket = (struct bucket){0};
}

/* An estimate's coverage is neither 0 nor 100 %, so it is never rounded to those. */
static uint32_t mark_of(double coverage)
{
    return coverage < 1 ? (uint32_t)fmin(fmax(round(coverage * 100), 1), PACKED_EXACT - 1)
                        : PACKED_EXACT;
}

uint32_t bucket_pack(const struct cell *cell)
{
    if (cell->absence || fabs(cell->value) > FLT_MAX / 2)
        return PACKED_ABSENCE + (cell->absence ?: ABSENT_UNDEFINED);

    const union float_bits number = {(float)cell->value};
    const uint32_t rounded = (number.bits + PACKED_MARK_MASK / 2) & ~(uint32_t)PACKED_MARK_MASK;

    return rounded | mark_of(cell->coverage);
}

bool bucket_has_value(uint32_t packed)
{
    return packed && (packed & PACKED_MARK_MASK) <= PACKED_EXACT;
}

static float value_of(uint32_t packed)
{
    return (union float_bits){.bits = packed & ~(uint32_t)PACKED_MARK_MASK}.value;
}

uint32_t bucket_get(const struct bucket *bucket, size_t cell, enum bucket_value which)
{
    return cell < bucket->cell_count ? bucket->cells[cell][which] : 0;
}

/* `sign` is 1 for the higher and -1 for the lower. Any value beats an absence. */
static uint32_t extreme_of(uint32_t known, uint32_t next, float sign)
{
    if (!bucket_has_value(next))
        return known ?: next;
    return bucket_has_value(known) && sign * value_of(known) >= sign * value_of(next) ? known
                                                                                      : next;
}

void bucket_extend(struct bucket *bucket, const struct bucket *next)
{
    bucket_reserve(bucket, next->cell_count);
    for (size_t i = 0; i < next->cell_count; i++) {
        uint32_t *const cell = bucket->cells[i];

        cell[BUCKET_HIGHEST] = extreme_of(cell[BUCKET_HIGHEST], next->cells[i][BUCKET_HIGHEST], 1);
        cell[BUCKET_LOWEST] = extreme_of(cell[BUCKET_LOWEST], next->cells[i][BUCKET_LOWEST], -1);
    }
    if (!bucket->interval_count)
        bucket->period.from_ns = next->period.from_ns;
    bucket->period.to_ns = next->period.to_ns;
    bucket->interval_count += next->interval_count;
}
