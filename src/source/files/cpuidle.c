/* Reads the time in each idle state that the kernel requested. The CPU may not have reached it. */
#include <fnmatch.h>

#include "source/polled.h"

#define NO_STATE "cpuidle has no such state"
#define STATE(pattern) "s", 1e-6, DOMAIN_CPU, AGGREGATE_MEAN, .text = (pattern)
/* "C7s" and "C6-SKX" are kinds of C7 and C6. But "C10" is no C1, and "C3_ACPI" may be any state. */
#define KINDS_OF(name) name "?([!0-9_]*)"

#define OF_ALL_STATES 1 /* a quantity's `code` */

/* A state belongs to the first quantity whose pattern matches its name. */
static const struct quantity quantities[] = {
    {"cpuidle.c1", "Time in C1 and C1E, or in WFI", STATE("@(C1?([!0-9]*)|WFI|LPI-0)")},
    {"cpuidle.c2", "Time in C2", STATE(KINDS_OF("C2"))},
    {"cpuidle.c3", "Time in C3", STATE(KINDS_OF("C3"))},
    {"cpuidle.c6", "Time in C6", STATE(KINDS_OF("C6"))},
    {"cpuidle.c7", "Time in C7", STATE(KINDS_OF("C7"))},
    {"cpuidle.c8", "Time in C8", STATE(KINDS_OF("C8"))},
    {"cpuidle.c10", "Time in C10", STATE(KINDS_OF("C10"))},
    {"cpuidle.acpi_c2", "Time in the state that the firmware calls C2", STATE("C2_ACPI")},
    {"cpuidle.acpi_c3", "Time in the state that the firmware calls C3", STATE("C3_ACPI")},
    {"cpuidle.other", "Time in all other states, such as C9 or Arm's deep ones", STATE("!(POLL)")},
    {"cpuidle.all", "Time in any state, polling too", STATE("*"), .code = OF_ALL_STATES},
};

static const struct quantity *quantity_of(const char *state_name)
{
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        if (fnmatch(quantities[i].text, state_name, FNM_EXTMATCH) == 0)
            return &quantities[i];
    return NULL;
}

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    struct arena scratch = {0};
    struct availability availability = availability_unsupported(NO_STATE);
    const char *name;
    const bool takes_all = value->quantity->code == OF_ALL_STATES;

    /* The sum is compared with the idle time of /proc/stat, so that time must be real. */
    if (takes_all && (sysroot_is_set() || context->machine->lxcfs.covers_stat))
        return availability_unsupported("/proc/stat's times are not the kernel's own");
    for (uint32_t state = 0;
         (name =
              sysfs_text(&scratch, CPU_DIRECTORY "/cpu%u/cpuidle/state%u/name", value->cpu, state));
         state++) {
        if ((takes_all || quantity_of(name) == value->quantity) &&
            value->part_count++ == value->part) {
            value->fd = sysfs_open(CPU_DIRECTORY "/cpu%u/cpuidle/state%u/time", value->cpu, state);
            availability = polled_check_open(value, NO_STATE, "cpuidle's files need root here");
        }
    }
    arena_free(&scratch);
    return availability;
}

const struct source cpuidle_source = {
    "cpuidle",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLER(.open = open_value, .read = polled_read_number, .unreadable_cause = NO_STATE),
};
