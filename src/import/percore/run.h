/* Reads what a line of percore's JSON tells of its run and machine. */
#pragma once

#include "fields.h"
#include "percore/snapshot/schema.h"

/* Most lines have the machine of the line before. Set the first field and zero the rest. */
struct known_machine {
    size_t free_bytes; /* A machine can be far larger than its text, so their sum is limited. */
    const struct machine *machine;
    json_t *topology; /* Its owner releases it. */
};

/* Returns a schema without groups. `cpus` are all that the line names, in findings too. */
struct schema schema_from_line(const struct json_fields *fields, struct known_machine *known,
                               const json_t *line, const struct cpuset *cpus,
                               const struct cpuset *of_columns);
