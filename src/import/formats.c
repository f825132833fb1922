#include "percore/import/formats.h"

/* In the order in which they are tried. */
const struct store_format *const import_formats[] = {
    &likwid_format,
    &likwid_timeline_format,
    &scarab_format,
    &pstate_trace_format,
    &turbostat_format,
    &perf_stat_format, /* last, as its CSV looks most like a program's output */
    NULL,
};
