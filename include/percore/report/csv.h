/* The CSV format, which has one line for each value. */
#pragma once

#include "percore/report/grid.h"
#include "percore/report/page.h"

void csv_write_table(const struct page *page);
void csv_write_comparison(const struct page *page);
void csv_write_grid(const struct grid *grid, FILE *stream);

/* Turns any bytes into one field, which a spreadsheet will not run as a formula. */
const char *csv_quote(struct arena *arena, const char *bytes);
