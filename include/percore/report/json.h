/* The JSON format, which has one line for each table or pair of compared inputs. */
#pragma once

#include <jansson.h>

#include "percore/report/page.h"

enum {
    JSON_FORMAT_VERSION = 1,
};

void json_write_table(const struct page *page);
void json_write_comparison(const struct page *page);

/* These return the line of the page's table, or of one input of its comparison. */
json_t *json_from_table(const struct page *page);
json_t *json_from_comparison(const struct page *page, size_t input);

/* Writes any JSON as one line of plain ASCII, which cannot disturb a terminal. */
void json_write_line(const json_t *line, FILE *stream);

/* Returns the text as a valid string, or null for NULL. */
json_t *json_from_text(struct arena *arena, const char *bytes);
