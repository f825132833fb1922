#include "walk.h"

#include <stdlib.h>

#include "digest.h"

struct step_walk walk_begin(const struct history *history, uint64_t start_ns)
{
    struct step_walk walk = {.history = history, .left_ns = start_ns - 1};

    if (start_ns == 0 || !history->next(history, start_ns - 1, &walk.reached))
        history->at(history, start_ns, &walk.reached);
    return walk;
}

void walk_end(struct step_walk *walk)
{
    snapshot_free(&walk->reached);
    snapshot_free(&walk->ahead);
}

/* A digest is usable only if the snapshot at its end exists, which a damaged file may lack. */
static bool use_digest(struct step_walk *walk, size_t level, uint64_t until_ns,
                       struct rule_results *results)
{
    const struct history *const history = walk->history;
    const uint64_t span_ns = digest_span_ns(level);
    const uint64_t due_ns = (walk->reached.time_ns / span_ns + 1) * span_ns;
    struct period period = {walk->reached.time_ns, until_ns};

    if (due_ns > until_ns)
        return false;

    char *const text =
        history->digests->find(history->digests, period.from_ns, due_ns, &period.to_ns);

    if (!text)
        return false;
    history->at(history, period.to_ns, &walk->ahead);

    const bool used = walk->ahead.time_ns == period.to_ns &&
                      digest_append(text, period, walk->ahead.schema->machine, results);

    free(text);
    return used;
}

/* Tries a digest of each level at which the walk has just entered a span, the longest first. */
static bool skip_by_digest(struct step_walk *walk, uint64_t until_ns, struct rule_results *results)
{
    for (size_t level = DIGEST_LEVELS; walk->history->digests && level-- > 0;)
        if ((!level || digest_spans_differ(level, walk->left_ns, walk->reached.time_ns)) &&
            use_digest(walk, level, until_ns, results))
            return true;
    return false;
}

static bool check_next_step(struct step_walk *walk, uint64_t until_ns, struct rule_results *results)
{
    const struct history *const history = walk->history;
    const uint64_t due_ns = step_floor_ns(walk->reached.time_ns) + EVIDENCE_PERIOD_NS;
    struct snapshot *const ahead = &walk->ahead;

    /* The very next snapshot usually ends the step, and a file gives that without a search. */
    if (due_ns > until_ns || !history->next(history, walk->reached.time_ns, ahead) ||
        (ahead->time_ns < due_ns && !history->next(history, due_ns - 1, ahead)) ||
        ahead->time_ns < due_ns || ahead->time_ns > until_ns)
        return false;
    step_check_rules(history, &walk->reached, ahead, results);
    return true;
}

bool walk_step(struct step_walk *walk, uint64_t until_ns, struct rule_results *results)
{
    if (!skip_by_digest(walk, until_ns, results) && !check_next_step(walk, until_ns, results))
        return false;
    walk->left_ns = walk->reached.time_ns;
    snapshot_swap(&walk->reached, &walk->ahead);
    return true;
}

uint64_t walk_finish(struct step_walk *walk, uint64_t until_ns, struct rule_results *results)
{
    while (walk_step(walk, until_ns, results))
        continue;
    if (walk->reached.time_ns + SHORTEST_STEP_NS > until_ns)
        return step_floor_ns(until_ns);
    walk->history->at(walk->history, until_ns, &walk->ahead);
    return step_check_rules(walk->history, &walk->reached, &walk->ahead, results)
               ? until_ns
               : step_floor_ns(until_ns);
}
