#include "rules.h"

#include <math.h>

#include "blame/interrupts.h"
#include "blame/quotas.h"
#include "blame/tasks.h"

#define BUSY_PERCENT 80
#define UNDERUSED_PERCENT 30
#define SLOW_SHARE 0.6
/* An E-core's own base clock is about half of the package's. */
#define SLOW_E_CORE_SHARE 0.35
#define LIMITED_PERCENT 50
#define THROTTLES_PER_S 0.5
#define STEAL_PERCENT 10
#define SIBLING_PERCENT 50
#define FOREIGN_PERCENT 15
#define TICK_NOISE_PERCENT 2 /* Per CPU: /proc samples a CPU's time, but sums a task's exactly. */
#define SOLE_OWNER_PERCENT 95
#define IRQ_PERCENT 10
#define INTERRUPTS_PER_S 1000
#define SMIS_PER_S 2
#define ANY_CPU_IRQ_PERCENT 20  /* A healthy server may well spend 10 % on its network. */
#define BEYOND_TICKS_PERCENT 50 /* A virtual machine may charge 25 % to the tick alone. */
#define CROWDED_PERCENT 150     /* Two threads cannot reach this, however they take turns. */
#define CONTESTED_PERCENT 75    /* Two threads that never sleep make 100. */
#define OWN_WAITING_PERCENT 35  /* A workload that is one of those two sees only its own half. */

static double value(const struct rule_context *context, enum evidence evidence)
{
    return step_value(context->step, evidence, context->cpu);
}

static bool is_pinned(const struct rule_context *context)
{
    return cpuset_has(&context->step->schema->pinned, context->cpu);
}

static bool is_isolated(const struct rule_context *context)
{
    return cpuset_has(&context->step->schema->machine->isolated, context->cpu);
}

static bool is_slow(struct rule_context *context, double clock_mhz)
{
    const double own_base_mhz = value(context, BASE_CLOCK);
    const struct machine *const machine = context->step->schema->machine;
    const bool is_e_core = machine->core_types[machine->cpus[context->cpu].type].name[0] == 'E';
    const double base_mhz = isnan(own_base_mhz) ? value(context, NOMINAL_CLOCK) : own_base_mhz;
    const bool base_is_others = is_e_core && isnan(own_base_mhz);

    context->values[0] = value(context, BUSY);
    context->values[1] = clock_mhz;
    context->values[2] = base_is_others ? NAN : base_mhz;
    context->values[3] = value(context, LOWEST_CLOCK);
    context->values[4] = value(context, HIGHEST_CLOCK);
    context->values[5] = base_is_others ? base_mhz : NAN;
    /* Without counters, a task's busy time is not known by CPU, so it proves nothing. */
    return context->values[0] >= BUSY_PERCENT && context->step->rows[BUSY]->domain == DOMAIN_CPU &&
           clock_mhz < base_mhz * (base_is_others ? SLOW_E_CORE_SHARE : SLOW_SHARE);
}

static bool is_measured_slow(struct rule_context *context)
{
    return is_slow(context, value(context, CLOCK));
}

static bool is_reported_slow(struct rule_context *context)
{
    return isnan(value(context, CLOCK)) && is_slow(context, value(context, REPORTED_CLOCK));
}

static bool is_limited(struct rule_context *context, enum evidence core, enum evidence package)
{
    context->values[0] = fmax(value(context, core), value(context, package));
    context->values[1] = value(context, CLOCK);
    return context->values[0] >= LIMITED_PERCENT;
}

static bool is_limited_by_heat(struct rule_context *context)
{
    return is_limited(context, HEAT_LIMIT, PACKAGE_HEAT_LIMIT);
}

static bool counts_throttling(struct rule_context *context)
{
    const bool is_reported_already = is_limited_by_heat(context);

    context->values[0] = fmax(value(context, CORE_THROTTLES), value(context, PACKAGE_THROTTLES));
    return !is_reported_already && context->values[0] >= THROTTLES_PER_S;
}

static bool is_limited_by_power(struct rule_context *context)
{
    return is_limited(context, POWER_LIMIT, PACKAGE_POWER_LIMIT);
}

static bool is_stolen_from(struct rule_context *context)
{
    return (context->values[0] = value(context, STEAL)) >= STEAL_PERCENT;
}

static bool shares_its_core(struct rule_context *context)
{
    const struct schema *const schema = context->step->schema;

    if (!is_pinned(context) ||
        !((context->values[0] = value(context, SIBLING_BUSY)) >= SIBLING_PERCENT))
        return false;

    const struct cpuset core = machine_domain_cpus(schema->machine, DOMAIN_CORE, context->cpu);
    const struct cpuset others = cpuset_difference(&core, &schema->pinned);

    return cpuset_count(&others) > 0;
}

static bool is_shared_with_tasks(struct rule_context *context)
{
    context->values[0] = context->foreign_percent;
    return is_pinned(context) && context->values[0] >= FOREIGN_PERCENT &&
           value(context, TASK_TIME) >= FOREIGN_PERCENT;
}

