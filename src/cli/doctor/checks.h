/* Finds out what can be measured on this machine, and which commands would enable the rest. */
#pragma once

#include "percore/base/arena.h"

struct check_list {
    const char *host;
    struct check {
        const char *name, *value;
        const char *fix; /* NULL if nothing is missing, or nothing would help */
    } * checks;
    size_t count;
};

bool doctor_check_all(struct arena *arena, struct check_list *results, struct error *error);
