/* Reads another tool's file as lines and fields, and collects the notes and the error about it. */
#pragma once

#include "number.h"
#include "percore/base/text.h"
#include "percore/store/format.h"

#define BLANKS " \t"

struct import {
    struct store *store;  /* NULL while recognising a file or looking ahead */
    struct arena arena;   /* freed once the file is read */
    struct arena scratch; /* freed before each line */
    bool has_failed;

    /* The current line, without colours or outer white space. The importer may change it. */
    char *line;
    const char *untrimmed; /* where the line starts with its indentation */
    size_t untrimmed_bytes;
    bool is_cut_short;  /* The file ends within this line. */
    const char *label;  /* from the latest line that matched --label; or NULL */
    size_t line_count;  /* The current line is the last of these. */
    size_t line_number; /* Messages name this line. The importer may set it; 0 names no line. */

    const char *next, *end;
    char **fields;
    size_t field_capacity;
    struct error *error;
    struct import_note *notes;
    size_t note_count;
};

/* Calls `read`, which must take all lines. Prints the notes if the import has not failed. */
bool import_read(struct store *store, const struct store_input *input,
                 void (*read)(struct import *import), struct error *error);

/* Whether `test` holds for any line that is not empty. */
bool import_has_line(const struct store_input *input, bool (*test)(struct import *import));

/* Moves to the next line. Returns false at the end of the file, or once the import has failed. */
bool import_next_line(struct import *import);

/* Returns a second reader, which starts after the current line. End it with import_end. */
struct import import_look_ahead(const struct import *import);
void import_end(struct import *import);

/* Returns how far a byte of the current line is from the left margin. */
size_t import_offset(const struct import *import, const char *byte);

/* Refuses the file, with "line N: " before the message. Only the first failure is reported. */
void import_fail(struct import *import, const char *format, ...) PRINTF_LIKE(2);

/* Warns about the current line. Later notes with the same format are only counted. */
void import_note(struct import *import, const char *format, ...) PRINTF_LIKE(2);

/* Reads a value with number_read_plain, and fails if it is ambiguous or malformed. */
struct parsed_number import_number(struct import *import, const char *text);
void import_refuse_number(struct import *import, const char *text, enum number_status status);

struct fields {
    char **at;
    size_t count;
};

/*
 * Cuts a text in place at a separator, where ' ' means any run of white space. Fields lose their
 * outer white space and quotes, and empty last fields are dropped. Each call reuses the list.
 */
struct fields import_split(struct import *import, char *text, int separator);

/* Returns the fields after the first `count`, which may be none. */
struct fields import_skip_fields(struct fields fields, size_t count);

/* Returns the first comma, semicolon, tab or bar after any quoted first field; or 0. */
int import_separator(const char *line);

/* Whether most fields, and at least two, are numbers. Skipping such a line deserves a note. */
bool import_is_row_of_numbers(struct fields fields);

/* Whether the word, in any letter case, is in an array. Entries of NULL are skipped. */
bool import_is_one_of(const char *word, const char *const *list, size_t count);
#define IS_ONE_OF(word, array) import_is_one_of(word, array, COUNT_OF(array))
