/* Prometheus's text format. A family's samples must stand together, so tables are gathered first.
 */
#pragma once

#include <stdio.h>

#include "percore/metric/table.h"

struct exposition;

struct exposition *exposition_new(void);
void exposition_free(struct exposition *exposition);

/* Counters come from the whole run; gauges and findings from its last window, with the same group.
 */
void exposition_add(struct exposition *exposition, const struct table *whole,
                    const struct table *last);

/* Writes what has been added, and forgets all but how high each counter has been. */
void exposition_write(struct exposition *exposition, FILE *stream);
