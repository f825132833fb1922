#include "percore/metric/limit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dry_run.h"
#include "percore/base/note.h"
#include "percore/base/text.h"
#include "percore/metric/comparison.h"

/* A change that is exactly at the limit must not break it through rounding. */
#define ROUNDING 1e-12

bool limits_add(struct arena *arena, struct limit_list *list, const char *text, struct error *error)
{
    const char *sign = NULL;
    char *end;

    for (const char *next = text; (next = strpbrk(next, "<>")); next++)
        sign = next;

    const char *const name =
        sign ? text_trim(arena_strndup(arena, text, (size_t)(sign - text))) : "";

    if (!*name)
        return error_set(error, STATUS_BAD_INPUT,
                         "'%s' is no limit such as 'IPC<1.5' or 'instructions>+2%%'", text);

    const char *const number = text_trim(arena_strdup(arena, sign + 1));
    const double bound = strtod(number, &end);
    const bool is_change = strcmp(end + strspn(end, " "), "%") == 0;

    if (end == number || !isfinite(bound) || (*end && !is_change))
        return error_set(error, STATUS_BAD_INPUT,
                         "'%s' is neither a number nor a change such as +2%%", number);
    if (is_change && *number != '+' && *number != '-')
        return error_set(error, STATUS_BAD_INPUT,
                         "'%s' is ambiguous: write +%g%% or -%g%% for a change, or %g for a value",
                         number, bound, bound, bound);
    *ARENA_PUSH(arena, list->limits, list->count) =
        (struct limit){text, name, *sign == '>', is_change, is_change ? bound / 100 : bound};
    return true;
}

bool limits_require_absolute(const struct limit_list *list, struct error *error)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->limits[i].is_change)
            return error_set(error, STATUS_BAD_INPUT,
                             "--fail-if: '%s' limits a change, which only 'percore compare' has",
                             list->limits[i].text);
    return true;
}

static struct row_name name_of(const struct summary_row *row)
{
    return (struct row_name){row->kind, row->name, row->title_bytes};
}

static const struct summary_row *find_row(const struct summary *summary, const char *name,
                                          struct error *error)
{
    struct arena arena = {0};
    struct row_name *const names = ARENA_NEW(&arena, struct row_name, summary->row_count);

    for (size_t i = 0; i < summary->row_count; i++)
        names[i] = name_of(summary->rows[i]);

    const struct row_name *const found = row_name_find(names, summary->row_count, name, error);
    const struct summary_row *const row = found ? summary->rows[found - names] : NULL;

    arena_free(&arena);
    return row;
}

/* A limit is undecided if the bound lies within the confidence interval. */
static enum status test_estimate(const struct limit *limit, struct estimate estimate, double bound)
{
    const double slack = fabs(bound) * ROUNDING;
    const double low = isnan(estimate.low) ? estimate.value : estimate.low;
    const double high = isnan(estimate.high) ? estimate.value : estimate.high;

    if (limit->is_upper ? low > bound + slack : high < bound - slack)
        return STATUS_LIMIT_BROKEN;
    if (limit->is_upper ? high <= bound + slack : low >= bound - slack)
        return STATUS_OK;
    return STATUS_UNMEASURABLE;
}

static const char *describe(struct arena *arena, struct estimate estimate, bool is_fraction)
{
    const bool has_interval = estimate.low < estimate.high;

    if (!is_fraction)
        return has_interval ? arena_printf(arena, "is %.10g (95 %% interval %.10g to %.10g)",
                                           estimate.value, estimate.low, estimate.high)
                            : arena_printf(arena, "is %.10g", estimate.value);
    if (isnan(estimate.value))
        return "changed from 0";
    return has_interval
               ? arena_printf(arena, "changed by %+.2f %% (95 %% interval %+.2f to %+.2f)",
                              100 * estimate.value, 100 * estimate.low, 100 * estimate.high)
               : arena_printf(arena, "changed by %+.2f %%", 100 * estimate.value);
}

