/* Reads a cgroup's CPU time from its own files, which do not tell the CPUs apart. */
#include <errno.h>
#include <fcntl.h>

#include "percore/base/user.h"
#include "source/polled.h"

#define NO_ACCOUNT "the cgroup has neither cpu.stat of version 2 nor cpuacct of version 1"

/* A number in a file. If `key` is NULL, the number is the whole file. */
struct field {
    const char *file, *key;
    double scale;
};

/* The values of a quantity's `code`. */
enum time {
    ALL_TIME,
    USER_TIME,
    SYSTEM_TIME,
};

/* Version 1 is tried first, because it too has a cpu.stat, but without times. */
static const struct field fields_by_version[][2] = {
    [ALL_TIME] = {{"cpuacct.usage", NULL, 1e-9}, {"cpu.stat", "usage_usec", 1e-6}},
    [USER_TIME] = {{"cpuacct.stat", "user", PROC_TICK_S}, {"cpu.stat", "user_usec", 1e-6}},
    [SYSTEM_TIME] = {{"cpuacct.stat", "system", PROC_TICK_S}, {"cpu.stat", "system_usec", 1e-6}},
};

#define TIME(time) \
    "s", 1, DOMAIN_MACHINE, .own = true, .scopes = IN_SCOPE(SCOPE_CGROUP), .code = (time)

static const struct quantity quantities[] = {
    {"cgroup.time", "CPU time of the cgroup", TIME(ALL_TIME)},
    {"cgroup.user", "The cgroup's time in user mode", TIME(USER_TIME), .ticks = TICKS_SAMPLED},
    {"cgroup.system", "The cgroup's time in the kernel", TIME(SYSTEM_TIME), .ticks = TICKS_SAMPLED},
};

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    const struct field *const fields = fields_by_version[value->quantity->code];

    for (size_t i = 0; i < COUNT_OF(*fields_by_version) && value->fd < 0; i++) {
        value->fd =
            user_open_at(context->target->cgroup_time_fd, fields[i].file, O_RDONLY | O_NONBLOCK);
        value->detail = fields[i].key;
        value->scale = fields[i].scale;
    }
    return polled_check_open(value, NO_ACCOUNT, "the cgroup's files need root here");
}

static enum polled_result read_value(const struct polled_value *value, uint64_t *raw)
{
    char text[1024];

    errno = 0;
    if (!sysfs_reread(value->fd, text, sizeof(text)))
        return errno == ENODEV ? POLLED_ENDED : POLLED_FAILED;
    return polled_parse_number(value->detail ? sysfs_field(text, value->detail) : text, raw);
}

const struct source cgroup_source = {
    "cpu.stat",
    QUANTITIES(quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    .longest_period_ns = TASK_LONGEST_PERIOD_NS,
    POLLER(.open = open_value, .read = read_value, .unreadable_cause = NO_ACCOUNT),
};
