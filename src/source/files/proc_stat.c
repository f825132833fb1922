/*
 * Reads how each CPU spent its time from /proc/stat, which needs no rights and interrupts no CPU.
 * Most kernels measure idle time, but only sample the rest at their ticks, which a periodic load
 * can miss. So busy time is computed as the wall time less idle and stolen time.
 */
#include "proc_stat.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run_time.h"
#include "source/polled.h"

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

/* A quantity's `code` has a bit for each column that it sums, and may have two flags. */
#define COLUMN(name) (1U << (name))
#define USER_COLUMNS (COLUMN(USER) | COLUMN(NICE))
#define IRQ_COLUMNS (COLUMN(IRQ) | COLUMN(SOFTIRQ))
#define BUSY_COLUMNS (USER_COLUMNS | COLUMN(SYSTEM) | IRQ_COLUMNS)
#define IDLE_COLUMNS (COLUMN(IDLE) | COLUMN(IOWAIT))
#define ALL_COLUMNS (COLUMN(COLUMN_COUNT) - 1)
#define OF_SIBLING COLUMN(COLUMN_COUNT)   /* Read the line of the core's other thread. */
#define BY_CLOCK COLUMN(COLUMN_COUNT + 1) /* Take the wall time less the other columns. */
#define SUM_OF(columns, ticks_) .unit = "s", .scale = 1e-9, .ticks = (ticks_), .code = (columns)

/* This keeps a difference positive in a time namespace, whose clock may be behind the idle time. */
#define CLOCK_LEAD_NS (UINT64_C(1) << 62)

static const struct quantity quantities[] = {
    {"proc.user", "Time in user mode, as ticks sampled it", SUM_OF(USER_COLUMNS, TICKS_SAMPLED)},
    {"proc.system", "The same in the kernel, without interrupts",
     SUM_OF(COLUMN(SYSTEM), TICKS_SAMPLED)},
    {"proc.irq", "The same in hard and soft interrupts", SUM_OF(IRQ_COLUMNS, TICKS_SAMPLED)},
    {"proc.steal", "Time that the hypervisor gave to others", SUM_OF(COLUMN(STEAL), TICKS_ROUNDED)},
    {"proc.busy", "Time that was neither idle nor stolen",
     SUM_OF(BUSY_COLUMNS | BY_CLOCK, TICKS_ROUNDED)},
    {"proc.total", "Busy, idle and stolen time", SUM_OF(ALL_COLUMNS | BY_CLOCK, TICKS_NONE)},
    {"proc.sibling_busy", "Busy time of the core's other thread",
     SUM_OF(BUSY_COLUMNS | BY_CLOCK | OF_SIBLING, TICKS_ROUNDED)},
    {"proc.sibling_total", "All time of the core's other thread",
     SUM_OF(ALL_COLUMNS | BY_CLOCK | OF_SIBLING, TICKS_NONE)},
    {"proc.machine_idle", "Idle time of all online CPUs, also of those that are not measured",
     SUM_OF(IDLE_COLUMNS, TICKS_ROUNDED), .domain = DOMAIN_MACHINE},
    {"proc.context_switches", "Context switches of the whole machine", "", 1, DOMAIN_MACHINE,
     .scopes = IN_SCOPE(SCOPE_SYSTEM), .text = "ctxt"},
};

struct cpu_line {
    bool listed; /* An offline CPU has no line. */
    uint64_t ticks[COLUMN_COUNT];
    int64_t correction_ns; /* It is added to the busy time; see run_time.h. */
};

struct stat_file {
    struct cpu_line *lines; /* by CPU number */
    const struct machine *machine;
    bool keeps_time;           /* False under lxcfs or --sysroot, whose times ignore our clock. */
    struct run_time *run_time; /* NULL if idle time is measured */
    struct cpuset listed, listed_before;
};

