/* The JSON format, which has one line for each table or pair of compared inputs. */
#pragma once

#include <jansson.h>

#include "percore/report/page.h"

enum {
    JSON_FORMAT_VERSION = 1,
};

void json_write_table(const struct page *page);
void json_write_comparison(const struct page *page);

/* Writes any JSON as one line of plain ASCII, which cannot disturb a terminal. */
void json_write_line(const json_t *line, FILE *stream);

/* Returns the text as a valid string, or null for NULL. */
json_t *json_from_text(struct arena *arena, const char *bytes);
