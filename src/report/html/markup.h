/* Writes the HTML itself. Whatever comes from a measurement is written as data, never as markup. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* Each returns the number of bytes that it wrote. */

/* Writes the page's head, with its style and script. HTML needs no closing tags after the data. */
size_t markup_write_head(FILE *stream);

/* Writes a piece of data for the script, and frees it. */
size_t markup_write_part(json_t *part, FILE *stream);

/* Writes printable text that a browser shows only if it runs no scripts. */
size_t markup_write_fallback(const char *text, FILE *stream);
