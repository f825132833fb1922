/* A digest holds the result of every rule over a period, as JSON text in a recording. */
#pragma once

#include "result.h"

/*
 * Each level cuts time into spans. A digest runs from the first snapshot of one span to the first
 * of a later span. Level 0 is a single step, which gets a digest only if its snapshots are lost.
 */
enum {
    DIGEST_LEVELS = 11,
};

uint64_t digest_span_ns(size_t level);
bool digest_spans_differ(size_t level, uint64_t a_ns, uint64_t b_ns);

/* Returns text to free(). */
char *digest_write(const struct rule_results *results, bool lacks_samples);

/*
 * Appends a digest's results. Fails without a change if they cannot be true of the period, or if
 * they come from other rules and the file has the snapshots to check again.
 */
bool digest_append(const char *text, struct period period, const struct machine *machine,
                   struct rule_results *results);
