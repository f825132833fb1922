/* The parts of percore doctor. */
#pragma once

#include "percore/base/arena.h"

struct check {
    const char *name;
    const char *value;
    const char *fix; /* NULL if nothing is missing, or nothing would help */
};

struct check_list {
    const char *host;
    struct check *checks;
    size_t count;
};

bool doctor_check_all(struct arena *arena, struct check_list *results, struct error *error);

/* Copies the files that percore reads into a new or empty directory. */
bool doctor_capture(const char *directory, size_t *file_count, struct error *error);
