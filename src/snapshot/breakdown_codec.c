/*
 * The entries are rows, and the counters columns. A column is mostly proportional to an earlier
 * one, as cycles are to time, so only its distance from that guess is stored.
 */
#include "percore/snapshot/breakdown_codec.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/heap.h"
#include "percore/snapshot/key_codec.h"
#include "percore/snapshot/key_dictionary.h"
#include "percore/snapshot/number_coder.h"

enum {
    RATIO_BITS = 16, /* after the binary point */
    RATIO_OF_ONE = 1 << RATIO_BITS,
    SAMPLE_ROWS = 15,
    NEAREST_COLUMNS = 6, /* These are tried for a guess, and the first column. */
    GUESS_COST_BITS = 8,
};

struct column {
    uint32_t counter;
    uint64_t distance; /* back to the column from which it is guessed; or 0 */
    uint64_t ratio;
    bool is_present;       /* in the last row */
    struct key_count last; /* The count is that of this row, and 0 if it has none. */
    struct flag_model presence, is_plain, covers_as_before;
    struct number_model counts, covered;
};

struct codec {
    struct number_coder coder;
    struct arena *arena; /* for what is read */
    size_t free_bytes;   /* what may still be read */
    enum key_quantity basis;
    struct column *columns;
    size_t column_count;

    const struct key_table *dictionary;
    struct byte_buffer keys_out; /* those that are not in the dictionary */
    struct byte_cursor keys_in;
    struct key last_key, last_known_key;

    struct flag_model is_known, has_cpu, has_same_columns;
    struct number_model sizes, counters, distances, ratios, key_numbers, entry_counts, cpus[2],
        estimates;
};

static uint64_t scaled(uint64_t count, uint64_t ratio)
{
    return (uint64_t)((uint128)count * ratio >> RATIO_BITS);
}

static void list_columns(struct codec *codec, const struct breakdown_entry *entry)
{
    for (size_t i = 0, place = 0; i < entry->counter_count; i++, place++) {
        const uint32_t counter = entry->counts[i].counter;

        while (place < codec->column_count && codec->columns[place].counter < counter)
            place++;
        if (place < codec->column_count && codec->columns[place].counter == counter)
            continue;
        HEAP_PUSH(codec->columns, codec->column_count)->counter = counter;
        memmove(codec->columns + place + 1, codec->columns + place,
                (codec->column_count - 1 - place) * sizeof(struct column));
        codec->columns[place] = (struct column){.counter = counter};
    }
}

/* One column's counts in a few rows. */
struct sample {
    uint64_t counts[SAMPLE_ROWS];
};

/* The median is not misled by `idle`, whose counts are large and unlike the others. */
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
    size_t best_bits = 0;

    /* Unlike a distance, a plain count needs no bit for its sign. */
    for (size_t row = 0; row < sample_count; row++)
        best_bits += (MAX(distance_bits(samples[index].counts[row], 0), 1) - 1) * row_count;
    for (size_t i = 1; best_bits && i <= MIN(index, NEAREST_COLUMNS + 1); i++) {
        const size_t distance = i > NEAREST_COLUMNS ? index : i;
        const struct sample *const from = &samples[index - distance];
        const uint64_t ratios[] = {RATIO_OF_ONE, median_ratio(&samples[index], from)};

        for (const uint64_t *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++) {
            size_t bits = (GUESS_COST_BITS + distance_bits(*ratio, RATIO_OF_ONE)) * sample_count;

            for (size_t row = 0; row < sample_count; row++)
                bits += row_count * distance_bits(samples[index].counts[row],
                                                  scaled(from->counts[row], *ratio));
            if (bits < best_bits) {
                best_bits = bits;
                columns[index].distance = distance;
                columns[index].ratio = *ratio;
            }
        }
    }
}

static void plan_columns(struct codec *codec, const struct breakdown *breakdown)
{
    const struct breakdown_item *const end = breakdown->items + breakdown->item_count;
    size_t row_count = 0, row = 0, taken = 0;

    for (const struct breakdown_item *item = breakdown->items; item < end; item++)
        for (size_t i = 0; i < item->entry_count; i++, row_count++)
            list_columns(codec, &item->entries[i]);

    struct sample *const samples = must_have(calloc(codec->column_count + 1, sizeof(*samples)));

    for (const struct breakdown_item *item = breakdown->items; item < end; item++) {
        for (size_t i = 0; i < item->entry_count; i++) {
            if (row++ * SAMPLE_ROWS < taken * row_count || taken == SAMPLE_ROWS)
                continue;
            for (size_t j = 0; j < codec->column_count; j++)
                samples[j].counts[taken] =
                    breakdown_entry_count(&item->entries[i], codec->columns[j].counter);
            taken++;
        }
    }
    for (size_t i = 1; i < codec->column_count; i++)
        choose_guess(codec->columns, samples, i, row_count);
    free(samples);
}

