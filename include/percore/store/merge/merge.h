/*
 * Merges the tables of many files into one for each group, whose columns are ranks, hosts or
 * regions. Of each table it keeps only the Totals, and what is needed to pool them.
 */
#pragma once

#include "percore/metric/table_keys.h"

struct file_merge;

/* With `by_region`, the tables must be by region, and each region is pooled over all files. */
struct file_merge *file_merge_new(bool by_region);
void file_merge_free(struct file_merge *merge);

/* Adds the tables of one run. Fails unless they are of the same groups as those before. */
bool file_merge_add(struct file_merge *merge, const char *file_name, struct table *const *tables,
                    size_t table_count, struct error *error);

/* Returns BY_RANK if every file has one, else BY_HOST. */
enum by file_merge_default_by(const struct file_merge *merge);

struct merged_tables {
    struct table **tables; /* They last as long as the merge. */
    size_t count;
    struct name_list warnings; /* those of the tables' notes that tell of a fault in the files */
};

/* Of the request, `by`, `top` and `sort` are used. Fails if a rank is there twice. */
bool file_merge_build(struct file_merge *merge, const struct key_table_request *request,
                      struct merged_tables *merged, struct error *error);
