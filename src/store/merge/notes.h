/* Finds what is wrong with the files of a merge, and puts it into sentences. */
#pragma once

#include "parts.h"

/* Fails if two files have the same rank, since the Total would count one of them wrongly. */
bool merge_check_ranks(const struct file_merge *merge, struct error *error);

/* Tells of missing ranks, of files that were no one job, and of CPUs that several have seen. */
struct name_list merge_file_warnings(struct file_merge *merge, enum by by, bool shares_cpus);

/* Tells which files lack values of a group that others have. Returns NULL if none does. */
const char *merge_gap_warning(struct file_merge *merge, const struct merged_group *group);

/* Names the file that took longest, from a row of elapsed times. Returns NULL if there is none. */
const char *merge_slowest_note(struct file_merge *merge, const struct merged_group *group,
                               size_t row);
