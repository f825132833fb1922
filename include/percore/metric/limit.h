/* --fail-if: limits on a Total, or on its change. */
#pragma once

#include "percore/metric/summary.h"

struct limit {
    const char *text; /* as it was given */
    const char *name;
    bool is_upper;  /* ">": a higher value breaks it */
    bool is_change; /* from the base; then `bound` is a fraction */
    double bound;
};

struct limit_list {
    struct limit *limits;
    size_t count;
};

/* "NAME>LIMIT" or "NAME<LIMIT"; the limit is a number, or a change such as +2% or -2%. */
bool limits_add(struct arena *arena, struct limit_list *list, const char *text,
                struct error *error);

/* Fails on a limit of a change, for subcommands that have no base. */
bool limits_require_absolute(const struct limit_list *list, struct error *error);

/*
 * Before a run. Fails with STATUS_BAD_INPUT if a limit names no row of the schema's groups, and
 * with STATUS_UNMEASURABLE if that row can have no Total, whatever is counted.
 */
bool limits_check_decidable(const struct limit_list *list, const struct schema *schema,
                            struct error *error);

/*
 * Tests one input, with a note for each limit that does not surely hold. `base` may be NULL if all
 * are absolute. Returns the graver of `status` and what it finds: STATUS_LIMIT_BROKEN goes before
 * STATUS_UNMEASURABLE.
 */
enum status limits_test(const struct limit_list *list, const struct summary *base,
                        const struct summary *input, enum status status);
