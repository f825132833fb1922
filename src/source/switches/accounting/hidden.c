#include "hidden.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "percore/base/text.h"

/* Moves as much of the time of id 0 from `other` to `idle` as /proc/stat has counted as idle. */
static void move_idle_time(struct accounting *accounting, struct cpu_account *cpu, uint64_t idle_ns)
{
    struct task *const hidden = &cpu->others[OWNER_OTHERS][OTHER_HIDDEN];

    cpu->idle_charged_ns = cpu->idle_charged_ns ?: idle_ns;
    if (hidden->charges[THIS_INTERVAL]) {
        struct key_count *const from = &hidden->charges[THIS_INTERVAL]->counts[KEY_TIME_NS];
        struct key_count *const to =
            &accounting_charge(accounting, THIS_INTERVAL, &cpu->idle, cpu)->counts[KEY_TIME_NS];
        const uint64_t moved_ns = MIN(from->count, idle_ns - MIN(cpu->idle_charged_ns, idle_ns));

        from->count -= moved_ns;
        from->estimates |= ESTIMATE_POLLED;
        *to = (struct key_count){.estimates = from->estimates, .count = moved_ns};
        cpu->idle_charged_ns += moved_ns;
    }

    /* The file is ahead of the charges by the time since those end. No more is saved up. */
    const uint64_t lead_ns = clock_now_ns() - cpu->since_ns + 2 * TICK_NS;

    cpu->idle_charged_ns = MAX(cpu->idle_charged_ns + lead_ns, idle_ns) - lead_ns;
}

void hidden_tell_from_idle(struct accounting *accounting)
{
    enum {
        CPU,
        IDLE = 4,
        IO_WAIT
    };
    FILE *const file = fopen("/proc/stat", "re");
    char line[256];

    while (file && fgets(line, sizeof(line), file) && text_starts_with(line, "cpu")) {
        uint64_t fields[IO_WAIT + 1];
        char *rest = line + sizeof("cpu") - 1;

        if (*rest == ' ')
            continue;
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = strtoull(rest, &rest, 10);
        if (fields[CPU] < accounting->cpu_count)
            move_idle_time(accounting, &accounting->cpus[fields[CPU]],
                           (fields[IDLE] + fields[IO_WAIT]) * TICK_NS);
    }
    if (file)
        fclose(file);
}
