/*
 * A live run's length is not known in advance, and ratios of short buckets do not give those of a
 * long one. So buckets of all widths are filled side by side: those of each level are twice as wide
 * as those of the level before. Once the finest level has too many, it is dropped. A level keeps
 * only one snapshot, that at which its open bucket began.
 */
#include "percore/report/html/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/index.h"

enum {
    LEVEL_LIMIT = 66, /* one for each bit of a time, and two that only take what the others close */
    KEY_COLUMN_LIMIT = 64,
};

struct bucket_level {
    struct snapshot start;
    struct bucket open;
    struct bucket *closed;
    size_t closed_count;
};

struct timeline {
    struct arena arena;
    struct timeline_content content;
    struct name_index column_numbers;
    uint64_t origin_ns, width_ns;
    uint64_t slot; /* The last interval lies so many widths of level 0 after the origin. */
    size_t bucket_limit;
    struct bucket_level levels[LEVEL_LIMIT];
    size_t finest, level_count;
};

struct timeline *timeline_new(uint64_t width_ns, size_t bucket_limit)
{
    struct timeline *const timeline = must_have(calloc(1, sizeof(*timeline)));

    timeline->width_ns = MAX(width_ns, 1);
    timeline->bucket_limit = bucket_limit;
    timeline->level_count = 1;
    return timeline;
}

static void free_level(struct bucket_level *level)
{
    for (size_t i = 0; i < level->closed_count; i++)
        bucket_free(&level->closed[i]);
    bucket_free(&level->open);
    snapshot_free(&level->start);
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = timeline->finest; i < timeline->level_count; i++)
        free_level(&timeline->levels[i]);
    arena_free(&timeline->arena);
    free(timeline);
}

/* percore's own groups have a metric for each event that matters. */
static bool shows_events(const struct schema *schema, const struct bound_group *group)
{
    return schema->origin || !group->metric_count;
}

static size_t count_rows(const struct table *table)
{
    return table->row_count[ROW_METRIC] +
           (shows_events(table->schema, table->group) ? table->row_count[ROW_EVENT] : 0);
}

static const struct row *row_at(const struct table *table, size_t index)
{
    const size_t metric_count = table->row_count[ROW_METRIC];

    return index < metric_count ? &table->rows[ROW_METRIC][index]
                                : &table->rows[ROW_EVENT][index - metric_count];
}

static bool may_have_value(const struct cell *cell)
{
    return cell->absence != ABSENT_SHARED && cell->absence != ABSENT_UNSUPPORTED &&
           cell->absence != ABSENT_DENIED;
}

size_t timeline_count_cells(const struct table *table)
{
    size_t count = 0;

    for (size_t i = 0; i < count_rows(table); i++) {
        count += may_have_value(&row_at(table, i)->stats[STAT_TOTAL]);
        for (size_t column = 0; column < table->column_count; column++)
            count += may_have_value(&row_at(table, i)->cells[column]);
    }
    return count;
}

static void add_name(struct timeline *timeline, struct name_list *list, const char *name)
{
    *ARENA_PUSH(&timeline->arena, list->names, list->count) = arena_strdup(&timeline->arena, name);
}

static void begin(struct timeline *timeline, const struct table *table)
{
    struct timeline_content *const content = &timeline->content;

    content->group = arena_strdup(&timeline->arena, table->group->group->name);
    content->by = table->by;
    timeline->origin_ns = table->from_ns;
    for (size_t i = 0; i < count_rows(table); i++)
        add_name(timeline, &content->rows, row_at(table, i)->name);
}

/* Returns the number of a table's column in the timeline, from 1; or 0 if there is no room. */
static size_t number_column(struct timeline *timeline, const struct table *table, size_t index)
{
    struct name_list *const columns = &timeline->content.columns;
    const char *const name = table->columns[index].name;

    if (index < columns->count && strcmp(columns->names[index], name) == 0)
        return index + 1;

    const size_t *const number = name_index_find(&timeline->column_numbers, name);

    if (number)
        return *number;
    if (by_is_key(table->by) && columns->count >= KEY_COLUMN_LIMIT) {
        timeline->content.lacks_columns = true;
        return 0;
    }
    add_name(timeline, columns, name);
    *name_index_slot(&timeline->arena, &timeline->column_numbers, name) =
        ARENA_COPY(&timeline->arena, &columns->count, 1);
    return columns->count;
}

/* Returns the table's row that has the name of one of the timeline's, or NULL. */
static const struct row *find_row(const struct table *table, const struct name_list *rows,
                                  size_t index)
{
    const size_t count = count_rows(table);

    for (size_t i = 0; i < count; i++) {
        const struct row *const row = row_at(table, (index + i) % count);

        if (strcmp(row->name, rows->names[index]) == 0)
            return row;
    }
    return NULL;
}

static void set_values(uint32_t *values, const struct cell *cell)
{
    values[BUCKET_WHOLE] = values[BUCKET_HIGHEST] = values[BUCKET_LOWEST] = bucket_pack(cell);
}

