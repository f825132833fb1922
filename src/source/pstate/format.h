/* The layout of power:pstate_sample's records, which has changed twice since Linux 3.14. */
#pragma once

#include <stddef.h>

#include "percore/source/pstate.h"

struct pstate_field {
    size_t offset, bytes; /* 0 bytes if this kernel has no such field */
};

struct pstate_format {
    uint64_t id;
    struct pstate_field from, to, mperf, tsc, khz;
};

/* From the tracepoint's `format` file. */
bool pstate_format_parse(const char *text, struct pstate_format *format);

/* The raw data need not be aligned. Leaves the record's time alone; false if it is too short. */
bool pstate_format_decode(const struct pstate_format *format, const unsigned char *raw,
                          size_t raw_bytes, struct pstate_record *record);
