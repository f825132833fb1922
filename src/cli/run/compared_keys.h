/* Matches the keys of the inputs of a comparison, and gives each a row. */
#pragma once

#include "percore/metric/summary.h"
#include "percore/metric/table_keys.h"

/*
 * Gives summaries of all keys a row such as "cc1: CPU time [s]" for each of the `request->top` keys
 * that are largest in any of them. Of functions, those are taken that changed most.
 */
void compared_keys_add_rows(struct summary *const *summaries, size_t summary_count,
                            const struct key_table_request *request);