static struct bucket bucket_of_table(struct timeline *timeline, const struct table *table)
{
    const struct name_list *const rows = &timeline->content.rows;
    struct bucket bucket = {{table->from_ns, table->to_ns}, .interval_count = 1};
    size_t *const numbers = must_have(calloc(table->column_count + 1, sizeof(*numbers)));

    if (!timeline->content.group)
        begin(timeline, table);
    for (size_t i = 0; i < table->column_count; i++)
        numbers[i] = number_column(timeline, table, i);
    bucket_reserve(&bucket, (timeline->content.columns.count + 1) * rows->count);
    for (size_t index = 0; index < rows->count; index++) {
        const struct row *const row = find_row(table, rows, index);

        if (row)
            set_values(bucket.cells[index], &row->stats[STAT_TOTAL]);
        for (size_t i = 0; row && i < table->column_count; i++)
            if (numbers[i])
                set_values(bucket.cells[numbers[i] * rows->count + index], &row->cells[i]);
    }
    free(numbers);
    return bucket;
}

static struct bucket bucket_between(struct timeline *timeline, const struct snapshot *from,
                                    const struct snapshot *to, const struct bound_group *group,
                                    enum by by)
{
    struct bound_group shown = *group;
    struct arena arena = {0};

    if (!shows_events(to->schema, group))
        shown.shown_event_count = 0; /* This halves the time that an interval takes. */

    const struct bucket bucket =
        bucket_of_table(timeline, table_build(&arena, from, to, &shown, by));

    arena_free(&arena);
    return bucket;
}

static void set_whole_values(struct timeline *timeline, struct bucket_level *level,
                             const struct snapshot *end)
{
    const struct timeline_content *const content = &timeline->content;
    const struct bound_group *const group =
        end ? schema_find_group(end->schema, content->group) : NULL;
    struct bucket *const open = &level->open;
    struct bucket whole = {0};

    if (open->interval_count > 1 && group)
        whole = bucket_between(timeline, &level->start, end, group, content->by);
    for (size_t i = 0; i < open->cell_count; i++)
        open->cells[i][BUCKET_WHOLE] =
            bucket_get(open->interval_count > 1 ? &whole : open, i, BUCKET_HIGHEST);
    bucket_free(&whole);
}

/* Closes a level's open bucket, which becomes a part of that of the next level. */
static void close_bucket(struct timeline *timeline, size_t index, const struct snapshot *end)
{
    struct bucket_level *const level = &timeline->levels[index], *const next = level + 1;

    set_whole_values(timeline, level, end);
    if (index + 1 == timeline->level_count) {
        timeline->level_count++;
        snapshot_swap(&next->start, &level->start);
    }
    if (end)
        snapshot_copy(&level->start, end);
    bucket_extend(&next->open, &level->open);
    *ARENA_PUSH(&timeline->arena, level->closed, level->closed_count) = level->open;
    level->open = (struct bucket){0};
}

static void drop_finest_level(struct timeline *timeline)
{
    free_level(&timeline->levels[timeline->finest++]);
}

/* An interval belongs to the bucket that holds its middle, since samples are never quite on time.
 */
static void add(struct timeline *timeline, struct bucket interval, const struct snapshot *from)
{
    const uint64_t middle_ns = interval.period.from_ns / 2 + interval.period.to_ns / 2;
    const uint64_t slot =
        (MAX(middle_ns, timeline->origin_ns) - timeline->origin_ns) / timeline->width_ns;

    if (!timeline->levels[timeline->finest].open.interval_count) {
        timeline->slot = slot;
        if (from)
            snapshot_copy(&timeline->levels[0].start, from);
    }
    for (size_t i = timeline->finest; i < LEVEL_LIMIT - 2 && slot >> i != timeline->slot >> i; i++)
        close_bucket(timeline, i, from);
    while (timeline->levels[timeline->finest].closed_count >= timeline->bucket_limit)
        drop_finest_level(timeline);
    timeline->slot = slot;
    bucket_extend(&timeline->levels[timeline->finest].open, &interval);
    bucket_free(&interval);
}

void timeline_add_interval(struct timeline *timeline, const struct snapshot *from,
                           const struct snapshot *to, const struct bound_group *group, enum by by)
{
    add(timeline, bucket_between(timeline, from, to, group, by), from);
}

void timeline_add_table(struct timeline *timeline, const struct table *table)
{
    timeline->content.lacks_counts = true;
    add(timeline, bucket_of_table(timeline, table), NULL);
}

void timeline_add_bucket(struct timeline *timeline, const struct table *table)
{
    struct bucket_level *const level = timeline->levels;
    const struct bucket bucket = bucket_of_table(timeline, table);

    *ARENA_PUSH(&timeline->arena, level->closed, level->closed_count) = bucket;
}

const struct timeline_content *timeline_end(struct timeline *timeline, const struct snapshot *last,
                                            size_t bucket_limit)
{
    struct bucket_level *level = &timeline->levels[timeline->finest];

    while (level->open.interval_count) {
        close_bucket(timeline, timeline->finest, last);
        if (level->closed_count > bucket_limit) {
            drop_finest_level(timeline);
            level++;
        }
    }
    timeline->content.buckets = level->closed;
    timeline->content.bucket_count = level->closed_count;
    return &timeline->content;
}
