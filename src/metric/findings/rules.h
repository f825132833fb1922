/* The rules: when each finding holds for a CPU, and the sentence that reports it. */
#pragma once

#include "evidence.h"

enum {
    RULE_COUNT = 12,
    RULE_VALUE_COUNT = 6,
};

/* What a rule is checked on: one CPU in one step. */
struct rule_context {
    const struct step *step;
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
     * {governor} is the first CPU's. A [part] is left out if something in it is not known.
     */
    const char *sentence;
};

extern const struct rule rules[];

struct rule_context rule_context_of(const struct step *step);
