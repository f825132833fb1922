/* What a reader must know about a table beyond its numbers. */
#pragma once

#include "percore/base/sysfs.h"
#include "percore/metric/table.h"

/* "~" if the row holds an estimate, "*" if it describes the whole machine; both, or "". */
const char *footnote_marks(const struct table *table, const struct row *row);

/* Lines of printable text that belong under the events or the metrics. */
struct name_list footnotes(struct arena *arena, const struct table *table, enum row_kind kind);
