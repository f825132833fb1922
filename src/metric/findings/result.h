/* Tries the rules on each step of a history, and sums up where, when and how strongly each held. */
#pragma once

#include "percore/base/number.h"
#include "percore/snapshot/history.h"
#include "rules.h"

/* A shorter step holds too few of the kernel's ticks to be judged. It breaks no episode. */
#define SHORTEST_STEP_NS (500 * NS_PER_MS)

struct value_ranges {
    double lowest[RULE_VALUE_COUNT], highest[RULE_VALUE_COUNT]; /* NaN if never known */
};

/* One rule over some steps. Zeroed, it has not held. */
struct rule_result {
    struct episodes episodes;
    struct value_ranges values;
    struct cpuset cpus;
};

void rule_result_append(struct rule_result *result, const struct rule_result *later);
/* The same for each rule. */
void rule_results_append(struct rule_result *results, const struct rule_result *later);

/* Appends a step to each rule's result. Returns whether it was long enough, and all was read. */
bool step_check_rules(const struct snapshot *from, const struct snapshot *to,
                      struct rule_result *results);

/* The start of the period of evidence in which a time lies. */
uint64_t step_floor_ns(uint64_t time_ns);

/*
 * Steps run between the samples that read the evidence. They depend on the history alone, so walks
 * that start at different times meet the same steps.
 */
struct walk {
    const struct history *history;
    struct snapshot reached, ahead;
    uint64_t left_ns; /* the time that it came from */
};

/* Starts with the first sample at or after a time. */
struct walk walk_begin(const struct history *history, uint64_t start_ns);
void walk_end(struct walk *walk);

/*
 * Appends one more step to the result of each rule, or many if the history has a digest of them;
 * false if none ends by `until_ns`.
 */
bool walk_step(struct walk *walk, uint64_t until_ns, struct rule_result *results);

/*
 * Appends every step up to a sample, the last of which may be cut short. Returns the time that a
 * rule has reached if it held to the end.
 */
uint64_t walk_finish(struct walk *walk, uint64_t until_ns, struct rule_result *results);
