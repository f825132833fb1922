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

/* Whether a row describes the whole machine, in a table of a task or a cgroup. */
bool is_machine_wide(const struct table *table, const struct row *row);

/* Returns the spread of a mean in percent, or NULL if it has none. */
const char *format_spread(struct arena *arena, const struct cell *total);

/* Whether a value that is absent for this reason may well be there in another window. */
bool absence_may_end(enum absence absence);

/* Whether a row has a Total, but no value in any column, as power has in a table by key. */
bool has_only_total(const struct table *table, const struct row *row);

/* Appends the lines that belong under a table's events or metrics. */
struct name_list footnotes_append(struct arena *arena, struct name_list lines,
                                  const struct table *table, enum row_kind kind);

/* The rest gives parts of those lines, for a format whose cells tell the others themselves. */

/* Appends which rows come from another tool, and which cover more than was measured. */
struct name_list footnotes_append_meanings(struct arena *arena, struct name_list lines,
                                           const struct table *table, enum row_kind kind);

/* Appends what stands under `other` in a table by key, and why its values are estimates. */
struct name_list footnotes_append_key_notes(struct arena *arena, struct name_list lines,
                                            const struct table *table);

/* Returns the least share of the time for which a value was counted. */
double least_coverage(const struct table *table, enum row_kind kind);

/* Returns a clause such as "the CPU was offline". */
const char *absence_meaning(const struct table *table, enum absence absence);

/* Lists the rows without a value, as in "IPC, CPI (unsupported); Power [W] (denied)"; or NULL. */
const char *list_absent_rows(struct arena *arena, const struct table *table, enum row_kind kind);

/* Returns a text that a finding keeps from interval to interval, while its figures change. */
const char *finding_identity(struct arena *arena, const struct finding *finding);
