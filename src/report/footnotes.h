/* Footnotes explain a grid: which of its values are estimates, why others are absent, and so on. */
#pragma once

#include "percore/base/sysfs.h"
#include "percore/metric/table.h"

#define FOOTNOTE_ESTIMATED "~ Estimated, as counted for only part of the time"

/* Keeps the first few names of a list, and counts the rest. A zeroed list is empty. */
struct short_list {
    const char *names;
    size_t count;
};

void short_list_add(struct arena *arena, struct short_list *list, const char *name);

/* Returns "a, b, c" or "a, b, c and 5 more"; NULL for an empty list. */
const char *short_list_text(struct arena *arena, struct short_list list);

/* Adds the line "TITLE: TEXT", unless `text` is NULL. */
void footnote_add(struct arena *arena, struct name_list *lines, const char *title,
                  const char *text);

/* Returns "~" if a row holds an estimate, "*" if it describes the whole machine, both, or "". */
const char *footnote_marks(const struct table *table, const struct row *row);

/* Returns the spread of a mean in percent, or NULL if it has none. */
const char *format_spread(struct arena *arena, const struct cell *total);

/* Whether a row has a Total, but no value in any column, as power has in a table by key. */
bool has_only_total(const struct table *table, const struct row *row);

/* Appends the lines that belong under a table's events or metrics. */
struct name_list footnotes_append(struct arena *arena, struct name_list lines,
                                  const struct table *table, enum row_kind kind);
