/* A digest is the result of every rule over a period, as a file keeps it. */
#pragma once

#include "result.h"

/*
 * Each level cuts time into spans. A digest runs from the first sample of one span to the first of
 * a later one. Level 0 is a single step, which needs a digest only if the file lacks its samples.
 */
enum {
    DIGEST_LEVELS = 11,
};

uint64_t digest_span_ns(size_t level);

/* Whether two times lie in different spans of a level. */
bool digest_spans_differ(size_t level, uint64_t a_ns, uint64_t b_ns);

/* The text is JSON, for free(). */
char *digest_write(const struct rule_result *results, bool lacks_samples);

/*
 * Changes nothing and fails if the text cannot be true of the period, or if other rules made it and
 * there are samples to judge anew.
 */
bool digest_append(const char *text, struct period period, const struct machine *machine,
                   struct rule_result *results);