static void *prepare(struct arena *arena, const struct source_context *context)
{
    struct stat_file *const stat = ARENA_NEW(arena, struct stat_file, 1);

    stat->machine = context->machine;
    stat->keeps_time = !sysroot_is_set() && !stat->machine->lxcfs.covers_stat;
    stat->lines = ARENA_NEW(arena, struct cpu_line, stat->machine->cpu_limit);
    stat->run_time = stat->keeps_time ? run_time_new(arena, stat->machine) : NULL;
    return stat;
}

/*
 * lxcfs lists the CPUs of the container's cpuset, and numbers them from 0. Under a CPU quota it
 * lists fewer lines, which belong to no CPU in particular and are dropped.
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

static uint64_t sum_ns(const struct cpu_line *line, uint64_t columns)
{
    uint64_t ticks = 0;

    for (uint32_t column = 0; column < COLUMN_COUNT; column++)
        ticks += columns & COLUMN(column) ? line->ticks[column] : 0;
    return ticks * TICK_NS;
}

static void correct_busy_times(struct stat_file *stat, uint64_t read_ns)
{
    run_time_parse(stat->run_time);
    for (uint32_t cpu = 0; cpu < stat->machine->cpu_limit; cpu++) {
        struct cpu_line *const line = &stat->lines[cpu];
        const struct sampled_times times = {
            .wall_ns = read_ns - sum_ns(line, COLUMN(STEAL)),
            .busy_ns = read_ns - sum_ns(line, ~BUSY_COLUMNS),
            .irq_ns = sum_ns(line, IRQ_COLUMNS),
        };

        if (line->listed)
            line->correction_ns = run_time_correction_ns(stat->run_time, cpu, times);
    }
}

static void take_over(void *shared, const void *previous)
{
    struct run_time *const run_time = ((struct stat_file *)shared)->run_time;
    const struct run_time *const earlier = ((const struct stat_file *)previous)->run_time;

    ((struct stat_file *)shared)->listed = ((const struct stat_file *)previous)->listed;
    if (run_time && earlier)
        run_time_take_over(run_time, earlier);
}

static const struct polled_file *second_file(void *shared)
{
    const struct run_time *const run_time = ((struct stat_file *)shared)->run_time;

    return run_time ? run_time_file(run_time) : NULL;
}

static enum polled_result refresh(void *shared, const struct polled_file *file)
{
    struct stat_file *const stat = shared;
    uint32_t line_count = 0;

    memset(stat->lines, 0, stat->machine->cpu_limit * sizeof(*stat->lines));
    for (char *rest = file->text; (rest = strchr(rest, '\n')) && text_starts_with(rest, "\ncpu");) {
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
    if (stat->run_time)
        correct_busy_times(stat, file->read_ns);
    stat->listed_before = stat->listed;
    stat->listed = (struct cpuset){0};
    for (uint32_t cpu = 0; cpu < stat->machine->cpu_limit; cpu++)
        if (stat->lines[cpu].listed)
            cpuset_add(&stat->listed, cpu);
    return POLLED_OK;
}

static bool is_busy_time(const struct polled_value *value)
{
    return (value->quantity->code & ALL_COLUMNS) == BUSY_COLUMNS;
}

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    const struct run_time *const run_time = ((const struct stat_file *)value->shared)->run_time;

    value->is_sampled = is_busy_time(value) && run_time && !run_time_is_exact(run_time);
    value->rounding = value->quantity->code & BY_CLOCK ? 2 * TICK_NS : 0;
    if (value->quantity->code == IDLE_COLUMNS)
        value->rounding = 2 * TICK_NS * cpuset_count(&context->online);
    if (!(value->quantity->code & OF_SIBLING))
        return availability_present;

    struct cpuset core = machine_domain_cpus(context->machine, DOMAIN_CORE, value->cpu);

    cpuset_remove(&core, value->cpu);
    value->cpu = cpuset_next(&core, 0);
    return value->cpu < CPU_LIMIT ? availability_present
                                  : availability_unsupported("the core has one thread");
}

/* A sandbox may show only zeros, which must not be taken for a CPU that never idles. */
static uint64_t total_ns(const struct stat_file *stat, uint32_t cpu, uint64_t code,
                         uint64_t read_ns)
{
    const struct cpu_line *const line = &stat->lines[cpu];
    const bool by_clock = code & BY_CLOCK && stat->keeps_time && sum_ns(line, ALL_COLUMNS);
    const uint64_t time_ns =
        by_clock ? CLOCK_LEAD_NS + read_ns - sum_ns(line, ~code) : sum_ns(line, code);

    if (code == IDLE_COLUMNS)
        return time_ns - (uint64_t)line->correction_ns;
    return (code & ALL_COLUMNS) == BUSY_COLUMNS ? time_ns + (uint64_t)line->correction_ns : time_ns;
}