/* An isolated CPU is meant for one task. Without a workload, a task that fills it is that task. */
static bool is_intruded_on(struct rule_context *context)
{
    if (!is_isolated(context) || is_pinned(context))
        return false;

    const bool workload_is_elsewhere = cpuset_count(&context->step->schema->pinned) > 0;
    const double workload_percent = workload_is_elsewhere ? 0 : value(context, WORKLOAD_TIME);
    const double skew_percent = workload_is_elsewhere ? 0 : 100 * context->step->workload_skew;

    context->values[0] =
        value(context, TASK_TIME) - (isnan(workload_percent) ? 0 : workload_percent);
    return context->values[0] >= FOREIGN_PERCENT + skew_percent &&
           (!isnan(workload_percent) || context->values[0] < SOLE_OWNER_PERCENT);
}

/* percore's own reads are function-call interrupts, which are too short and are not counted. */
static bool is_interrupted(struct rule_context *context)
{
    context->values[0] = value(context, DEVICE_INTERRUPTS);
    context->values[1] = value(context, IRQ_TIME);
    return (is_pinned(context) || is_isolated(context)) &&
           (context->values[0] >= INTERRUPTS_PER_S || context->values[1] >= IRQ_PERCENT);
}

static bool is_stopped_by_firmware(struct rule_context *context)
{
    return (is_pinned(context) || is_isolated(context)) &&
           (context->values[0] = value(context, SMIS)) >= SMIS_PER_S;
}

static bool waits_for_others(struct rule_context *context)
{
    context->values[0] = value(context, BUSY);
    context->values[1] = context->busiest_percent;
    return is_pinned(context) && context->values[0] <= UNDERUSED_PERCENT &&
           context->values[1] >= BUSY_PERCENT;
}

/* `disturbed` tells of a single intruder, but a crowd is reported in any case. */
static bool is_oversubscribed(struct rule_context *context)
{
    const double own_percent = value(context, WAITING);

    if (!(own_percent >= OWN_WAITING_PERCENT && value(context, IDLE) <= 100 - BUSY_PERCENT))
        return false;

    bool is_disturbed = is_shared_with_tasks(context) || is_intruded_on(context);
    const bool is_of_all_tasks = context->step->rows[WAITING]->scope == SCOPE_SYSTEM;
    const struct cpu_waiting *const known = is_of_all_tasks && own_percent < CONTESTED_PERCENT
                                                ? NULL
                                                : tasks_waiting(context->causes, context->cpu);

    context->values[0] = known && !is_of_all_tasks ? known->all_percent : own_percent;
    context->values[1] = value(context, IDLE_CPUS);
    if (!known)
        return own_percent >= CROWDED_PERCENT && context->step->rows[WAITING]->domain == DOMAIN_CPU;
    /* While percore starts, its own work can hide the intruder from `disturbed` for a step. */
    is_disturbed |= is_pinned(context) && known->intruding_percent >= FOREIGN_PERCENT;
    return known->contested_percent >= CROWDED_PERCENT ||
           (known->long_percent >= CONTESTED_PERCENT && !is_disturbed);
}

static bool runs_throttled_cgroup(struct rule_context *context)
{
    return quotas_throttle_cpu(context->causes, context->cpu);
}

/* Most kernels miss hard interrupts in their own figure, which only durations then show. */
static bool is_busy_with_interrupts(struct rule_context *context)
{
    const bool may_be = value(context, IRQ_TIME) >= ANY_CPU_IRQ_PERCENT ||
                        (value(context, IDLE) <= 100 - ANY_CPU_IRQ_PERCENT &&
                         interrupts_have_durations(context->causes));

    if (!may_be || is_interrupted(context))
        return false;

    const struct cpu_interrupts known = interrupts_of_cpu(context->causes, context->cpu);

    context->values[0] = fmax(value(context, IRQ_TIME), known.timed_percent);
    return known.are_known ? context->values[0] >= ANY_CPU_IRQ_PERCENT && known.are_unusual
                           : context->values[0] >= BEYOND_TICKS_PERCENT;
}

static struct culprits *who_is_on_siblings(const struct rule_context *context,
                                           const struct effect *effect)
{
    const struct schema *const schema = context->step->schema;
    struct effect on_siblings = {.percent = effect->percent};

    CPUSET_EACH(cpu, &effect->cpus) {
        const struct cpuset core = machine_domain_cpus(schema->machine, DOMAIN_CORE, cpu);

        on_siblings.cpus = cpuset_union(&on_siblings.cpus, &core);
    }
    on_siblings.cpus = cpuset_difference(&on_siblings.cpus, &schema->pinned);
    return blame_runners(context->causes, &on_siblings);
}

/* The time of other tasks is one figure for all pinned CPUs together. */
static struct culprits *who_is_on_pinned(const struct rule_context *context,
                                         const struct effect *effect)
{
    return blame_intruders(context->causes,
                           &(struct effect){effect->cpus, context->foreign_percent});
}

static struct culprits *who_intrudes(const struct rule_context *context,
                                     const struct effect *effect)
{
    return blame_intruders(context->causes, effect);
}

