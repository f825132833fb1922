/* A catalog on a made-up machine, whose PMUs are files below a temporary sysroot. */
#pragma once

#include "percore/catalog/catalog.h"

struct pmu_tree {
    struct arena arena;
    const char *root;
    struct machine machine;
    struct core_type core_types[2];
    struct catalog *catalog; /* made by the first pmu_tree_catalog */
    uint32_t next_type;
};

/* Setup and teardown for cmocka. The machine starts with one core type and no PMU. */
int pmu_tree_setup(void **state);
int pmu_tree_teardown(void **state);

/* The path is below the root. */
void pmu_tree_write(struct pmu_tree *tree, const char *path, const char *text);
/* One file of a PMU, which is created if it is new. */
void pmu_tree_file(struct pmu_tree *tree, const char *pmu, const char *file, const char *text);
/* The PMUs of tests/guest/machines/NAME. */
void pmu_tree_load(struct pmu_tree *tree, const char *name, const char *key);

struct catalog *pmu_tree_catalog(struct pmu_tree *tree, const char *events_dir);
