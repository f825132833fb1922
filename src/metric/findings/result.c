#include "result.h"

#include <math.h>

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

void rule_results_append(struct rule_results *results, const struct rule_results *later)
{
    for (size_t i = 0; i < RULE_COUNT; i++)
        rule_result_append(&results->of_rule[i], &later->of_rule[i]);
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
                      struct rule_results *results)
{
    if (to->time_ns < from->time_ns + SHORTEST_STEP_NS || !to->schema->evidence)
        return false;

    struct arena arena = {0};
    const struct step step = step_build(&arena, from, to);
    struct rule_context context = rule_context_of(&step);

    for (size_t i = 0; i < RULE_COUNT; i++)
        try_rule(&rules[i], &context, &results->of_rule[i]);
    arena_free(&arena);
    return step.is_complete;
}
