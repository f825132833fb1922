/*
 * The memory in which a command's marker library keeps its totals. The command can write all of it,
 * so percore keeps its own copy of whatever it relies on.
 */
#pragma once

#include "percore/base/arena.h"
#include "percore/marker/layout.h"
#include "percore/snapshot/region_settings.h"

struct region_memory {
    struct region_settings settings;
    int fd;
    struct marker_header *header; /* NULL until it is mapped */
    uint32_t value_room;
    _Atomic size_t damaged_count; /* the records that made no sense */
};

/* The memory has no size yet. Returns NULL if it cannot be made. */
struct region_memory *region_memory_new(struct region_settings settings, struct error *error);
/* Accepts NULL. */
void region_memory_free(struct region_memory *memory);
/* Returns the entry of the environment by which the library finds the memory. */
char *region_memory_variable(struct arena *arena, const struct region_memory *memory);
/* Gives the memory a size that nobody can change, and maps it. */
bool region_memory_map(struct region_memory *memory, uint32_t value_room, struct error *error);
/* Warns of what the library could not count. `denial_advice` is for threads that lacked rights. */
void region_memory_note_losses(const struct region_memory *memory, const char *denial_advice);
