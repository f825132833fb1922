/* The rules: when each finding holds for a CPU, and the sentence that reports it. */
#pragma once

#include "blame/causes.h"
#include "evidence.h"

enum {
    RULE_COUNT = 15,
    RULE_VALUE_COUNT = 6,
};

/* What a rule is checked on: one CPU in one step. */
struct rule_context {
    const struct step *step;
    struct causes *causes;
    double busiest_percent; /* Of the pinned CPUs. */
    double foreign_percent; /* The time that other tasks took on pinned CPUs, in % of one CPU. */
    uint32_t cpu;
    double values[RULE_VALUE_COUNT]; /* A rule that holds sets those that its sentence shows. */
};

struct rule {
    const char *name; /* Recordings store it, so its meaning and its values must not change. */
    const char *kind;
    bool (*holds)(struct rule_context *context);
    /*
     * The text after "CPU 2" or "CPUs 2-3". {0} is values[0], {a|b} is singular and plural, and
     * {governor} is the first CPU's. {who} lists the culprits. A [part] is left out if something in
     * it is not known.
     */
    const char *sentence;
    /* Finds the culprits; NULL if the rule has none. The effect is the sum of values[0]. */
    struct culprits *(*blame)(const struct rule_context *context, const struct effect *effect);
    const char *culprit; /* The text for each, with its own values; NULL for its name alone. */
    bool names_all;      /* Each culprit is a case of its own, and no bystander to a larger one. */
};

extern const struct rule rules[];

struct rule_context rule_context_of(const struct step *step, struct causes *causes);
