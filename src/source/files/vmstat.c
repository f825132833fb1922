/* Reads page faults from /proc/vmstat, for users who may not count them with perf_event. */
#include "source/polled.h"

static const struct quantity quantities[] = {
    {"proc.page_faults", "Page faults of the whole machine", .unit = "", .scale = 1,
     .domain = DOMAIN_MACHINE, .scopes = IN_SCOPE(SCOPE_SYSTEM), .text = "pgfault"},
};

const struct source vmstat_source = {
    "/proc/vmstat",
    QUANTITIES(quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLER(.path = "/proc/vmstat", .read = polled_read_field,
           .unreadable_cause = "/proc/vmstat does not tell it"),
};
