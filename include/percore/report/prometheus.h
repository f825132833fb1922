/*
 * Prometheus's text format. The samples of a metric family must stand together, so tables are first
 * gathered in an exposition, which is Prometheus's word for one whole output.
 */
#pragma once

#include "percore/report/page.h"

struct exposition *exposition_new(void);
void exposition_free(struct exposition *exposition);

/* Takes counters from a group's table of the whole run, and the rest from its last window. */
void exposition_add(struct exposition *exposition, const struct table *whole,
                    const struct table *last);

/*
 * Takes all from a table by key of the time since the last one. Its counts are added to the
 * counters, so those only grow, even if a key moves into `other` or out of it.
 */
void exposition_add_gains(struct exposition *exposition, const struct table *last);

/* Writes what has been added, and then forgets all but the value of each counter. */
void exposition_write(struct exposition *exposition, FILE *stream);

void prometheus_write_table(const struct page *page);
void prometheus_finish(void *exposition, FILE *stream);
