/* /proc/vmstat: page faults, for those who may not count them. */
#include "source/polled.h"

static const struct quantity quantities[] = {
    {"proc.page_faults", "Page faults of the whole machine", "", 1, DOMAIN_MACHINE,
     .scopes = IN_SCOPE(SCOPE_SYSTEM), .text = "pgfault"},
};

static void *prepare(struct arena *arena, const struct source_context *context, int *fd)
{
    (void)context;
    *fd = sysfs_open("/proc/vmstat");
    return polled_fields_new(arena, *fd);
}

static const struct poller poller = {
    .prepare = prepare,
    .refresh = polled_file_refresh,
    .read = polled_read_field,
    .unreadable = "/proc/vmstat does not tell it",
};

const struct source vmstat_source = {
    "/proc/vmstat",
    QUANTITIES(quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLED_BY(poller),
};
