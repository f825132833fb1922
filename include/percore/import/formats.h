/* Lists the formats of other tools' output that percore reads. */
#pragma once

#include "percore/store/store.h"

extern const struct store_format perf_stat_format, likwid_format, likwid_timeline_format,
    turbostat_format, pstate_trace_format, scarab_format;

/* For store_settings.text_formats. */
extern const struct store_format *const import_formats[];