static struct culprits *who_interrupts(const struct rule_context *context,
                                       const struct effect *effect)
{
    return blame_interrupts(context->causes, &effect->cpus);
}

static struct culprits *who_waits(const struct rule_context *context, const struct effect *effect)
{
    struct effect contest = {.cpus = effect->cpus};

    CPUSET_EACH(cpu, &effect->cpus) {
        const struct cpu_waiting *const known = tasks_waiting(context->causes, cpu);

        contest.percent +=
            known ? known->contested_percent : step_value(context->step, WAITING, cpu);
    }
    return blame_waiters(context->causes, &contest);
}

static struct culprits *who_is_throttled(const struct rule_context *context,
                                         const struct effect *effect)
{
    return blame_quotas(context->causes, effect);
}

#define SOURCE_DETAILS "{who} ({0} a second[, {1} % of a CPU])"
#define SLOW_DETAILS                                                              \
    "[; {its|their} base clock is {2} MHz][; the P-cores' base clock is {5} MHz]" \
    "[; the governor is {governor}][; the limits are {3} to {4} MHz]"

const struct rule rules[] = {
    {"slow", "slow-core", is_measured_slow,
     .sentence = "{is|are} {0} % busy at {1} MHz" SLOW_DETAILS},
    {"slow-by-cpufreq", "slow-core", is_reported_slow,
     .sentence = "{is|are} {0} % busy at {1} MHz, by cpufreq" SLOW_DETAILS},
    {"heat-limit", "throttled", is_limited_by_heat,
     .sentence = "{is|are} throttled by heat[, at {1} MHz]"},
    {"throttle-count", "throttled", counts_throttling,
     .sentence = "{is|are} throttled by heat, {0} times a second"},
    {"power-limit", "throttled", is_limited_by_power,
     .sentence = "{is|are} throttled by a power limit[, at {1} MHz]"},
    {"steal", "steal", is_stolen_from,
     .sentence = "{loses|lose} {0} % of {its|their} time to the hypervisor"},
    {"busy-sibling", "shared-core", shares_its_core,
     .sentence = "{shares its core|share their cores} with other work: the SMT sibling is {0} % "
                 "busy[ with {who}]",
     .blame = who_is_on_siblings},
    {"tasks-on-pinned", "disturbed", is_shared_with_tasks,
     .sentence =
         "{is|are} pinned to, yet other tasks take {0} % of {its time|one CPU there}[: {who}]",
     .blame = who_is_on_pinned},
    {"tasks-on-isolated", "disturbed", is_intruded_on,
     .sentence = "{is|are} isolated, yet other tasks take {0} % of {its|their} time[: {who}]",
     .blame = who_intrudes},
    {"interrupts", "disturbed", is_interrupted,
     .sentence =
         "{is|are} disturbed by interrupts[, {0} a second from devices][, for {1} % of the time]"
         "[: {who}]",
     .blame = who_interrupts, .culprit = SOURCE_DETAILS},
    {"smis", "disturbed", is_stopped_by_firmware,
     .sentence = "{is|are} stopped by {0} SMIs a second"},
    {"waiting", "imbalance", waits_for_others,
     .sentence = "{is|are} only {0} % busy, while the busiest pinned CPU is {1} % busy"},
    {"run-queue", "oversubscribed", is_oversubscribed,
     .sentence = "{is|are} oversubscribed[ by {who}]: threads wait for {it|each} {0} % of the time"
                 "[, with {1} of the machine's CPUs idle]",
     .blame = who_waits},
    {"quota", "quota", runs_throttled_cgroup,
     .sentence = "{runs|run} work that a CPU quota throttles[: {who}]", .blame = who_is_throttled,
     .culprit = "{who} (stopped in {0} % of its periods[, at {1} % of a CPU])", .names_all = true},
    {"irq-time", "interrupts", is_busy_with_interrupts,
     .sentence = "{spends|spend} {0} % of {its|their} time on interrupts[: {who}]",
     .blame = who_interrupts, .culprit = SOURCE_DETAILS},
};
_Static_assert(COUNT_OF(rules) == RULE_COUNT, "RULE_COUNT in rules.h must match this table");

struct rule_context rule_context_of(const struct step *step, struct causes *causes)
{
    struct rule_context context = {.step = step,
                                   .causes = causes,
                                   .busiest_percent = NAN,
                                   .foreign_percent = -step_total(step, WORKLOAD_TIME)};
    double noise_percent = 0;

    CPUSET_EACH(cpu, &step->schema->pinned) {
        context.busiest_percent = fmax(context.busiest_percent, step_value(step, BUSY, cpu));
        context.foreign_percent += step_value(step, TASK_TIME, cpu);
        noise_percent += TICK_NOISE_PERCENT + 100 * step->workload_skew;
    }
    if (context.foreign_percent < noise_percent)
        context.foreign_percent = 0;
    /* That difference is too low by the time that percore took on other CPUs. */
    if (cpuset_count(&step->schema->pinned))
        context.foreign_percent =
            fmax(context.foreign_percent, tasks_intruding_percent(causes, &step->schema->pinned));
    return context;
}
