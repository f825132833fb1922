/* Parses and tests the limits of --fail-if, which apply to a row's Total or to its change. */
#pragma once

#include "percore/metric/summary.h"

struct limit {
    const char *text; /* As the user gave it. */
    const char *name;
    bool is_upper;  /* It has ">", so a higher value breaks it. */
    bool is_change; /* It limits the change from the base, and `bound` is a fraction. */
    double bound;
};

struct limit_list {
    struct limit *limits;
    size_t count;
};

/* Adds "NAME>LIMIT" or "NAME<LIMIT". The limit is a number, or a change such as +2% or -2%. */
bool limits_add(struct arena *arena, struct limit_list *list, const char *text,
                struct error *error);

/* Fails on a limit of a change, for subcommands that have no base. */
bool limits_require_absolute(const struct limit_list *list, struct error *error);

/*
 * Checks the limits before a run. Fails with STATUS_BAD_INPUT if a limit names no row of the
 * schema's groups, and with STATUS_UNMEASURABLE if that row can have no Total, whatever is counted.
 * Tables by key have other rows than those by CPU, such as "CPU time [s]".
 */
bool limits_check_decidable_by(const struct limit_list *list, const struct schema *schema,
                               enum by by, struct error *error);

/*
 * Tests one input, and prints a note for each limit that does not surely hold. `base` may be NULL
 * if no limit is on a change. Returns the worse of `status` and the result; broken is the worst.
 */
enum status limits_test(const struct limit_list *list, const struct summary *base,
                        const struct summary *input, enum status status);
