/* Writes a table by key for people. Keys are many and have long names, so each gets a line. */
#pragma once

#include "percore/report/page.h"

/* Writes the grid and its footnotes, but no heading. */
void key_tables_write(const struct page *page);
