/* Chooses each CPU's mode, so that tracking costs the workload and percore little. */
#pragma once

#include "rings.h"
#include "storm.h"

struct cpu_pace {
    struct storm storm;
    uint64_t judged_switches; /* cpu_account.switch_count at the last judgement */
    uint64_t counted;         /* the last value of the CPU's EVENT_COUNTER */
};

struct pacing {
    struct cpu_pace *cpus;
    double share;           /* of a CPU's time that tracking may take */
    double sampler_cost_ns; /* what the workload's own samplers add to a switch */
    bool is_severe, has_storm;
    size_t storm_count; /* how many have begun */
};

/* In a storm the switches are known only once /proc has been read, so only then can it end. */
void pacing_judge(struct pacing *pacing, const struct accounting *accounting, struct rings *rings,
                  uint64_t time_ns, bool has_polled);

/* Returns the mode that a watched CPU should have. */
enum cpu_mode pacing_mode(const struct pacing *pacing, const struct accounting *accounting,
                          uint32_t cpu);
