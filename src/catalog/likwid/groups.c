#include "percore/catalog/likwid/groups.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/user.h"

#define INTEL(models) "GenuineIntel-6-@(" models ")-*"
#define AMD(family, models) "AuthenticAMD-" family "-@(" models ")-*"
#define ARM(implementer, parts) "0x00000000" implementer "0f@(" parts ")0"

/* The first row whose pattern matches the key of the first core type is used. */
static const struct {
    const char *pattern;
    struct likwid_cpu cpu;
} cpus[] = {
    {INTEL("F|17|1D"), {"core2", "Intel Core 2 processor"}},
    {INTEL("1A|1E"), {"nehalem", "Intel Core Nehalem processor"}},
    {INTEL("2E"), {"nehalemEX", "Intel Nehalem EX processor"}},
    {INTEL("25|2C"), {"westmere", "Intel Core Westmere processor"}},
    {INTEL("2F"), {"westmereEX", "Intel Westmere EX processor"}},
    {INTEL("2A"), {"sandybridge", "Intel Core SandyBridge processor"}},
    {INTEL("2D"), {"sandybridgeEP", "Intel Xeon SandyBridge EN/EP processor"}},
    {INTEL("3A"), {"ivybridge", "Intel Core IvyBridge processor"}},
    {INTEL("3E"), {"ivybridgeEP", "Intel Xeon IvyBridge EN/EP/EX processor"}},
    {INTEL("3C|45|46"), {"haswell", "Intel Core Haswell processor"}},
    {INTEL("3F"), {"haswellEP", "Intel Xeon Haswell EN/EP/EX processor"}},
    {INTEL("3D|47"), {"broadwell", "Intel Core Broadwell processor"}},
    {INTEL("4F"), {"broadwellEP", "Intel Xeon Broadwell EN/EP/EX processor"}},
    {INTEL("56"), {"broadwellD", "Intel Xeon D Broadwell processor"}},
    {INTEL("4E|5E"), {"skylake", "Intel Skylake processor"}},
    {INTEL("8E"), {"skylake", "Intel Kabylake processor"}},
    {INTEL("9E"), {"skylake", "Intel Coffeelake processor"}},
    {INTEL("A5|A6"), {"skylake", "Intel Cometlake processor"}},
    {"GenuineIntel-6-55-[0-4]", {"skylakeX", "Intel Skylake SP processor"}},
    {INTEL("55"), {"CLX", "Intel Cascadelake SP processor"}},
    {INTEL("7D|7E"), {"ICL", "Intel Icelake processor"}},
    {INTEL("8C|8D"), {"TGL", "Intel Tigerlake processor"}},
    {INTEL("A7"), {"RKL", "Intel Rocketlake processor"}},
    {INTEL("6A|6C"), {"ICX", "Intel Icelake SP processor"}},
    {INTEL("57|85"), {"knl", "Intel Xeon Phi processor"}},
    {INTEL("8F"), {"SPR", "Intel Sapphire Rapids processor"}},
    {INTEL("CF"), {"EMR", "Intel Emerald Rapids processor"}},
    {INTEL("AD"), {"GNR", "Intel Granite Rapids processor"}},
    {INTEL("AF"), {"SRF", "Intel Sierra Forest processor"}},
    {AMD("21", "*"), {"interlagos", "AMD Interlagos processor"}},
    {AMD("22", "*"), {"kabini", "AMD Kabini processor"}},
    {AMD("23", "1|8|18"), {"zen", "AMD K17 (Zen) architecture"}},
    {AMD("23", "31|60|71"), {"zen2", "AMD K17 (Zen2) architecture"}},
    {AMD("25", "1|21|30|50"), {"zen3", "AMD K19 (Zen3) architecture"}},
    {AMD("25", "11|61|74|75|90"), {"zen4", "AMD K19 (Zen4) architecture"}},
    {AMD("25", "A0"), {"zen4c", "AMD K19 (Zen4c) architecture"}},
    {AMD("26", "2|11"), {"zen5", "AMD Zen5 architecture"}},
    {ARM("41", "d03|d07|d08|d09|d0b"), {"arm8", "ARM Cortex A"}},
    {ARM("41", "d0c"), {"arm8_n1", "ARM Neoverse N1"}},
    {ARM("41", "d40"), {"arm8_v1", "ARM Neoverse V1"}},
    {ARM("41", "d4f"), {"nvidia_grace", "ARM Neoverse V2"}},
    {ARM("43", "0af"), {"arm8_tx2", "Cavium Thunder X2 (ARMv8)"}},
    {ARM("46", "001"), {"arm64fx", "Fujitsu A64FX"}},
    {ARM("61", "02[2-9]"), {"apple_m1", "Apple M1"}},
};

