/* One writer for each format. */
#pragma once

#include "percore/metric/comparison.h"
#include "percore/report/report.h"

/* One table on its way out. */
struct page {
    struct arena *arena;
    FILE *stream;
    const struct table *table;
    enum report_type type;
    const char *type_name;
    bool is_first; /* of its stream */
};

/* The keys of the JSON and the columns of the CSV. */
extern const char *const stat_keys[STAT_COUNT];
extern const char *const kind_names[ROW_KIND_COUNT];

void write_boxes(const struct page *page);
void write_markdown(const struct page *page);
void write_csv(const struct page *page);
void write_json(const struct page *page);

void write_comparison_tables(struct arena *arena, const struct comparison *comparison,
                             const struct report *report);
