/* Reads the rows of a turbostat table: finds the CPU and interval of each, and adds its values. */
#pragma once

#include "heading.h"
#include "import/builder/run_builder.h"

/* One run of turbostat, while its rows are read. */
struct turbostat_run {
    struct import *import;
    struct run_builder *builder; /* NULL before the first heading */
    struct turbostat_heading heading;
    size_t rows_under_heading;
    size_t rows_of_interval;  /* in a table without ids: the summary and any rows of CPUs */
    size_t *last_interval_of; /* by the builder's column, counted from 1 */
    size_t cpu_count;         /* the length of that list */
    double *times_s;          /* the time of day at the end of each interval */
    size_t time_count;
    double longest_step_s;
    double command_s, next_command_s; /* how long this run's command and the next took; or 0 */
};

/* Splits the current line, and drops a remark that someone wrote after the cells. */
struct fields turbostat_split_row(const struct turbostat_heading *heading, struct import *import);

/* Whether the cells are a row of a table that has no ids. The first row must be complete. */
bool turbostat_is_row_without_ids(const struct turbostat_heading *heading, struct fields cells,
                                  bool is_first);

/* Adds the current line to the run, if it is a row. */
void turbostat_read_row(struct turbostat_run *run);