/* Fails with the status that percore should exit with. */
static bool test_row(struct arena *arena, const struct limit *limit, const struct summary *base,
                     const struct summary *input, const struct summary_row *row,
                     struct error *error)
{
    struct estimate shown = estimate_mean(row->total.moments);
    enum status status = test_estimate(limit, shown, limit->bound);

    if (row->total.moments.count == 0)
        return error_set(error, STATUS_UNMEASURABLE, "%s has no Total (%s)", row->name,
                         absence_names[row->total.absence]);
    if (limit->is_change) {
        const struct change change = change_between(base, input, row);

        if (!change_has_values(&change))
            return error_set(error, STATUS_UNMEASURABLE, "%s has no Total in %s", row->name,
                             base->label);
        status = test_estimate(limit, change.difference, limit->bound * fabs(change.base.mean));
        shown = change.fraction;
    }
    return !status ||
           error_set(error, status, "%s %s", row->name, describe(arena, shown, limit->is_change));
}

/* Whether a limit applies to a row. `first` is the row that find_row gives for its name. */
static bool applies_to(const struct limit *limit, const struct summary_row *first,
                       const struct summary_row *row)
{
    const struct row_name a = name_of(first), b = name_of(row);

    return strchr(limit->name, '#') ? row == first : row_names_share_stem(&a, &b);
}

/* Tests every row of the limit's name. A broken limit is reported before an undecided one. */
static bool test_limit(struct arena *arena, const struct limit *limit, const struct summary *base,
                       const struct summary *input, struct error *error)
{
    const struct summary_row *const first = find_row(input, limit->name, error);

    if (!first)
        return error_set(error, STATUS_UNMEASURABLE, "%s", error->text);
    *error = (struct error){0};
    for (size_t i = 0; i < input->row_count && error->status != STATUS_LIMIT_BROKEN; i++)
        if (applies_to(limit, first, input->rows[i]))
            test_row(arena, limit, base, input, input->rows[i], error);
    return !error->status;
}

static bool check_decidable(const struct limit *limit, const struct dry_run *dry_run,
                            struct error *error)
{
    const struct summary *const summary = dry_run->summary;
    const struct summary_row *const first = find_row(summary, limit->name, error);

    for (size_t i = 0; i < summary->row_count; i++)
        if (applies_to(limit, first, summary->rows[i]) && summary->rows[i]->total.moments.count > 0)
            return true;
    return error_set(error, STATUS_UNMEASURABLE,
                     "the limit '%s' cannot be decided: %s can have no Total (%s): %s", limit->text,
                     first->name, absence_names[first->total.absence],
                     dry_run_cause(dry_run, first));
}

/* All names are checked first, so that a typing error is reported before an unmeasurable row. */
bool limits_check_decidable_by(const struct limit_list *list, const struct schema *schema,
                               enum by by, struct error *error)
{
    if (!list->count)
        return true;

    struct arena arena = {0};
    const struct dry_run dry_run = dry_run_build(&arena, schema, by);
    bool passed = true;

    for (size_t i = 0; passed && i < list->count; i++)
        passed = find_row(dry_run.summary, list->limits[i].name, error) ||
                 error_prefix(error, "--fail-if: ");
    for (size_t i = 0; passed && i < list->count; i++)
        passed = check_decidable(&list->limits[i], &dry_run, error);
    arena_free(&arena);
    return passed;
}

enum status limits_test(const struct limit_list *list, const struct summary *base,
                        const struct summary *input, enum status status)
{
    struct arena arena = {0};
    struct error error;

    for (size_t i = 0; i < list->count; i++) {
        const struct limit *const limit = &list->limits[i];

        if (test_limit(&arena, limit, base, input, &error))
            continue;
        note("the limit '%s' %s%s%s: %s", limit->text,
             error.status == STATUS_LIMIT_BROKEN ? "is broken" : "cannot be decided",
             *input->label ? " for " : "", input->label, error.text);
        if (status != STATUS_LIMIT_BROKEN)
            status = error.status;
    }
    arena_free(&arena);
    return status;
}
