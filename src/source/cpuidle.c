/* cpuidle: the time in each idle state that the kernel asked for, which the CPU may not reach. */
#include <ctype.h>
#include <string.h>

#include "polled.h"

#define NO_STATE "cpuidle has no such state"
#define STATE(name) "s", 1e-6, DOMAIN_CPU, FOLD_MEAN, .text = (name)

static const struct quantity quantities[] = {
    {"cpuidle.c1", "Time in C1 and C1E, or in WFI", STATE("C1")},
    {"cpuidle.c2", "Time in C2", STATE("C2")},
    {"cpuidle.c3", "Time in C3", STATE("C3")},
    {"cpuidle.c6", "Time in C6", STATE("C6")},
    {"cpuidle.c7", "Time in C7", STATE("C7")},
    {"cpuidle.c8", "Time in C8", STATE("C8")},
    {"cpuidle.c10", "Time in C10", STATE("C10")},
};

/* "C7s" is a kind of C7, but "C10" is no C1, and "C3_ACPI" may be any deep state. */
static bool is_kind_of(const char *name, const char *wanted)
{
    const bool is_c1 = strcmp(wanted, "C1") == 0;

    if (!text_starts_with(name, wanted))
        return is_c1 && (strcmp(name, "WFI") == 0 || strcmp(name, "LPI-0") == 0);
    return !isdigit((unsigned char)name[strlen(wanted)]) && (is_c1 || !strstr(name, "_ACPI"));
}

static struct verdict open_tap(const struct setting *setting, struct tap *tap)
{
    struct arena scratch = {0};
    struct verdict verdict = verdict_unsupported(NO_STATE);
    const char *name;

    (void)setting;
    for (uint32_t state = 0;
         (name =
              sysfs_text(&scratch, CPU_DIRECTORY "/cpu%u/cpuidle/state%u/name", tap->cpu, state));
         state++) {
        if (is_kind_of(name, tap->quantity->text) && tap->part_count++ == tap->part) {
            tap->fd = sysfs_open(CPU_DIRECTORY "/cpu%u/cpuidle/state%u/time", tap->cpu, state);
            verdict = tap_check_open(tap, NO_STATE, "cpuidle's files need root here; use sudo");
        }
    }
    arena_free(&scratch);
    return verdict;
}

static const struct poller poller = {
    .open = open_tap,
    .read = tap_read_number,
    .unreadable = NO_STATE,
};

const struct source cpuidle_source = {
    "cpuidle",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLED_BY(poller),
};