static enum polled_result read_machine_idle(const struct stat_file *stat, uint64_t *raw)
{
    bool has_times = false;

    *raw = CLOCK_LEAD_NS;
    CPUSET_EACH(cpu, &stat->listed) {
        *raw += total_ns(stat, cpu, IDLE_COLUMNS, 0);
        has_times |= sum_ns(&stat->lines[cpu], ALL_COLUMNS) > 0;
    }
    if (!has_times)
        return POLLED_FAILED;
    return cpuset_equal(&stat->listed, &stat->listed_before) ? POLLED_OK : POLLED_RESTARTED;
}

static enum polled_result read_value(const struct polled_value *value, uint64_t *raw)
{
    const struct stat_file *const stat = value->shared;
    const uint64_t code = value->quantity->code;

    if (value->quantity->text)
        return polled_read_field(value, raw);
    if (code == IDLE_COLUMNS)
        return read_machine_idle(stat, raw);
    *raw = total_ns(stat, value->cpu, code, value->file->read_ns);
    return stat->lines[value->cpu].listed ? POLLED_OK : POLLED_FAILED;
}

const struct source proc_stat_source = {
    "/proc/stat",
    QUANTITIES(quantities),
    .reads_all_at_once = true,
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLER(.path = "/proc/stat", .prepare = prepare, .refresh = refresh, .take_over = take_over,
           .second_file = second_file, .open = open_value, .read = read_value,
           .unreadable_cause = "/proc/stat does not tell it"),
};

struct stat_reader {
    struct polled_file file;
    struct stat_file *stat;
};

struct stat_reader *stat_reader_open(struct arena *arena, const struct machine *machine)
{
    struct stat_reader *const reader = ARENA_NEW(arena, struct stat_reader, 1);

    reader->file = polled_file_new(arena, sysfs_open("/proc/stat"),
                                   (size_t)machine->cpu_limit * SPARE_BYTES_PER_CPU);
    reader->stat = prepare(arena, &(struct source_context){.machine = machine});
    reader->file.second = second_file(reader->stat);
    return reader;
}

void stat_reader_close(const struct stat_reader *reader)
{
    for (const struct polled_file *file = &reader->file; file; file = file->second)
        if (file->fd >= 0)
            close(file->fd);
}

/* The lines of the CPUs come first, so it does no harm if the file has outgrown its buffer. */
struct cpuset stat_reader_refresh(struct stat_reader *reader)
{
    struct cpuset cpus = {0};

    polled_file_refresh(&reader->file);
    refresh(reader->stat, &reader->file);
    CPUSET_EACH(cpu, &reader->stat->listed)
        if (sum_ns(&reader->stat->lines[cpu], ALL_COLUMNS))
            cpuset_add(&cpus, cpu);
    return cpus;
}

struct cpu_times stat_reader_times(const struct stat_reader *reader, uint32_t cpu)
{
    return (struct cpu_times){
        total_ns(reader->stat, cpu, BUSY_COLUMNS | BY_CLOCK, reader->file.read_ns),
        total_ns(reader->stat, cpu, IDLE_COLUMNS, reader->file.read_ns)};
}

uint64_t stat_reader_switches(const struct stat_reader *reader)
{
    uint64_t switches = 0;

    polled_parse_number(sysfs_field(reader->file.text, "ctxt"), &switches);
    return switches;
}
