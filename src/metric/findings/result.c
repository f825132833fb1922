#include "result.h"

#include <math.h>
#include <stdlib.h>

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
    culprits_append(&result->who, later->who);
    if (!result->episodes.count) {
        *result = (struct rule_result){later->episodes, later->values, later->cpus, result->who};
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

void rule_results_clear(struct rule_results *results)
{
    for (size_t i = 0; i < RULE_COUNT; i++)
        free(results->of_rule[i].who);
    *results = (struct rule_results){0};
}

static void try_rule(const struct rule *rule, struct rule_context *context,
                     struct rule_result *result)
{
    const struct table *const table = context->step->table;
    const struct period step = {table->from_ns, table->to_ns};
    struct rule_result now = {.episodes = {0, step.to_ns - step.from_ns, step, step, step}};
    double percent = 0;

    for (size_t i = 0; i < RULE_VALUE_COUNT; i++)
        now.values.lowest[i] = now.values.highest[i] = context->values[i] = NAN;
    for (size_t i = 0; i < table->cpus.count; i++) {
        context->cpu = table->cpus.cpus[i];
        if (!rule->holds(context))
            continue;
        widen(&now.values, context->values, context->values);
        cpuset_add(&now.cpus, context->cpu);
        now.episodes.count = 1;
        percent += context->values[0];
    }
    if (now.episodes.count && rule->blame)
        now.who = rule->blame(context, &(struct effect){now.cpus, percent});
    rule_result_append(result, &now);
    free(now.who);
}

bool step_check_rules(const struct history *history, const struct snapshot *from,
                      const struct snapshot *to, struct rule_results *results)
{
    if (to->time_ns < from->time_ns + SHORTEST_STEP_NS || !to->schema->evidence)
        return false;

    struct arena arena = {0};
    const struct step step = step_build(&arena, from, to);
    struct rule_context context =
        rule_context_of(&step, causes_new(&arena, history, to->schema,
                                          (struct period){from->time_ns, to->time_ns}));

    for (size_t i = 0; i < RULE_COUNT; i++)
        try_rule(&rules[i], &context, &results->of_rule[i]);
    arena_free(&arena);
    return step.is_complete;
}
