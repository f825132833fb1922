/* Finds LIKWID's groups for this CPU, and gives them the meaning that they have under LIKWID. */
#pragma once

#include "percore/base/sysfs.h"
#include "percore/group/group.h"
#include "percore/machine/machine.h"

struct likwid_cpu {
    const char *folder; /* LIKWID's short name for the CPU, and the folder of its groups */
    const char *title;
};

/* Returns NULL if LIKWID does not know the CPU. */
const struct likwid_cpu *likwid_cpu_of(const struct machine *machine);

/* Lists the folders that may hold this CPU's groups: an installed LIKWID's, then the user's. */
struct name_list likwid_group_folders(struct arena *arena);

/*
 * Makes a faulty formula or an unknown event spoil only its own rows. A formula may then name only
 * what it may under LIKWID: counters, and LIKWID's variables.
 */
void group_make_lenient(struct arena *arena, struct group *group);

/* Makes the sums over uncore boxes in a lenient group leave out boxes that the machine lacks. */
void group_skip_missing_boxes(struct arena *arena, struct group *group);
