/* Decodes the records of power:pstate_sample, whose layout has changed twice since Linux 3.14. */
#pragma once

#include "percore/source/pstate.h"
#include "source/tracepoint/format.h"

struct pstate_format {
    uint64_t id;
    struct tracepoint_field from, to, mperf, tsc, khz;
};

/* Parses the tracepoint's `format` file. */
bool pstate_format_parse(const char *text, struct pstate_format *format);

/* Fills in all but the record's time. The data need not be aligned. Fails if it is too short. */
bool pstate_format_decode(const struct pstate_format *format, const unsigned char *raw,
                          size_t raw_bytes, struct pstate_record *record);
