#include "percore/snapshot/key.h"

#include <string.h>

#include "percore/base/hash.h"

const struct key_quantity_label key_quantity_labels[KEY_QUANTITY_COUNT] = {
    [KEY_TIME_NS] = {"task.time", "s", 1e-9},
    [KEY_WAIT_NS] = {"task.wait", "s", 1e-9},
    [KEY_SWITCHES] = {"process.context_switches", "", 1},
    [KEY_PREEMPTIONS] = {"task.preemptions", "", 1},
    [KEY_FAULTS] = {"process.page_faults", "", 1},
    [KEY_USER_NS] = {"process.user", "s", 1e-9},
    [KEY_SYSTEM_NS] = {"process.system", "s", 1e-9},
    [KEY_INTERRUPTS] = {"irq.count", "", 1},
    [KEY_INTERRUPT_NS] = {"irq.time", "s", 1e-9},
    [KEY_POLLED_NS] = {"cgroup.polled", "s", 1e-9},
    [KEY_PERIODS] = {"cgroup.periods", "", 1},
    [KEY_THROTTLED_PERIODS] = {"cgroup.throttled_periods", "", 1},
    [KEY_PERIOD_NS] = {"cgroup.period_time", "s", 1e-9},
    [KEY_QUOTA_NS] = {"cgroup.quota_time", "s", 1e-9},
    [KEY_PRESSURE_CPU_NS] = {"pressure.cpu", "s", 1e-9},
    [KEY_PRESSURE_MEMORY_NS] = {"pressure.memory", "s", 1e-9},
    [KEY_PRESSURE_IO_NS] = {"pressure.io", "s", 1e-9},
    [KEY_CALLS] = {"region.calls", "", 1},
    [KEY_ELAPSED_NS] = {"region.time", "s", 1e-9},
    [KEY_UNBEGUN_ENDS] = {"region.unbegun_ends", "", 1},
    [KEY_OPEN_CALLS] = {"region.open_calls", "", 1},
    [KEY_END_MS] = {"region.end", "s", 1e-3},
};

const char *const key_kind_names[KEY_KIND_COUNT] = {
    [KEY_THREAD] = "thread", [KEY_PROCESS] = "process", [KEY_COMMAND] = "command",
    [KEY_CGROUP] = "cgroup", [KEY_OTHER] = "other",     [KEY_IDLE] = "idle",
    [KEY_IRQ] = "irq",       [KEY_SOFTIRQ] = "softirq", [KEY_FUNCTION] = "function",
    [KEY_REGION] = "region", [KEY_RANK] = "rank",       [KEY_HOST] = "host",
};

static struct key key_of_kind(enum key_kind kind, enum key_owner owner)
{
    return (struct key){kind, owner, .name = "", .command = "", .cgroup = ""};
}

struct key key_other(enum key_owner owner, enum other_cause cause)
{
    struct key key = key_of_kind(KEY_OTHER, owner);

    key.cause = cause;
    return key;
}

struct key key_idle(void)
{
    return key_of_kind(KEY_IDLE, OWNER_OTHERS);
}

struct key key_whole_command(void)
{
    return key_of_kind(KEY_WHOLE_COMMAND, OWNER_WORKLOAD);
}

struct key key_of_region(const char *region)
{
    struct key key = key_of_kind(KEY_REGION, OWNER_WORKLOAD);

    key.region = region;
    return key;
}

struct key key_of_function(enum key_owner owner, const struct function *function)
{
    struct key key = key_of_kind(KEY_FUNCTION, owner);

    key.function = function;
    return key;
}

struct key key_folded(const struct key *key)
{
    if (key->kind == KEY_CGROUP && key->function)
        return key_of_function(key->owner, key->function);
    if (key->kind > KEY_CGROUP || (key->kind == KEY_CGROUP && !key->region))
        return key_other(key->owner, OTHER_FOLDED);

    struct key folded =
        key_of_kind(key->kind == KEY_CGROUP ? KEY_REGION : key->kind + 1, key->owner);

    folded.cgroup = key->cgroup;
    folded.function = key->function;
    folded.region = key->region;
    folded.lane = key->lane;
    if (folded.kind <= KEY_COMMAND)
        folded.command = key->command;
    if (folded.kind == KEY_PROCESS) {
        folded.pid = key->pid;
        folded.process_serial = key->process_serial;
    }
    return folded;
}

/* Returns the name by which a key is known. Threads and processes are known by their serials. */
static const char *identifying_name(const struct key *key)
{
    if (key->kind <= KEY_PROCESS)
        return "";
    return key->kind == KEY_COMMAND ? key->command : key->name;
}

bool key_equal(const struct key *a, const struct key *b)
{
    return a->kind == b->kind && a->owner == b->owner && a->cause == b->cause &&
           a->thread_serial == b->thread_serial && a->process_serial == b->process_serial &&
           strcmp(identifying_name(a), identifying_name(b)) == 0 &&
           strcmp(a->cgroup, b->cgroup) == 0 && function_equal(a->function, b->function) &&
           a->lane == b->lane && a->rank == b->rank && !a->region == !b->region &&
           strcmp(a->region ?: "", b->region ?: "") == 0;
}

size_t key_name_bytes(const struct key *key)
{
    return strlen(key->name) + strlen(key->command) + strlen(key->cgroup) +
           function_name_bytes(key->function) + strlen(key->region ?: "");
}

uint32_t key_hash(const struct key *key)
{
    uint64_t hash = hash_add(hash_start(), key->kind);

    hash = hash_add(hash_add(hash, key->process_serial), key->thread_serial);
    hash = hash_add(hash, key->function ? key->function->hash : key->lane + key->rank);
    if (key->region)
        hash = hash_add_text(hash, key->region);
    return hash_finish(hash_add_text(hash_add_text(hash, identifying_name(key)), key->cgroup));
}
