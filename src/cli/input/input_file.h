/* Opens the files that report, view and compare read, as the options ask. */
#pragma once

#include "stored_tables.h"

/*
 * Opens a file, or standard input for "-". It has runs with histories, unless it is percore's JSON
 * and its own tables serve. Fails if it cannot be split as --by and --region ask.
 */
struct store *input_file_open(const struct options *options, const char *path, enum table_use use,
                              struct error *error);

/* Opens the only operand or, without one, standard input. */
struct store *input_file_open_operand(const struct options *options, enum table_use use,
                                      struct error *error);

/* Whether the file's runs are those of one `stat -r --record`, of which the means are wanted. */
bool input_file_is_repetition(const struct store *store);

/* It gets the tables of one run, which last for the call. It returns false to stop. */
typedef bool run_visitor(const char *label, const struct table_list *tables, void *context);

/* Visits each run of a file. With `as_means`, the runs of -r count as one. */
bool input_file_each_run(const struct options *options, const struct store *store,
                         const struct key_table_request *request, bool as_means, run_visitor *visit,
                         void *context);
