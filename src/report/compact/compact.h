/* The compact format has a line for each CPU or key, and a column for each metric. */
#pragma once

#include "lines.h"

void compact_write_table(const struct page *page);
void compact_flush(void *state, FILE *stream);
void compact_finish(void *state, FILE *stream);
