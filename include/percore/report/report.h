/* Tables as text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "percore/metric/table.h"

enum format {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_MARKDOWN,
    FORMAT_PROMETHEUS,
    FORMAT_COUNT,
};

/* The JSON's "type". */
enum report_type {
    REPORT_SUMMARY,
    REPORT_INTERVAL,
    REPORT_RUN, /* one of several, before their summary */
};

extern const char *const format_names[FORMAT_COUNT];

/* One stream of tables. Set the first two fields and zero the rest. */
struct report {
    FILE *stream; /* on a terminal, wide tables wrap into blocks */
    enum format format;
    size_t tables_written; /* a banner or CSV header comes before the first */
    int write_errno;
    struct exposition *exposition; /* Prometheus's tables wait here for report_flush */
};

/* By the extension: .csv, .json, .jsonl, .md, .prom; FORMAT_TABLE for any other. */
enum format format_of_path(const char *path);

static inline bool format_has_findings(enum format format)
{
    return format != FORMAT_CSV;
}

/* Expands %h, %p, %j, %r and %% in the name of an output file; NULL for any other % code. */
const char *report_expand_path(struct arena *arena, const char *pattern, struct error *error);

void report_write(struct report *report, const struct table *table, enum report_type type);

/* False, with errno set, if anything that was written did not arrive. */
bool report_flush(struct report *report);
