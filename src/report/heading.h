/* The words with which the formats for people say what a table holds. */
#pragma once

#include "percore/report/page.h"

/* Returns a text such as "L3", "L3 by process" or "Interrupts by source". */
const char *heading_subject(const struct page *page);

/* Returns "1.000 s to 2.000 s" or "mean of 5 runs, 1.002 s +- 0.31 %"; NULL if nothing is known. */
const char *heading_window(const struct page *page);

/* Returns a column's name after a prefix. On a hybrid its core type follows, as in "CPU 5 (E)". */
const char *heading_column(const struct page *page, size_t column, const char *cpu_prefix);
