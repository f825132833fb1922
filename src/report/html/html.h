/*
 * The HTML format: one page that needs no other file. It is data/html/page.html, followed by a
 * piece of JSON for each table, timeline or comparison, from which the page's script draws it all.
 */
#pragma once

#include "percore/report/page.h"

void html_write_table(const struct page *page);
void html_write_comparison(const struct page *page);
void html_write_timeline(const struct page *page);
void html_write_list(const struct page *page);
void html_finish(void *state, FILE *stream);
