#include "percore/metric/row.h"

#include <math.h>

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
        stats[STAT_MIN].absence = stats[STAT_TOTAL].absence ?: row->cells[0].absence;
        stats[STAT_MAX] = stats[STAT_AVG] = stats[STAT_MIN];
    }
}

bool row_has_value(const struct row *row)
{
    return !row->stats[STAT_TOTAL].absence || !row->stats[STAT_AVG].absence;
}
