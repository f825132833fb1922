#include "breakdown_columns.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/heap.h"

enum {
    SAMPLE_ROWS = 15,
    NEAREST_COLUMNS = 6, /* These are tried for a guess, and the first column. */
    GUESS_COST_BITS = 8,
};

static void list_columns(struct columns *columns, const struct breakdown_entry *entry)
{
    for (size_t i = 0, place = 0; i < entry->counter_count; i++, place++) {
        const uint32_t counter = entry->counts[i].counter;

        while (place < columns->count && columns->at[place].counter < counter)
            place++;
        if (place < columns->count && columns->at[place].counter == counter)
            continue;
        HEAP_PUSH(columns->at, columns->count)->counter = counter;
        memmove(columns->at + place + 1, columns->at + place,
                (columns->count - 1 - place) * sizeof(struct column));
        columns->at[place] = (struct column){.counter = counter};
    }
}

/* One column's counts in a few rows. */
struct sample {
    uint64_t counts[SAMPLE_ROWS];
};

/* The median is not misled by one large row that is unlike the others. */
static uint64_t median_ratio(const struct sample *column, const struct sample *from)
{
    uint64_t ratios[SAMPLE_ROWS] = {0};
    size_t count = 0;

    for (size_t row = 0; row < SAMPLE_ROWS; row++) {
        if (!from->counts[row])
            continue;

        const double exact = (double)column->counts[row] / (double)from->counts[row] * RATIO_OF_ONE;
        const uint64_t ratio = (uint64_t)MIN(exact, (double)INT64_MAX);
        size_t place = count++;

        for (; place && ratios[place - 1] > ratio; place--)
            ratios[place] = ratios[place - 1];
        ratios[place] = ratio;
    }
    return ratios[count / 2];
}

static void choose_guess(struct column *columns, const struct sample *samples, size_t index,
                         size_t row_count)
{
    const size_t sample_count = MIN(row_count, SAMPLE_ROWS);
    const uint64_t *const counts = samples[index].counts;
    size_t best_bits = 0, above_bits = 0;

    /* Unlike a distance, a plain count needs no bit for its sign. */
    for (size_t row = 0; row < sample_count; row++) {
        best_bits += (MAX(distance_bits(counts[row], 0), 1) - 1) * row_count;
        above_bits += (distance_bits(counts[row], row ? counts[row - 1] : 0) + 1) * row_count;
    }
    columns[index].guess = above_bits < best_bits ? GUESS_FROM_ABOVE : GUESS_NOTHING;
    best_bits = MIN(best_bits, above_bits);
    for (size_t i = 1; best_bits && i <= MIN(index, NEAREST_COLUMNS + 1); i++) {
        const size_t distance = i > NEAREST_COLUMNS ? index : i;
        const struct sample *const from = &samples[index - distance];
        const uint64_t ratios[] = {RATIO_OF_ONE, median_ratio(&samples[index], from)};

        for (const uint64_t *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++) {
            size_t bits = (GUESS_COST_BITS + distance_bits(*ratio, RATIO_OF_ONE)) * sample_count;

            for (size_t row = 0; row < sample_count; row++)
                bits += row_count * distance_bits(counts[row], scaled(from->counts[row], *ratio));
            if (bits < best_bits) {
                best_bits = bits;
                columns[index].guess = GUESS_FROM_COLUMN + distance - 1;
                columns[index].ratio = *ratio;
            }
        }
    }
}

struct columns columns_plan(const struct breakdown *breakdown, bool of_idle)
{
    struct columns columns = {0};
    const struct breakdown_entry **rows = NULL;
    size_t row_count = 0;

    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct breakdown_item *const item = &breakdown->items[i];

        for (size_t j = 0; (item->key.kind == KEY_IDLE) == of_idle && j < item->entry_count; j++) {
            *HEAP_PUSH(rows, row_count) = &item->entries[j];
            list_columns(&columns, &item->entries[j]);
        }
    }

    struct sample *const samples = must_have(calloc(columns.count + 1, sizeof(*samples)));
    const size_t sample_count = MIN(row_count, SAMPLE_ROWS);

    for (size_t i = 0; i < columns.count; i++) {
        for (size_t j = 0; j < sample_count; j++)
            samples[i].counts[j] =
                breakdown_entry_count(rows[j * row_count / sample_count], columns.at[i].counter);
        choose_guess(columns.at, samples, i, row_count);
    }
    free(samples);
    free((void *)rows);
    return columns;
}