/* Counts memory or work against the limit. Returns false if the breakdown is not valid. */
static bool charge(struct codec *codec, uint64_t count, size_t item_bytes)
{
    codec->coder.has_failed |= count > codec->free_bytes / item_bytes;
    if (!codec->coder.has_failed)
        codec->free_bytes -= count * item_bytes;
    return !codec->coder.has_failed;
}

/* Gives the items of an array whose length has been coded. When writing, they exist already. */
static void *make_room(struct codec *codec, void *items, size_t *count, size_t item_bytes)
{
    if (!codec->coder.is_reading)
        return items;
    if (!charge(codec, *count, item_bytes))
        *count = 0;
    return arena_alloc(codec->arena, *count, item_bytes);
}

/* Codes a number from `*least` to below UINT32_MAX. The next in its list must be greater. */
static uint32_t code_rising(struct codec *codec, struct number_model *model, uint32_t number,
                            uint32_t *least)
{
    const uint64_t gap = code_number(&codec->coder, model, number - *least);

    codec->coder.has_failed |= gap >= UINT32_MAX - *least;
    *least += (uint32_t)gap + 1;
    return *least - 1;
}

static void code_columns(struct codec *codec)
{
    struct number_coder *const coder = &codec->coder;
    uint32_t least = 0;

    codec->column_count = code_number(coder, &codec->sizes, codec->column_count);
    codec->columns = make_room(codec, codec->columns, &codec->column_count, sizeof(struct column));
    for (size_t i = 0; i < codec->column_count && !coder->has_failed; i++) {
        struct column *const column = &codec->columns[i];

        column->counter = code_rising(codec, &codec->counters, column->counter, &least);
        column->distance = code_number(coder, &codec->distances, column->distance);
        if (column->distance)
            column->ratio = code_near(coder, &codec->ratios, column->ratio, RATIO_OF_ONE);
        column->is_present = true;
        coder->has_failed |= column->distance > i;
    }
}

/* Codes which columns a row has, and returns their number. */
static size_t code_presence(struct codec *codec, const struct breakdown_entry *entry)
{
    bool is_same = true;
    size_t count = 0;

    for (size_t i = 0, next = 0; i < codec->column_count; i++) {
        struct column *const column = &codec->columns[i];
        const bool has =
            next < entry->counter_count && entry->counts[next].counter == column->counter;

        is_same &= has == column->is_present;
        column->is_present = codec->coder.is_reading ? column->is_present : has;
        next += has;
    }
    is_same = code_flag(&codec->coder, &codec->has_same_columns, is_same);
    for (size_t i = 0; i < codec->column_count; i++) {
        struct column *const column = &codec->columns[i];

        if (!is_same)
            column->is_present = code_flag(&codec->coder, &column->presence, column->is_present);
        count += column->is_present;
    }
    return count;
}

/* Codes `estimates` and `covered`. Counters that were multiplexed together cover the same time. */
static void code_quality(struct codec *codec, struct column *column, struct key_count count,
                         uint64_t basis, uint64_t covered_before)
{
    struct number_coder *const coder = &codec->coder;
    struct key_count *const last = &column->last;

    last->covered = basis;
    if (code_flag(coder, &column->is_plain,
                  count.estimates == last->estimates && count.covered == basis))
        return;
    last->estimates = (uint32_t)code_number(coder, &codec->estimates, count.estimates);
    last->covered = code_flag(coder, &column->covers_as_before, count.covered == covered_before)
                        ? covered_before
                        : code_number(coder, &column->covered, count.covered);
}

static void code_counts(struct codec *codec, struct breakdown_entry *entry)
{
    struct number_coder *const coder = &codec->coder;
    uint64_t basis = 0;

    entry->counter_count = code_presence(codec, entry);
    entry->counts = make_room(codec, entry->counts, &entry->counter_count, sizeof(*entry->counts));
    if (!charge(codec, codec->column_count, 1))
        return;
    for (size_t i = 0, next = 0; i < codec->column_count; i++) {
        struct column *const column = &codec->columns[i];
        const uint64_t count = column->is_present ? entry->counts[next++].count : 0;

        if (!column->is_present)
            column->last.count = 0;
        else if (column->distance)
            column->last.count =
                code_near(coder, &column->counts, count,
                          scaled(codec->columns[i - column->distance].last.count, column->ratio));
        else
            column->last.count = code_number(coder, &column->counts, count);
        basis = column->counter == codec->basis ? column->last.count : basis;
    }
    for (size_t i = 0, next = 0; i < codec->column_count; i++) {
        struct column *const column = &codec->columns[i];

        if (!column->is_present)
            continue;
        column->last.counter = column->counter;
        code_quality(codec, column, entry->counts[next], basis,
                     next ? entry->counts[next - 1].covered : basis);
        if (coder->is_reading)
            entry->counts[next] = column->last;
        next++;
    }
}

