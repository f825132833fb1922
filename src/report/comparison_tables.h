/* Writes a comparison for people: a grid for each pair of inputs, or one for a longer series. */
#pragma once

#include "percore/report/page.h"

void comparison_tables_write(const struct page *page);
