#include "timeline_part.h"

#include <endian.h>
#include <stdlib.h>

#include "percore/base/number.h"
#include "percore/report/json.h"
#include "report/json_items.h"

/* The length is a multiple of 3, so there is no padding. */
static json_t *from_bytes(const uint8_t *bytes, size_t length)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *const text = must_have(calloc(length / 3 * 4 + 1, 1)), *next = text;

    for (size_t i = 0; i < length; i += 3) {
        const uint32_t bits = (uint32_t)(bytes[i] << 16 | bytes[i + 1] << 8 | bytes[i + 2]);

        for (int shift = 18; shift >= 0; shift -= 6)
            *next++ = digits[bits >> shift & 63];
    }

    json_t *const string = json_string(text);

    free(text);
    return string;
}

static bool has_joined_intervals(const struct timeline_content *timeline)
{
    for (size_t i = 0; i < timeline->bucket_count; i++)
        if (timeline->buckets[i].interval_count > 1)
            return true;
    return false;
}

/* Returns a cell's values over time, or one number if they are all the same. */
static json_t *from_cell(const struct timeline_content *timeline, size_t cell, size_t value_count)
{
    const uint32_t first = bucket_get(timeline->buckets, cell, BUCKET_WHOLE);
    const size_t word_count = (value_count * timeline->bucket_count + 2) / 3 * 3;
    uint32_t *const words = must_have(calloc(word_count + 1, sizeof(*words))), *next = words;
    bool is_steady = true;

    for (enum bucket_value which = 0; which < value_count; which++) {
        for (size_t i = 0; i < timeline->bucket_count; i++) {
            const uint32_t packed = bucket_get(&timeline->buckets[i], cell, which);

            is_steady = is_steady && packed == first;
            *next++ = htobe32(packed);
        }
    }

    json_t *const values =
        is_steady ? json_integer(first) : from_bytes((uint8_t *)words, word_count * sizeof(*words));

    free(words);
    return values;
}

static json_t *from_rows(const struct timeline_content *timeline, size_t value_count)
{
    json_t *const rows = must_have(json_array());

    for (size_t row = 0; row < timeline->rows.count; row++) {
        json_t *const cells = must_have(json_array());

        for (size_t column = 0; column <= timeline->columns.count; column++)
            append(cells, from_cell(timeline, column * timeline->rows.count + row, value_count));
        append(rows, cells);
    }
    return rows;
}

static json_t *from_buckets(const struct timeline_content *timeline)
{
    json_t *const buckets = must_have(json_array());

    for (size_t i = 0; i < timeline->bucket_count; i++) {
        const struct bucket *const it = &timeline->buckets[i];

        append(buckets,
               json_pack("[ffI]", seconds_from_ns(it->period.from_ns),
                         seconds_from_ns(it->period.to_ns), (json_int_t)it->interval_count));
    }
    return buckets;
}

static json_t *from_names(struct arena *arena, const char *const *names, size_t count)
{
    json_t *const array = must_have(json_array());

    for (size_t i = 0; i < count; i++)
        append(array, json_from_text(arena, names[i]));
    return array;
}

json_t *part_of_timeline(const struct timeline_content *timeline)
{
    const bool is_joined = has_joined_intervals(timeline);
    json_t *const part = must_have(json_object());
    struct arena arena = {0};

    set(part, "type", json_string("timeline"));
    set(part, "group", json_from_text(&arena, timeline->group));
    set(part, "by", json_string(by_names[timeline->by]));
    set(part, "names", from_names(&arena, timeline->rows.names, timeline->rows.count));
    set(part, "columns", from_names(&arena, timeline->columns.names, timeline->columns.count));
    set(part, "absences", from_names(&arena, absence_names, ABSENCE_COUNT));
    set(part, "is_joined", json_boolean(is_joined));
    set(part, "lacks_counts", json_boolean(timeline->lacks_counts));
    set(part, "lacks_columns", json_boolean(timeline->lacks_columns));
    set(part, "buckets", from_buckets(timeline));
    set(part, "rows", from_rows(timeline, is_joined ? BUCKET_VALUE_COUNT : 1));
    arena_free(&arena);
    return part;
}