static void code_key(struct codec *codec, struct key *key)
{
    struct number_coder *const coder = &codec->coder;
    size_t number = coder->is_reading ? NO_KEY : key_dictionary_find(codec->dictionary, key);

    if (code_flag(coder, &codec->is_known, number != NO_KEY)) {
        number = code_number(coder, &codec->key_numbers, number);
        coder->has_failed |= number >= codec->dictionary->count;
        if (!coder->is_reading || coder->has_failed)
            return;
        key_copy(codec->arena, &codec->last_known_key, &codec->dictionary->keys[number]);
        *key = codec->last_known_key;
    } else if (coder->is_reading) {
        key_decode(codec->arena, &codec->keys_in, &codec->last_key);
        coder->has_failed |= codec->keys_in.has_failed;
        *key = codec->last_key;
    } else {
        key_encode(&codec->keys_out, key, &codec->last_key);
        codec->last_key = *key;
    }
    /* Shared names count too, since whoever uses the key will compare or copy them. */
    charge(codec, key_name_bytes(key), 1);
}

static void code_item(struct codec *codec, struct breakdown_item *item)
{
    struct number_coder *const coder = &codec->coder;
    uint32_t least_cpu = 0;

    code_key(codec, &item->key);
    item->entry_count = 1 + code_number(coder, &codec->entry_counts, item->entry_count - 1);
    item->entries = make_room(codec, item->entries, &item->entry_count, sizeof(*item->entries));
    for (size_t i = 0; i < item->entry_count && !coder->has_failed; i++) {
        struct breakdown_entry entry = item->entries[i];

        if (i + 1 < item->entry_count || code_flag(coder, &codec->has_cpu, entry.cpu != NO_CPU))
            entry.cpu = code_rising(codec, &codec->cpus[i > 0], entry.cpu, &least_cpu);
        else
            entry.cpu = NO_CPU;
        code_counts(codec, &entry);
        if (coder->is_reading)
            item->entries[i] = entry;
    }
}

static void code_breakdown(struct codec *codec, struct breakdown *breakdown)
{
    codec->basis = breakdown_basis[breakdown->kind];
    codec->last_key = codec->last_known_key = key_idle();
    code_columns(codec);
    breakdown->item_count = code_number(&codec->coder, &codec->sizes, breakdown->item_count);
    breakdown->items =
        make_room(codec, breakdown->items, &breakdown->item_count, sizeof(*breakdown->items));
    for (size_t i = 0; i < breakdown->item_count && !codec->coder.has_failed; i++) {
        struct breakdown_item item = breakdown->items[i];

        code_item(codec, &item);
        if (codec->coder.is_reading)
            breakdown->items[i] = item;
    }
}

void breakdown_encode(struct byte_buffer *buffer, const struct breakdown *breakdown,
                      const struct key_table *dictionary)
{
    struct codec codec = {coder_for_writing(), .free_bytes = SIZE_MAX, .dictionary = dictionary};
    struct breakdown copy = *breakdown;

    if (!breakdown->item_count)
        return;
    plan_columns(&codec, breakdown);
    code_breakdown(&codec, &copy);
    varint_put_bytes(buffer, codec.keys_out.at, codec.keys_out.count);
    coder_finish_writing(&codec.coder, buffer);
    free(codec.keys_out.at);
    free(codec.columns);
}

bool breakdown_decode(struct arena *arena, struct byte_cursor cursor,
                      const struct key_table *dictionary, size_t limit_bytes,
                      struct breakdown *breakdown)
{
    size_t key_bytes;

    breakdown->item_count = 0;
    breakdown->items = ARENA_NEW(arena, struct breakdown_item, 0);
    if (byte_cursor_is_done(&cursor))
        return true;

    const void *const keys = varint_take_bytes(&cursor, &key_bytes);
    struct codec codec = {coder_for_reading(cursor), arena, limit_bytes, .dictionary = dictionary,
                          .keys_in = byte_cursor_over(keys, key_bytes)};

    code_breakdown(&codec, breakdown);
    return coder_finish_reading(&codec.coder) && byte_cursor_is_done(&codec.keys_in);
}
