/* When a finding holds, and how it is said. */
#pragma once

#include "evidence.h"

enum {
    FIGURE_COUNT = 6
};

/* What one step says of the pinned CPUs together. */
struct pinned_summary {
    double busiest_percent;
    double foreign_percent; /* of one CPU: time that tasks outside the workload took of them all */
};

struct situation {
    const struct step *step;
    struct pinned_summary pinned;
    uint32_t cpu;
    double figures[FIGURE_COUNT]; /* a rule that holds fills in those of its sentence */
};

struct rule {
    const char *name; /* in recordings, so it keeps its meaning and that of its figures */
    const char *kind;
    bool (*holds)(struct situation *situation);
    /*
     * What follows "CPU 2" or "CPUs 2-3". {0} is a figure, {a|b} is singular and plural, and
     * {governor} is the first CPU's. A [part] is left out if something in it is not known.
     */
    const char *sentence;
};

extern const struct rule rules[];
extern const size_t rule_count;

struct pinned_summary summarise_pinned(const struct step *step);
