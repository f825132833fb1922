/* Provides libpfm4's event names. The library is loaded on first need, as it costs 2 MB. */
#pragma once

#include <perfmon/pfmlib_perf_event.h>

#define PFM_FUNCTIONS(X)         \
    X(pfm_initialize)            \
    X(pfm_strerror)              \
    X(pfm_get_os_event_encoding) \
    X(pfm_get_pmu_info)          \
    X(pfm_get_event_info)        \
    X(pfm_get_event_next)        \
    X(pfm_get_event_attr_info)

extern const struct name_provider pfm_names;
