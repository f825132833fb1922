#include "result.h"

#include <math.h>
#include <stdlib.h>

#include "digest.h"
#include "percore/metric/findings/findings.h"

static struct period longer(struct period a, struct period b)
{
    return b.to_ns - b.from_ns > a.to_ns - a.from_ns ? b : a;
}

static void append_episodes(struct episodes *episodes, struct episodes later)
{
    if (later.first.from_ns < episodes->last.to_ns + SHORTEST_STEP_NS) {
        const struct period joined = {episodes->last.from_ns, later.first.to_ns};

        episodes->held_ns += later.first.from_ns - episodes->last.to_ns;
        episodes->longest = longer(episodes->longest, joined);
        episodes->first = episodes->count == 1 ? joined : episodes->first;
        later.last = later.count == 1 ? joined : later.last;
        later.count--;
    }
    episodes->count += later.count;
    episodes->held_ns += later.held_ns;
    episodes->longest = longer(episodes->longest, later.longest);
    episodes->last = later.last;
}

static void widen(struct value_ranges *ranges, const double *lowest, const double *highest)
{
    for (size_t i = 0; i < RULE_VALUE_COUNT; i++) {
        ranges->lowest[i] = fmin(ranges->lowest[i], lowest[i]);
        ranges->highest[i] = fmax(ranges->highest[i], highest[i]);
    }
}

void rule_result_append(struct rule_result *result, const struct rule_result *later)
{
    if (!later->episodes.count)
        return;
    if (!result->episodes.count) {
        *result = *later;
        return;
    }
    append_episodes(&result->episodes, later->episodes);
    widen(&result->values, later->values.lowest, later->values.highest);
    result->cpus = cpuset_union(&result->cpus, &later->cpus);
}

void rule_results_append(struct rule_result *results, const struct rule_result *later)
{
    for (size_t i = 0; i < rule_count; i++)
        rule_result_append(&results[i], &later[i]);
}

static void try_rule(const struct rule *rule, struct rule_context *context,
                     struct rule_result *result)
{
    const struct table *const table = context->step->table;
    const struct period step = {table->from_ns, table->to_ns};
    struct rule_result now = {.episodes = {0, step.to_ns - step.from_ns, step, step, step}};

    for (size_t i = 0; i < RULE_VALUE_COUNT; i++)
        now.values.lowest[i] = now.values.highest[i] = NAN;
    for (size_t i = 0; i < table->cpus.count; i++) {
        context->cpu = table->cpus.cpus[i];
        if (!rule->holds(context))
            continue;
        widen(&now.values, context->values, context->values);
        cpuset_add(&now.cpus, context->cpu);
        now.episodes.count = 1;
    }
    rule_result_append(result, &now);
}

bool step_check_rules(const struct snapshot *from, const struct snapshot *to,
                      struct rule_result *results)
{
    if (to->time_ns < from->time_ns + SHORTEST_STEP_NS || !to->schema->evidence)
        return false;

    struct arena arena = {0};
    const struct step step = step_build(&arena, from, to);
    struct rule_context context = {&step, .pinned = summarise_pinned(&step)};

    for (size_t i = 0; i < rule_count; i++)
        try_rule(&rules[i], &context, &results[i]);
    arena_free(&arena);
    return step.is_complete;
}

uint64_t step_floor_ns(uint64_t time_ns)
{
    return time_ns - time_ns % EVIDENCE_PERIOD_NS;
}

struct walk walk_begin(const struct history *history, uint64_t start_ns)
{
    struct walk walk = {.history = history, .left_ns = start_ns - 1};

    if (start_ns == 0 || !history->next(history, start_ns - 1, &walk.reached))
        history->at(history, start_ns, &walk.reached);
    return walk;
}

void walk_end(struct walk *walk)
{
    snapshot_free(&walk->reached);
    snapshot_free(&walk->ahead);
}

/* A digest serves only if the walk can go on from its end, which damage may have taken. */
static bool use_digest(struct walk *walk, size_t level, uint64_t until_ns,
                       struct rule_result *results)
{
    const struct history *const history = walk->history;
    const uint64_t span_ns = digest_span_ns(level);
    const uint64_t due_ns = (walk->reached.time_ns / span_ns + 1) * span_ns;
    struct period period = {walk->reached.time_ns, until_ns};
    char *const text = due_ns <= until_ns ? history->digests->find(history->digests, period.from_ns,
                                                                   due_ns, &period.to_ns)
                                          : NULL;

    if (!text)
        return false;
    history->at(history, period.to_ns, &walk->ahead);

    const bool used = walk->ahead.time_ns == period.to_ns &&
                      digest_append(text, period, walk->ahead.schema->machine, results);

    free(text);
    return used;
}

/* Tries the levels in which the walk has just entered a span, the longest first. */
static bool skip_by_digest(struct walk *walk, uint64_t until_ns, struct rule_result *results)
{
    for (size_t level = DIGEST_LEVELS; walk->history->digests && level-- > 0;)
        if ((!level || digest_spans_differ(level, walk->left_ns, walk->reached.time_ns)) &&
            use_digest(walk, level, until_ns, results))
            return true;
    return false;
}

static bool check_next_step(struct walk *walk, uint64_t until_ns, struct rule_result *results)
{
    const struct history *const history = walk->history;
    const uint64_t due_ns = step_floor_ns(walk->reached.time_ns) + EVIDENCE_PERIOD_NS;
    struct snapshot *const ahead = &walk->ahead;

    /* The very next sample is usually the one, and a file gives that without a search. */
    if (due_ns > until_ns || !history->next(history, walk->reached.time_ns, ahead) ||
        (ahead->time_ns < due_ns && !history->next(history, due_ns - 1, ahead)) ||
        ahead->time_ns < due_ns || ahead->time_ns > until_ns)
        return false;
    step_check_rules(&walk->reached, ahead, results);
    return true;
}

bool walk_step(struct walk *walk, uint64_t until_ns, struct rule_result *results)
{
    if (!skip_by_digest(walk, until_ns, results) && !check_next_step(walk, until_ns, results))
        return false;
    walk->left_ns = walk->reached.time_ns;
    snapshot_swap(&walk->reached, &walk->ahead);
    return true;
}

uint64_t walk_finish(struct walk *walk, uint64_t until_ns, struct rule_result *results)
{
    while (walk_step(walk, until_ns, results))
        continue;
    if (walk->reached.time_ns + SHORTEST_STEP_NS > until_ns)
        return step_floor_ns(until_ns);
    walk->history->at(walk->history, until_ns, &walk->ahead);
    return step_check_rules(&walk->reached, &walk->ahead, results) ? until_ns
                                                                   : step_floor_ns(until_ns);
}
