/* Where LIKWID keeps the groups of this CPU. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "catalog/lookup/query.h"
#include "percore/base/user.h"
#include "percore/catalog/likwid.h"

#define EXTENSION ".txt"
#define INTEL(models) "GenuineIntel-6-@(" models ")-*"
#define AMD(family, models) "AuthenticAMD-" family "-@(" models ")-*"
#define ARM(implementer, parts) "0x00000000" implementer "0f@(" parts ")0"

/* By core_type.key; the first that fits. */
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

struct group_files {
    struct name_list names, paths;
};

static const char *path_of(const struct group_files *files, const char *name)
{
    for (size_t i = 0; i < files->names.count; i++)
        if (strcasecmp(files->names.names[i], name) == 0)
            return files->paths.names[i];
    return NULL;
}

static void add_folder(struct arena *arena, struct group_files *files, const char *folder)
{
    const struct name_list found = folder_list(arena, folder, EXTENSION);

    for (size_t i = 0; i < found.count; i++) {
        if (path_of(files, found.names[i]))
            continue;
        *ARENA_PUSH(arena, files->names.names, files->names.count) = found.names[i];
        *ARENA_PUSH(arena, files->paths.names, files->paths.count) =
            arena_printf(arena, "%s/%s" EXTENSION, folder, found.names[i]);
    }
}

/* On clusters LIKWID is a module, which is found beside a folder of PATH. */
static struct group_files find_files(struct arena *arena)
{
    struct arena scratch = {0};
    struct error error;
    const struct machine *const machine = machine_read(&scratch, NULL, &error);
    const struct likwid_cpu *const cpu = machine ? likwid_cpu_of(machine) : NULL;
    char *rest = arena_printf(&scratch, "%s:/usr/local/bin:/usr/bin", getenv("PATH") ?: "");
    struct group_files files = {0};

    while (cpu && rest) {
        char *const programs = strsep(&rest, ":");
        size_t length = strlen(programs);

        while (length && programs[length - 1] == '/')
            programs[--length] = '\0';
        if (*programs == '/')
            add_folder(arena, &files,
                       arena_printf(&scratch, "%.*s/share/likwid/perfgroups/%s",
                                    (int)(strrchr(programs, '/') - programs), programs,
                                    cpu->folder));
    }
    if (cpu && user_home())
        add_folder(arena, &files,
                   arena_printf(&scratch, "%s/.likwid/groups/%s", user_home(), cpu->folder));
    arena_free(&scratch);
    return files;
}

struct name_list likwid_group_names(struct arena *arena)
{
    return find_files(arena).names;
}

const char *likwid_group_path(struct arena *arena, const char *name)
{
    const struct group_files files = find_files(arena);

    return path_of(&files, name);
}
