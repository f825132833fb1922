/* Reads the kernel's pressure stall information (PSI), of the machine or of --cgroup. */
#include <errno.h>

#include "cgroup_files.h"
#include "percore/base/cgroup.h"
#include "source/polled.h"

#define PSI_IS_OFF "the kernel's PSI is off"

#define PRESSURE(resource) "s", 1e-9, DOMAIN_MACHINE, .code = (resource)

static const struct quantity quantities[] = {
    {"pressure.cpu", "Time in which some task of the machine or cgroup waited for a CPU",
     PRESSURE(RESOURCE_CPU)},
    {"pressure.memory", "The same for memory", PRESSURE(RESOURCE_MEMORY)},
    {"pressure.io", "The same for input and output", PRESSURE(RESOURCE_IO)},
};

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    const char *const name = resource_names[value->quantity->code];

    if (context->target->scope != SCOPE_CGROUP) {
        value->fd = sysfs_open("/proc/pressure/%s", name);
        return polled_check_open(value, PSI_IS_OFF, "/proc/pressure needs root here");
    }

    const char *const path = cgroup_target_path();
    const char *const folder = path ? cgroup_folder(context->arena, CGROUP_V2, path) : NULL;

    value->is_own = true;
    errno = 0;
    if (folder)
        value->fd = sysfs_open("%s/%s.pressure", folder, name);
    return polled_check_open(value, "it needs PSI and cgroup v2",
                             "the cgroup's files need root here");
}

static enum polled_result read_value(const struct polled_value *value, uint64_t *raw)
{
    char text[256];

    errno = 0;
    if (!sysfs_reread(value->fd, text, sizeof(text)))
        return errno == ENODEV ? POLLED_ENDED : POLLED_FAILED;
    return pressure_parse(text, raw) ? POLLED_OK : POLLED_FAILED;
}

const struct source pressure_source = {
    "PSI",
    QUANTITIES(quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    .longest_period_ns = TASK_LONGEST_PERIOD_NS,
    /* Some kernels have the files while PSI is off, but refuse to read them. */
    POLLER(.open = open_value, .read = read_value, .unreadable_cause = PSI_IS_OFF),
};
