#include "store/formats.h"

#include "import/text/reader.h"

const struct store_format *const store_formats[] = {
    &recording_format,
    &likwid_format,
    &likwid_timeline_format,
    &scarab_format,
    &pstate_trace_format,
    &turbostat_format,
    &perf_stat_format, /* last, as its CSV looks most like a program's output */
    NULL,
};
