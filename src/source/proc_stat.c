/* /proc/stat: where each CPU's time went. Anyone may read it, and it interrupts no CPU. */
#include <stdlib.h>
#include <string.h>

#include "polled.h"

/* The columns of a "cpuN" line. Guest time follows, but is part of user time already. */
enum {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    STEAL,
    COLUMN_COUNT
};

#define COLUMN(name) (1U << (name))
#define USER_COLUMNS (COLUMN(USER) | COLUMN(NICE))
#define IRQ_COLUMNS (COLUMN(IRQ) | COLUMN(SOFTIRQ))
#define BUSY_COLUMNS (USER_COLUMNS | COLUMN(SYSTEM) | IRQ_COLUMNS)
#define ALL_COLUMNS (COLUMN(COLUMN_COUNT) - 1)
#define OF_SIBLING COLUMN(COLUMN_COUNT)
#define SUM_OF(columns) .unit = "s", .scale = PROC_TICK_S, .code = (columns)

static const struct quantity quantities[] = {
    {"proc.user", "Time in user mode", SUM_OF(USER_COLUMNS)},
    {"proc.system", "Time in the kernel, without interrupts", SUM_OF(COLUMN(SYSTEM))},
    {"proc.irq", "Time in hard and soft interrupts", SUM_OF(IRQ_COLUMNS)},
    {"proc.steal", "Time that the hypervisor gave to others", SUM_OF(COLUMN(STEAL))},
    {"proc.busy", "User, system and interrupt time", SUM_OF(BUSY_COLUMNS)},
    {"proc.total", "Busy, idle and stolen time", SUM_OF(ALL_COLUMNS)},
    {"proc.sibling_busy", "Busy time of the core's other thread",
     SUM_OF(BUSY_COLUMNS | OF_SIBLING)},
    {"proc.sibling_total", "All time of the core's other thread", SUM_OF(ALL_COLUMNS | OF_SIBLING)},
    {"proc.context_switches", "Context switches of the whole machine", "", 1, DOMAIN_MACHINE,
     .scopes = IN_SCOPE(SCOPE_SYSTEM), .text = "ctxt"},
};

struct cpu_line {
    bool listed; /* an offline CPU is not */
    uint64_t ticks[COLUMN_COUNT];
};

struct stat_file {
    struct polled_file file;
    struct cpu_line *lines; /* by CPU number */
    const struct machine *machine;
};

static void *prepare(struct arena *arena, const struct setting *setting, int *fd)
{
    enum {
        LONGEST_LINE_BYTES = 256
    };
    struct stat_file *const stat = ARENA_NEW(arena, struct stat_file, 1);

    *fd = sysfs_open("/proc/stat");
    stat->machine = setting->machine;
    stat->file = polled_file_new(arena, *fd, (size_t)stat->machine->cpu_limit * LONGEST_LINE_BYTES);
    stat->lines = ARENA_NEW(arena, struct cpu_line, stat->machine->cpu_limit);
    return stat;
}

/*
 * lxcfs lists the CPUs of the container's cpuset, and numbers them from 0. Under a CPU quota it
 * lists fewer, which stand for no CPU in particular.
 */
static void undo_lxcfs_numbering(struct stat_file *stat, uint32_t line_count)
{
    const struct machine *const machine = stat->machine;
    const struct cpuset *const cpus =
        cpuset_count(&machine->allowed) == line_count ? &machine->allowed : &machine->online;
    const bool is_whole = cpuset_count(cpus) == line_count;
    uint32_t line = line_count;

    for (uint32_t cpu = machine->cpu_limit; cpu-- > 0;)
        stat->lines[cpu] =
            is_whole && cpuset_has(cpus, cpu) ? stat->lines[--line] : (struct cpu_line){0};
}

static bool refresh(void *state)
{
    struct stat_file *const stat = state;
    uint32_t line_count = 0;

    memset(stat->lines, 0, stat->machine->cpu_limit * sizeof(*stat->lines));
    if (!polled_file_refresh(&stat->file))
        return false;
    for (char *rest = stat->file.text; (rest = strchr(rest, '\n'));) {
        if (!text_starts_with(rest, "\ncpu"))
            break;

        const uint64_t cpu = strtoull(rest + strlen("\ncpu"), &rest, 10);

        if (cpu >= stat->machine->cpu_limit)
            continue;
        line_count++;
        stat->lines[cpu].listed = true;
        for (size_t column = 0; column < COLUMN_COUNT && *rest == ' '; column++)
            stat->lines[cpu].ticks[column] = strtoull(rest, &rest, 10);
    }
    if (stat->machine->lxcfs.covers_stat)
        undo_lxcfs_numbering(stat, line_count);
    return true;
}

static struct verdict open_tap(const struct setting *setting, struct tap *tap)
{
    if (!(tap->quantity->code & OF_SIBLING))
        return verdict_present;

    struct cpuset core = machine_domain_cpus(setting->machine, DOMAIN_CORE, tap->cpu);

    cpuset_remove(&core, tap->cpu);
    tap->cpu = cpuset_next(&core, 0);
    return tap->cpu < CPU_LIMIT ? verdict_present : verdict_unsupported("the core has one thread");
}

static enum tap_result read_tap(void *state, const struct tap *tap, uint64_t *value)
{
    struct stat_file *const stat = state;
    const struct cpu_line *const line = &stat->lines[tap->cpu];

    if (tap->quantity->text)
        return tap_read_field(&stat->file, tap, value);
    *value = 0;
    for (uint32_t column = 0; column < COLUMN_COUNT; column++)
        if (tap->quantity->code & COLUMN(column))
            *value += line->ticks[column];
    return line->listed ? TAP_VALUE : TAP_NOTHING;
}

static const struct poller poller = {
    .prepare = prepare,
    .refresh = refresh,
    .open = open_tap,
    .read = read_tap,
    .unreadable = "/proc/stat does not tell it",
};

const struct source proc_stat_source = {
    "/proc/stat",
    QUANTITIES(quantities),
    .reads_all_at_once = true,
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLED_BY(poller),
};
