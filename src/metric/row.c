#include "percore/metric/row.h"

#include <math.h>
#include <string.h>

#include "percore/base/text.h"

const char *const stat_titles[STAT_COUNT] = {"Total", "Min", "Max", "Avg"};
const char *const stat_keys[STAT_COUNT] = {"total", "min", "max", "avg"};
const char *const row_kind_names[ROW_KIND_COUNT] = {"event", "metric"};

void row_summarise_columns(struct row *row, size_t column_count)
{
    struct cell *const stats = row->stats;
    size_t count = 0;

    stats[STAT_AVG] = (struct cell){.spread = NAN};
    for (const struct cell *cell = row->cells; cell < row->cells + column_count; cell++) {
        if (cell->absence)
            continue;
        if (!count || cell->value < stats[STAT_MIN].value)
            stats[STAT_MIN] = *cell;
        if (!count || cell->value > stats[STAT_MAX].value)
            stats[STAT_MAX] = *cell;
        stats[STAT_AVG].value += cell->value;
        stats[STAT_AVG].coverage += cell->coverage;
        count++;
    }
    if (count) {
        stats[STAT_AVG].value /= (double)count;
        stats[STAT_AVG].coverage /= (double)count;
        if (!isfinite(stats[STAT_AVG].value))
            stats[STAT_AVG].absence = ABSENT_UNDEFINED;
    } else {
        stats[STAT_MIN].absence = stats[STAT_TOTAL].absence
                                      ?: column_count ? row->cells[0].absence
                                                      : ABSENT_UNDEFINED;
        stats[STAT_MAX] = stats[STAT_AVG] = stats[STAT_MIN];
    }
}

static void merge_cell(struct cell *cell, const struct cell *other)
{
    if (!cell->absence && !other->absence)
        *cell = (struct cell){.absence = ABSENT_UNDEFINED};
    else if (!other->absence || cell->absence == ABSENT_UNSUPPORTED)
        *cell = *other;
}

void row_merge_variant(struct row *row, const struct row *variant, size_t column_count)
{
    for (size_t i = 0; i < column_count; i++)
        merge_cell(&row->cells[i], &variant->cells[i]);
    merge_cell(&row->stats[STAT_TOTAL], &variant->stats[STAT_TOTAL]);
}

bool row_hides_unit(const struct row *row)
{
    return row->label.unit && *row->label.unit && strcmp(row->label.title, row->name) == 0;
}

const char *row_name_with_unit(struct arena *arena, const struct row *row)
{
    return row_hides_unit(row) ? arena_printf(arena, "%s [%s]", row->name, row->label.unit)
                               : row->name;
}

bool row_has_value(const struct row *row)
{
    return !row->stats[STAT_TOTAL].absence || !row->stats[STAT_AVG].absence;
}

struct row_name row_name_of(enum row_kind kind, const char *name, const char *title)
{
    return (struct row_name){kind, name, strlen(title ?: name)};
}

static size_t stem_length(const char *name)
{
    const char *const mark = strrchr(name, '#');

    return mark && mark > name ? (size_t)(mark - name) : strlen(name);
}

bool row_names_share_stem(const struct row_name *a, const struct row_name *b)
{
    return a->kind == b->kind && stem_length(a->name) == stem_length(b->name) &&
           strncmp(a->name, b->name, stem_length(a->name)) == 0;
}

const struct row_name *row_name_find(const struct row_name *names, size_t count, const char *wanted,
                                     struct error *error)
{
    const struct row_name *near = NULL, *whole = NULL;
    const size_t length = strlen(wanted);
    struct suggestion suggestion = {.wanted = wanted};
    size_t near_count = 0, whole_count = 0;

    for (size_t i = 0; i < count; i++) {
        const struct row_name *const row = &names[i];

        if (strcmp(row->name, wanted) == 0)
            return row;
        if (strncasecmp(row->name, wanted, length) == 0 &&
            (!row->name[length] || strchr(":#", row->name[length]) || length == row->title_bytes)) {
            near_count += !near || !row_names_share_stem(near, row);
            near = row;
        }
        if (strcasecmp(row->name, wanted) == 0) {
            whole_count +=
                !whole || strcmp(whole->name, row->name) != 0 || whole->kind != row->kind;
            whole = row;
        }
    }
    if (whole_count == 1)
        return whole;
    if (near_count == 1)
        return near;
    for (size_t i = 0; i < count; i++)
        suggestion_offer(&suggestion, names[i].name);
    suggestion_fail(&suggestion, "event or metric", error);
    return NULL;
}
