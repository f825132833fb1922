/* Decides when a CPU switches too often to be tracked exactly, and when that is over. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A zeroed storm is a calm CPU. */
struct storm {
    bool is_active;
    bool is_severe;     /* Even the kernel's test for other CPUs' switch records costs too much. */
    double rate;        /* of the switches, for each second */
    double debt_ns;     /* what tracking has lately cost beyond its share */
    uint64_t judged_ns; /* when storm_judge was last called */
    uint64_t high_rate_ns; /* when it last had too high a rate */
    uint64_t hold_ns;      /* for how long it must be calm to end */
};

/* What a CPU did since it was last judged, and what it may do. */
struct storm_news {
    uint64_t time_ns, switches;
    double cost_ns;      /* of tracking one switch */
    double highest_rate; /* that may be tracked for good */
};

void storm_judge(struct storm *storm, const struct storm_news *news);
