/* A result sums up when, on which CPUs and with what values a rule held, over one or more steps. */
#pragma once

#include "percore/base/number.h"
#include "rules.h"

/* A shorter step has too few kernel ticks to be checked. It does not break an episode. */
#define SHORTEST_STEP_NS (500 * NS_PER_MS)

struct value_ranges {
    double lowest[RULE_VALUE_COUNT], highest[RULE_VALUE_COUNT]; /* NaN if never known. */
};

/* A zeroed result says that the rule has not held. */
struct rule_result {
    struct episodes episodes;
    struct value_ranges values;
    struct cpuset cpus;
    struct culprits *who; /* The result owns it. */
};

struct rule_results {
    struct rule_result of_rule[RULE_COUNT];
};

void rule_result_append(struct rule_result *result, const struct rule_result *later);
void rule_results_append(struct rule_results *results, const struct rule_results *later);

/* Frees the culprits, and zeroes the results. */
void rule_results_clear(struct rule_results *results);

/* Appends the results of one step. Returns false if it was too short, or some source was unread. */
bool step_check_rules(const struct history *history, const struct snapshot *from,
                      const struct snapshot *to, struct rule_results *results);
