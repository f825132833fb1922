/*
 * Collects one run of another tool, value by value, and hands it to the store.
 *
 * To add an importer, write one file like the following, and list its format in import/formats.c.
 * It includes formulas.h, which brings this header and text/reader.h. See import/scarab.c too.
 *
 *     static void read_file(struct import *import)
 *     {
 *         struct run_builder *const builder = run_builder_new(import);
 *
 *         run_builder_use_group(builder, "TOOL");
 *         run_builder_add_interval(builder, end_s);
 *         while (import_next_line(import)) {
 *             ... cut the line with import_split, and for each value:
 *             run_builder_put(builder, run_builder_event(builder, EVENT_SHOWN, name, ""),
 *                             run_builder_cpu(builder, cpu), import_number(import, text));
 *         }
 *         run_builder_derive(builder, "IPC", "instructions/cycles");
 *         run_builder_finish(builder);
 *     }
 *
 *     IMPORT_FORMAT(tool_format, "tool", is_tool_line, read_file);
 *
 * A table has a column for each CPU, and a row for each event and metric of a group. A log over
 * time adds one interval after the other. The store then offers the run as any other history.
 *
 * No result needs a check for errors. On bad input, or beyond a limit, these functions call
 * import_fail and still do their work. import_next_line then stops, and the run is dropped. Only a
 * long loop that reads no lines should also stop at import->has_failed.
 */
#pragma once

#include "imported_run.h"
#include "percore/metric/imported.h"
#include "serialize.h"

/* Defines a format. `is_own_line` recognises a line that only this tool would print. */
#define IMPORT_FORMAT(format, tool, is_own_line, read_lines)                    \
    static bool recognise(const struct store_input *input)                      \
    {                                                                           \
        return import_has_line(input, is_own_line);                             \
    }                                                                           \
    static bool read_runs(struct store *store, const struct store_input *input, \
                          struct error *error)                                  \
    {                                                                           \
        return import_read(store, input, read_lines, error);                    \
    }                                                                           \
    const struct store_format format = {                                        \
        .name = (tool), .recognise = recognise, .read = read_runs, .unpack = import_deserialize}

#define IMPORT_LONGEST_S 1e9        /* A longer time counts as unknown. */
#define IMPORT_LONGEST_USUAL_S 63.0 /* Intervals rarely last more than a minute and some delay. */
#define IMPORT_SUSPECT_GROWTH 10    /* An interval that grows by this factor may hide a gap. */

enum {
    IMPORT_EVENT_LIMIT = 16384,          /* in a run */
    IMPORT_GROUP_LIMIT = 256,            /* in a run */
    IMPORT_COLUMN_LIMIT = CPU_LIMIT - 1, /* One more column holds the Totals. */
    IMPORT_NAME_LIMIT_BYTES = 1024,
};

/* Starts a run, with the label that --label has matched last. A file may hold many runs. */
struct run_builder *run_builder_new(struct import *import);

/* Stores the run, unless it is empty or the import has failed. Frees the builder. Accepts NULL. */
void run_builder_finish(struct run_builder *builder);

/* Finds or adds the group that gets the next events and metrics. All names are copied. */
void run_builder_use_group(struct run_builder *builder, const char *name);

/* Returns the group of that name in any letter case, or NULL. */
struct import_group *run_builder_find_group(const struct run_builder *builder, const char *name);

/* Starts an interval. If any end is 0, or is not after the previous end, the run has no times. */
void run_builder_add_interval(struct run_builder *builder, double end_s);
void run_builder_set_end(struct run_builder *builder, size_t interval, double end_s);

/* Starts the first interval of a log that may have lost its start. The length may be NaN. */
void run_builder_add_first_interval(struct run_builder *builder, double end_s, double length_s);

/* Converts a time below IMPORT_LONGEST_S to nanoseconds. */
uint64_t import_ns(double seconds);

/* Whether a span of time is short enough to be one interval of a log whose step is `step_s`. */
bool import_is_one_interval(double span_s, double step_s);

/* These find or add a column. A run has either CPUs or columns with names, but not both. */
struct import_column *run_builder_cpu(struct run_builder *builder, unsigned cpu);
struct import_column *run_builder_column(struct run_builder *builder, const char *name);

/* Returns the column for the Totals of imported metrics, which percore cannot compute itself. */
struct import_column *run_builder_total(struct run_builder *builder);

/* Finds or adds an event. The counter, which may be "", tells events of the same name apart. */
struct import_event *run_builder_event(struct run_builder *builder, enum event_role role,
                                       const char *name, const char *counter);

/* Finds or adds the first of NAME, NAME#2 and so on that has no sample in the column yet. */
struct import_event *run_builder_next_event(struct run_builder *builder, enum event_role role,
                                            const char *name, const struct import_column *column);

/* Returns the group's first event of that name, whatever its role; or NULL. */
struct import_event *run_builder_find(const struct run_builder *builder, const char *name);

/* Gives an event its value in the latest interval. The importer may then change the sample. */
struct import_sample *run_builder_put(struct run_builder *builder, struct import_event *event,
                                      const struct import_column *column,
                                      struct parsed_number number);

/* Returns the event's sample in the latest interval, or NULL. The event may be NULL. */
struct import_sample *run_builder_sample(const struct run_builder *builder,
                                         const struct import_event *event,
                                         const struct import_column *column);

/* Whether the event has a sample in the column, in any interval. */
bool import_event_has_column(const struct import_event *event, const struct import_column *column);
