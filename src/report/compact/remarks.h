/*
 * Collects what stands below the lines of the compact format: footnotes, a legend of the signs in
 * the cells, and last the findings. They are those of one window, or of a whole timeline.
 */
#pragma once

#include "report/turned.h"

/* Zeroed remarks are empty. */
struct remarks {
    struct arena arena;
    struct name_list footnotes;
    const char *absence_meanings[ABSENCE_COUNT]; /* NULL for a sign that no cell has */
    bool has_estimates;
    double most_uncounted; /* the largest share of the time for which a value was not counted */
    struct seen_finding *findings;
    size_t finding_count;
    bool has_more_findings; /* than it has room for */
};

/* `end` tells when an interval of a timeline ends, and is NULL for any other table. */
void remarks_add(struct remarks *remarks, const struct page *page,
                 const struct turned_table *turned, const char *end);

/* These write their part and forget it. The findings come last, and leave the remarks empty. */
void remarks_write_footnotes(struct remarks *remarks, FILE *stream);
void remarks_write_findings(struct remarks *remarks, FILE *stream);
