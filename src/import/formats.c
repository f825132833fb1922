#include "percore/import/formats.h"

/* Each importer defines its format with IMPORT_FORMAT, as builder/run_builder.h explains. */
extern const struct store_format percore_json_format, likwid_format, likwid_timeline_format,
    scarab_format, pstate_trace_format, turbostat_format, perf_stat_format;

/* A file is read in the first format that recognises one of its lines. */
const struct store_format *const import_formats[] = {
    &percore_json_format,
    &likwid_format,
    &likwid_timeline_format,
    &scarab_format,
    &pstate_trace_format,
    &turbostat_format,
    &perf_stat_format, /* It comes last, as a program's own output can look like its CSV. */
    NULL,
};
