#include "cgroup_files.h"

#include <stdlib.h>
#include <string.h>

#include "percore/base/cgroup.h"
#include "source/polled_value.h"

const char *const resource_names[RESOURCE_COUNT] = {"cpu", "memory", "io"};

/* A controller that version 1 has taken is missing from version 2. */
const char *cgroup_quota_folder(struct arena *arena, const char *path)
{
    return cgroup_folder(arena, "cpu", path) ?: cgroup_folder(arena, CGROUP_V2, path);
}

static bool parse_microseconds(const char *text, uint64_t *time_ns)
{
    uint64_t time_us;

    return polled_parse_number(text, &time_us) == POLLED_OK &&
           !__builtin_mul_overflow(time_us, NS_PER_US, time_ns);
}

/* Without a quota, version 2 has "max" and version 1 has -1, and neither parses. */
bool cgroup_read_quota(const char *folder, struct quota *quota)
{
    char text[64];

    if (sysfs_read(text, sizeof(text), "%s/cpu.max", folder))
        return parse_microseconds(text, &quota->quota_ns) && strchr(text, ' ') &&
               parse_microseconds(strchr(text, ' ') + 1, &quota->period_ns);
    return sysfs_read(text, sizeof(text), "%s/cpu.cfs_quota_us", folder) &&
           parse_microseconds(text, &quota->quota_ns) &&
           sysfs_read(text, sizeof(text), "%s/cpu.cfs_period_us", folder) &&
           parse_microseconds(text, &quota->period_ns);
}

bool throttling_parse(const char *text, struct throttling *throttling)
{
    return polled_parse_number(sysfs_field(text, "nr_periods"), &throttling->periods) ==
               POLLED_OK &&
           polled_parse_number(sysfs_field(text, "nr_throttled"), &throttling->throttled_periods) ==
               POLLED_OK;
}

bool pressure_parse(const char *text, uint64_t *some_ns)
{
    const char *const total = text_starts_with(text, "some ") ? strstr(text, " total=") : NULL;

    return total && parse_microseconds(total + strlen(" total="), some_ns);
}