const struct likwid_cpu *likwid_cpu_of(const struct machine *machine)
{
    for (size_t i = 0; i < COUNT_OF(cpus); i++)
        if (fnmatch(cpus[i].pattern, machine->core_types[0].key, FNM_EXTMATCH) == 0)
            return &cpus[i].cpu;
    return NULL;
}

/* On clusters LIKWID is an environment module, so it is sought beside each folder of PATH. */
struct name_list likwid_group_folders(struct arena *arena)
{
    struct arena scratch = {0};
    struct error error;
    const struct machine *const machine = machine_read(&scratch, NULL, &error);
    const struct likwid_cpu *const cpu = machine ? likwid_cpu_of(machine) : NULL;
    char *rest = arena_printf(&scratch, "%s:/usr/local/bin:/usr/bin", getenv("PATH") ?: "");
    struct name_list folders = {0};

    while (cpu && rest) {
        char *const programs = strsep(&rest, ":");
        size_t length = strlen(programs);

        while (length && programs[length - 1] == '/')
            programs[--length] = '\0';
        if (*programs == '/')
            *ARENA_PUSH(arena, folders.names, folders.count) =
                arena_printf(arena, "%.*s/share/likwid/perfgroups/%s",
                             (int)(strrchr(programs, '/') - programs), programs, cpu->folder);
    }
    if (cpu && user_home())
        *ARENA_PUSH(arena, folders.names, folders.count) =
            arena_printf(arena, "%s/.likwid/groups/%s", user_home(), cpu->folder);
    arena_free(&scratch);
    return folders;
}

/* The state of a walk over one formula. */
struct formula_walk {
    struct arena *arena;
    const struct group *group;
    const char *fault;
    const struct group_event **first_boxes; /* For each event, the first box that was met. */
    size_t first_box_count;
};

static void check_name(const struct formula *leaf, void *context)
{
    /* LIKWID's variables, then the events that group_parse puts in place of TMA0 to TMA3. */
    static const char known[] = "@(time|inverseClock|num_sockets|num_numadomains|TOPDOWN_SLOTS|"
                                "RETIRING|BAD_SPECULATION|FRONTEND_BOUND|BACKEND_BOUND)";
    struct formula_walk *const walk = context;

    if (!walk->fault && !group_find_counter(walk->group, leaf->name) &&
        fnmatch(known, leaf->name, FNM_EXTMATCH) != 0)
        walk->fault =
            arena_printf(walk->arena, "'%.200s' is no counter of its EVENTSET", leaf->name);
}

void group_make_lenient(struct arena *arena, struct group *group)
{
    for (size_t i = 0; i < group->event_count; i++)
        group->events[i].lenient = true;
    for (size_t i = 0; i < group->metric_count; i++) {
        struct group_metric *const metric = &group->metrics[i];
        struct formula_walk walk = {arena, group, .fault = metric->fault};

        if (metric->formula)
            formula_visit(metric->formula, check_name, &walk);
        metric->fault = walk.fault;
        if (metric->fault)
            metric->formula = formula_parse(arena, "0/0", &(struct error){0});
    }
}

/* The first box of each event stays required, so that a unit with no box does not read as 0. */
static const struct formula *make_box_optional(const struct formula *node, void *context)
{
    struct formula_walk *const walk = context;
    const struct group_event *const event =
        node->kind == FORMULA_NAME ? group_find_counter(walk->group, node->name) : NULL;

    if (!event || fnmatch(GROUP_BOX_COUNTERS, event->counter, FNM_EXTMATCH) != 0)
        return node;
    for (size_t i = 0; i < walk->first_box_count; i++) {
        const struct group_event *const first = walk->first_boxes[i];

        if (first == event)
            return node;
        if (strcmp(first->name, event->name) == 0 && strcmp(first->options, event->options) == 0)
            return formula_parse(walk->arena,
                                 arena_printf(walk->arena, "first(%s,0)", event->counter),
                                 &(struct error){0});
    }
    *ARENA_PUSH(walk->arena, walk->first_boxes, walk->first_box_count) = event;
    return node;
}

void group_skip_missing_boxes(struct arena *arena, struct group *group)
{
    for (size_t i = 0; i < group->metric_count; i++)
        group->metrics[i].formula =
            formula_rewrite(arena, group->metrics[i].formula, make_box_optional,
                            &(struct formula_walk){.arena = arena, .group = group});
}
