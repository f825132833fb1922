/* When a finding holds, and how it is said. */
#pragma once

#include "evidence.h"

enum {
    RULE_VALUE_COUNT = 6
};

/* What one step says of the pinned CPUs together. */
struct pinned_summary {
    double busiest_percent;
    double foreign_percent; /* of one CPU: time that tasks outside the workload took of them all */
};

struct rule_context {
    const struct step *step;
    struct pinned_summary pinned;
    uint32_t cpu;
    double values[RULE_VALUE_COUNT]; /* a rule that holds fills in those of its sentence */
};

struct rule {
    const char *name; /* in recordings, so it keeps its meaning and that of its values */
    const char *kind;
    bool (*holds)(struct rule_context *context);
    /*
     * What follows "CPU 2" or "CPUs 2-3". {0} is a value, {a|b} is singular and plural, and
     * {governor} is the first CPU's. A [part] is left out if something in it is not known.
     */
    const char *sentence;
};

extern const struct rule rules[];
extern const size_t rule_count;

struct pinned_summary summarise_pinned(const struct step *step);
