/*
 * The breakdowns of a live run. It keeps recent intervals, and sums of ever more intervals back to
 * the start. One thread may append while another reads.
 */
#pragma once

#include "percore/snapshot/breakdown.h"

/* What the sums of the whole run need is kept even if it exceeds the budget. */
struct breakdown_log *breakdown_log_new(size_t budget_bytes);
void breakdown_log_free(struct breakdown_log *log);

/* Copies the breakdown of an interval, which must follow the last of its kind. */
void breakdown_log_append(struct breakdown_log *log, const struct breakdown *breakdown);

struct breakdown_store *breakdown_log_store(struct breakdown_log *log);
