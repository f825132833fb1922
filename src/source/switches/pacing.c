#include "pacing.h"

#include <math.h>
#include <sys/param.h>
#include <unistd.h>

/* What the kernel takes for a switch's two records, and percore for reading them. */
#define RECORDS_COST_NS 1300.0
/* The time of a switch's first sample is taken only after about this much of its cost. */
#define UNTIMED_SAMPLE_COST_NS 400.0
/* percore takes about a tenth of a CPU to follow so many switches a second on all CPUs together. */
#define HIGHEST_TOTAL_RATE 250e3
/* Above this rate even counting the switches costs too much, and /proc shows the storm plainly. */
#define HIGHEST_COUNTED_RATE 50e3

/* /proc tells only the switches of the threads that the timer has met, so a counter helps. */
static uint64_t count_storm(struct cpu_pace *pace, struct rings *rings, uint32_t cpu,
                            uint64_t polled)
{
    const int fd = rings->cpus[cpu].is_open ? rings->cpus[cpu].fds[EVENT_COUNTER] : -1;
    const uint64_t before = pace->counted;

    if (fd < 0 || read(fd, &pace->counted, sizeof(pace->counted)) != sizeof(pace->counted))
        pace->counted = 0;
    return MAX(polled, pace->counted - MIN(before, pace->counted));
}

/* Returns the rate that each CPU may have if all together have too many switches. */
static double fair_rate(const struct pacing *pacing, const struct accounting *accounting)
{
    double total = 0, watched = 0;

    for (size_t i = 0; i < accounting->cpu_count; i++) {
        watched += accounting->cpus[i].mode != CPU_UNWATCHED;
        total += accounting->cpus[i].mode != CPU_UNWATCHED ? pacing->cpus[i].storm.rate : 0;
    }
    return total > HIGHEST_TOTAL_RATE ? HIGHEST_TOTAL_RATE / watched : INFINITY;
}

static double cost_of_a_switch(const struct pacing *pacing, const struct accounting *accounting,
                               const struct cpu_account *cpu)
{
    const double timed_ns = (double)cpu->sampling_cost_ns;

    /* Without a sampler, exchanging the workload's counters is a cost of counting. */
    if (!accounting->is_cpu_wide)
        return RECORDS_COST_NS +
               (pacing->sampler_cost_ns > 0 ? MAX(pacing->sampler_cost_ns, timed_ns) : 0);
    return RECORDS_COST_NS + pacing->sampler_cost_ns +
           (timed_ns > 0 ? timed_ns + UNTIMED_SAMPLE_COST_NS : 0);
}

void pacing_judge(struct pacing *pacing, const struct accounting *accounting, struct rings *rings,
                  uint64_t time_ns, bool has_polled)
{
    const double most_rate = fair_rate(pacing, accounting);

    pacing->is_severe = pacing->has_storm = false;
    for (uint32_t i = 0; i < accounting->cpu_count; i++) {
        const struct cpu_account *const cpu = &accounting->cpus[i];
        struct cpu_pace *const pace = &pacing->cpus[i];
        const uint64_t switches = cpu->switch_count - pace->judged_switches;
        const double cost_ns = cost_of_a_switch(pacing, accounting, cpu);
        const bool was_active = pace->storm.is_active;

        if (cpu->mode == CPU_UNWATCHED) {
            *pace = (struct cpu_pace){{.judged_ns = time_ns}, .judged_switches = cpu->switch_count};
        } else if (time_ns > pace->storm.judged_ns && (!was_active || has_polled)) {
            storm_judge(&pace->storm,
                        &(struct storm_news){
                            time_ns, was_active ? count_storm(pace, rings, i, switches) : switches,
                            cost_ns, MIN(pacing->share * 1e9 / cost_ns, most_rate)});
            pace->judged_switches = cpu->switch_count;
            pacing->storm_count += pace->storm.is_active && !was_active;
            if (was_active && accounting->is_cpu_wide)
                rings_set_event(rings, i, EVENT_COUNTER,
                                pace->storm.is_active && pace->storm.rate < HIGHEST_COUNTED_RATE);
        }
        pacing->is_severe |= pace->storm.is_severe;
        pacing->has_storm |= pace->storm.is_active;
    }
}

enum cpu_mode pacing_mode(const struct pacing *pacing, const struct accounting *accounting,
                          uint32_t cpu)
{
    /* /proc does not tell on which CPUs a thread has run, so it must stand in for all or none. */
    if (!accounting->is_cpu_wide)
        return pacing->has_storm ? CPU_POLLED : CPU_EXACT;
    if (pacing->cpus[cpu].storm.is_active)
        return CPU_SAMPLED;
    return pacing->is_severe ? CPU_SWITCH_SAMPLES : CPU_EXACT;
}
