/* The cgroups of the machine, with what their quota and pressure files have gained. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "percore/snapshot/key.h"
#include "source/files/cgroup_files.h"

#define OF_CGROUP_QUANTITY(quantity) (1U << ((quantity)-KEY_POLLED_NS))

enum {
    CGROUP_QUANTITY_COUNT = KEY_PRESSURE_IO_NS - KEY_POLLED_NS + 1,
};

struct cgroup {
    char *path;
    bool is_primed; /* Its totals are known, or it is so new that they start at 0. */
    uint64_t read_ns;
    ino_t inodes[2]; /* of its folders, which tell if it has been made again */
    struct throttling throttling;
    uint64_t pressure_ns[RESOURCE_COUNT];
    bool is_gone, has_moved; /* These tell of the last read. */

    /* What reads have found since the gains were last taken, from KEY_POLLED_NS on. */
    uint64_t gains[CGROUP_QUANTITY_COUNT];
    uint32_t quantities; /* the OF_CGROUP_QUANTITY bits of those that exist */

    /* These are for the tracker. */
    uint64_t since_ns; /* where the gains begin */
    bool has_run, has_descendant_run, is_active, is_workloads;
};

/* Set the first two members, and zero the rest. */
struct cgroup_tree {
    bool with_pressure;
    const atomic_uint *waiting_ends; /* as in struct tracker_context */
    struct cgroup **cgroups;         /* in the order of `path` */
    size_t count;
    uint64_t complete_ns; /* when it last had all cgroups; 0 if it never had */
};

void cgroup_tree_free(struct cgroup_tree *tree);

/* Adds the cgroups that it does not have yet. It reads none of their files. */
void cgroup_tree_walk(struct cgroup_tree *tree);

/* Finds or adds a cgroup. Returns NULL if there are too many. */
struct cgroup *cgroup_tree_get(struct cgroup_tree *tree, const char *path);

/* Forgets the cgroups that have been removed. */
void cgroup_tree_prune(struct cgroup_tree *tree);

/* Reads a cgroup's files, and adds to its gains. */
void cgroup_read(const struct cgroup_tree *tree, struct cgroup *cgroup);
