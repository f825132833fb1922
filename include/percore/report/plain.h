/* For output that is not a table, so that its text is made harmless in the same way. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "percore/base/arena.h"

enum {
    JSON_FORMAT_VERSION = 1,
};

/* Any bytes as one field of CSV, which a spreadsheet will not run. */
const char *csv_quote(struct arena *arena, const char *bytes);

/* A finite number, in a form that reads back exactly. */
const char *csv_number(struct arena *arena, double value);

/* One line of plain ASCII. */
void json_write_line(const json_t *line, FILE *stream);
