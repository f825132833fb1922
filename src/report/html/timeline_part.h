/* Makes the piece of JSON that holds a timeline. data/html/parts.js describes it. */
#pragma once

#include <jansson.h>

#include "percore/report/html/timeline.h"

enum {
    /* A cell's three packed values in one bucket take so many digits of base 64. */
    BUCKET_CELL_BYTES = 16,
};

json_t *part_of_timeline(const struct timeline_content *timeline);
