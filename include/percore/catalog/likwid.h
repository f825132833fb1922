/* LIKWID's folders and counter names. doc/switching.md describes them. */
#pragma once

#include "percore/catalog/catalog.h"

/* What LIKWID calls a CPU. */
struct likwid_cpu {
    const char *folder; /* of its groups */
    const char *title;
};

/* NULL if LIKWID does not know the CPU. */
const struct likwid_cpu *likwid_cpu_of(const struct machine *machine);

/* The groups of this CPU: those of an installed LIKWID, then the user's. */
struct name_list likwid_group_names(struct arena *arena);

/* The file of one of those, named in any letter case; or NULL. */
const char *likwid_group_path(struct arena *arena, const char *name);

/* A file that was found by a group's name. Fails if its folder has that name in another case too.
 */
struct group *catalog_load_by_name(struct arena *arena, const char *path, struct error *error);

/* The counter of that kind which names a PMU, such as "MBOX2" or "PMC"; NULL if there is none. */
const char *likwid_counter_of(struct arena *arena, const struct machine *machine,
                              const struct pmu *pmu);

/*
 * If the name is one of LIKWID's events that are registers, returns our events that read the same
 * register, best first and ended by NULL. Returns NULL for any other name.
 */
const char *const *likwid_register_events(const char *name);
