/* For the targets that read text. */
#pragma once

#include "../unit/support/pmu_tree.h"
#include "fuzzing.h"

#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

/* The input, up to its first NUL. */
char *fuzz_text(struct arena *arena, const uint8_t *data, size_t size);

/* Takes the text before the next line "---"; "" when there is none left. */
char *fuzz_section(char **rest);

/* Every failure must have a status and a message. Returns `succeeded`. */
bool fuzz_outcome(bool succeeded, const struct error *error);

/* A sysroot and home, with the PMUs of tests/guest/machines/NAME unless that is NULL. Made once. */
struct pmu_tree *fuzz_tree(const char *name, const char *key);

/* Unlike pmu_tree_write, this adds no newline and keeps no memory. */
void fuzz_write(const char *path, const char *text);
