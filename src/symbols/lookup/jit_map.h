/* The functions that a runtime such as Java's or Node's has compiled and listed in perf-PID.map. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "percore/symbols/function.h"
#include "symbols/range_map.h"

/* A zeroed one is empty. */
struct jit_map {
    struct range_map names;
    struct arena arena;
    uint64_t read_bytes; /* The file grows, and only whole lines are taken. */
    uint64_t inode;
    /* These are read from /proc while the process lives. */
    pid_t inner_pid; /* its id in its own namespace; 0 if it is not known */
    uid_t owner;
};

void jit_map_free(struct jit_map *map);

/* Takes the lines from `read_bytes` on. A later line replaces what it overlaps. */
void jit_map_parse(struct jit_map *map, FILE *stream);

/*
 * Reads what the file of a process has gained. `proc` is a folder of /proc for it, or NULL. A file
 * that is older than `start_ns` was left by an earlier process of that id.
 */
void jit_map_update(struct jit_map *map, pid_t pid, const char *proc, uint64_t start_ns);

struct function jit_map_find(const struct jit_map *map, uint64_t address);
