/* Reads one line of percore's JSON back into the table that it was written from. */
#pragma once

#include "percore/base/sysfs.h"
#include "percore/metric/table.h"
#include "run.h"

/* What the lines of a file have in common. */
struct table_reader {
    struct json_fields fields;
    struct known_machine known;
    struct name_list group_names;
};

/* Returns NULL, with the error set, if the line is not valid. */
struct table *table_from_json(struct table_reader *reader, const json_t *line);
