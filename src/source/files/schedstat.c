#include "schedstat.h"

#include <stdlib.h>
#include <string.h>

#include "source/polled.h"

/* The numbers after "cpuN" have had this order since Linux 2.6.30. */
enum {
    COLUMN_RUN = 6,
    COLUMN_WAIT,
    COLUMN_COUNT,
};

static const struct quantity quantities[] = {
    {"proc.wait", "Time that runnable threads waited for the CPU", "s", 1e-9,
     .scopes = IN_SCOPE(SCOPE_SYSTEM)},
};

struct cpu_wait {
    bool listed;
    uint64_t wait_ns;
};

struct schedstat_file {
    uint32_t cpu_limit;
    struct cpu_wait *cpus;
};

bool schedstat_next(char **rest, struct schedstat_line *line)
{
    for (char *start; (start = strstr(*rest, "\ncpu"));) {
        uint64_t numbers[COLUMN_COUNT];
        size_t count = 0;

        line->cpu = strtoull(start + strlen("\ncpu"), rest, 10);
        while (count < COLUMN_COUNT && **rest == ' ')
            numbers[count++] = strtoull(*rest, rest, 10);
        if (count == COLUMN_COUNT) {
            line->run_ns = numbers[COLUMN_RUN];
            line->wait_ns = numbers[COLUMN_WAIT];
            return true;
        }
    }
    return false;
}

static void *prepare(struct arena *arena, const struct source_context *context)
{
    struct schedstat_file *const stat = ARENA_NEW(arena, struct schedstat_file, 1);

    stat->cpu_limit = context->machine->cpu_limit;
    stat->cpus = ARENA_NEW(arena, struct cpu_wait, stat->cpu_limit);
    return stat;
}

static enum polled_result refresh(void *shared, const struct polled_file *file)
{
    const struct schedstat_file *const stat = shared;
    struct schedstat_line line;

    memset(stat->cpus, 0, stat->cpu_limit * sizeof(*stat->cpus));
    for (char *rest = file->text; schedstat_next(&rest, &line);)
        if (line.cpu < stat->cpu_limit)
            stat->cpus[line.cpu] = (struct cpu_wait){true, line.wait_ns};
    return POLLED_OK;
}

static enum polled_result read_value(const struct polled_value *value, uint64_t *raw)
{
    const struct cpu_wait *const cpu = &((struct schedstat_file *)value->shared)->cpus[value->cpu];

    *raw = cpu->wait_ns;
    return cpu->listed ? POLLED_OK : POLLED_FAILED;
}

const struct source schedstat_source = {
    SCHEDSTAT_PATH,
    QUANTITIES(quantities),
    .reads_all_at_once = true,
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLER(.path = SCHEDSTAT_PATH, .prepare = prepare, .refresh = refresh, .read = read_value,
           .unreadable_cause = "no " SCHEDSTAT_PATH),
};
