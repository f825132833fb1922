/* A page is what the writer of an output format gets: one thing such as a table, and a stream. */
#pragma once

#include <stdio.h>

#include "percore/metric/table.h"

struct page {
    struct arena *arena; /* It is freed when the page is written. */
    FILE *stream;
    const struct text_style *style; /* From the format's row in output_formats. */
    const struct table *table;
    const struct comparison *comparison;
    const struct timeline_content *timeline;
    const struct grid *list;
    enum report_type type;
    const char *type_name;
    bool is_first; /* It is the first of its stream, so a banner or header is due. */
    void **state;  /* A format may keep here what lasts from page to page, until its `finish`. */
    size_t *written_bytes; /* A format that has timelines adds what it writes. */
};
