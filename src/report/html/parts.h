/* Makes the pieces of JSON from which the page is drawn. data/html/parts.js describes them. */
#pragma once

#include <jansson.h>

#include "percore/report/page.h"

/* These two are what the JSON format writes, with what only people need added. */
json_t *part_of_table(const struct page *page);
json_t *part_of_comparison(const struct page *page, size_t input);

json_t *part_of_list(const struct page *page);
