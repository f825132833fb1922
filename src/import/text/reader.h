/* One file of another tool, read line by line. */
#pragma once

#include "number.h"
#include "percore/base/index.h"
#include "percore/base/sysfs.h"
#include "percore/store/store.h"

#define IMPORT_LONGEST_USUAL_S 63.0 /* of an interval: a minute, and some delay */
#define IMPORT_SUSPECT_GROWTH 10    /* from one interval's length to the next */

struct import {
    struct store *store; /* NULL while the file is only being recognised */
    struct error *error;
    struct arena arena; /* freed once the file is read */

    /* Without its end, outer white space or colours. It may be changed, and lasts until the next.
     */
    char *line;
    size_t line_number;
    size_t line_bytes; /* with its outer white space */
    bool is_cut_short; /* the file ends within this line */
    const char *label; /* from the last line that matched --label; or NULL */

    const char *next, *end;
    char *buffer;
    size_t buffer_bytes;
    char **fields;
    size_t field_capacity;
    struct import_note *notes;
    size_t note_count;
};

/* Calls `read`, which takes lines until there are no more or it fails. */
bool import_read(struct store *store, const struct store_input *input,
                 bool (*read)(struct import *import), struct error *error);

/* Whether `test` holds for some line. */
bool import_finds(const struct store_input *input, bool (*test)(struct import *import));

/* Makes a history of what draft_finish has packed. */
const struct history *import_unpack(const struct store *store, struct arena *arena,
                                    const void *packed);

/* Defines a format from the arguments of import_finds and import_read. */
#define IMPORT_FORMAT(format, title, test, reader)                              \
    static bool recognise(const struct store_input *input)                      \
    {                                                                           \
        return import_finds(input, test);                                       \
    }                                                                           \
    static bool read_file(struct store *store, const struct store_input *input, \
                          struct error *error)                                  \
    {                                                                           \
        return import_read(store, input, reader, error);                        \
    }                                                                           \
    const struct store_format format = {                                        \
        .name = (title), .recognise = recognise, .read = read_file, .unpack = import_unpack}

bool import_next_line(struct import *import);

/* For looking ahead: it reads on from the same line, and must be ended by import_end. */
struct import import_branch(const struct import *import);
void import_end(struct import *import);

/* How far from the left margin a byte of the line stands. */
size_t import_offset(const struct import *import, const char *byte);

/* A copy of the text, which all equal texts share. */
const char *import_share_text(struct arena *arena, struct name_index *texts, const char *text);

/* Whether an interval that ends so late may be the first, if the next one lasts `step_s`. */
bool import_may_start_at_zero(double end_s, double step_s);

/*
 * Cuts text in place at a separator; ' ' means any run of white space. Fields lose outer white
 * space and quotes, and empty ones at the end are dropped. The list lasts until the next.
 */
struct fields {
    char **at;
    size_t count;
};

struct fields import_split(struct import *import, char *text, int separator);

/* Whichever of the comma, semicolon, tab and bar comes first outside quotes; or 0. */
int import_separator(const char *line);

/* These fail with "line N: " in front, for the current line. */
bool import_fail(struct import *import, const char *format, ...) PRINTF_LIKE(2);
bool import_fail_figure(struct import *import, const char *text, enum number_status fault);

/* A plain number, or NaN for "-" and the like; anything else fails. */
bool import_figure(struct import *import, const char *text, struct parsed_number *figure);

/* A note that names the file and the current line. Of those with one format, the first is shown. */
void import_note(struct import *import, const char *format, ...) PRINTF_LIKE(2);

/* Whether most of the fields, and at least two, are numbers. Such a line must not go unnoticed. */
bool import_is_row_of_numbers(struct fields fields);
