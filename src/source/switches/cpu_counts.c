#include "cpu_counts.h"

#include <stdlib.h>
#include <sys/param.h>

#include "gains/storm_counts.h"
#include "percore/base/heap.h"
#include "percore/base/number.h"

/* Multiplexed groups take turns of a millisecond or more, so none fits into a shorter slice. */
#define SHORTER_THAN_A_TURN_NS (900 * NS_PER_US)
#define SMALL_GAP_SHARE 8

static void set_coverage(const struct sampled_group *group, const struct cpu_account *cpu)
{
    for (size_t i = 0; i < group->tap->member_count; i++)
        if (group->places[i])
            cpu->channels[group->places[i] - TASK_QUANTITY_COUNT].covers_all =
                group->fds[SAMPLER] >= 0 && !group->takes_turns;
}

void cpu_counts_add(struct cpu_counts *counts, struct accounting *accounting,
                    const struct perf_tap *tap, const struct schema *schema)
{
    struct cpu_account *const cpu = &accounting->cpus[tap->where.cpu];
    size_t index = 0;

    while (index < counts->group_count && counts->groups[index].tap != tap)
        index++;
    if (index == counts->group_count)
        sampled_group_open(HEAP_PUSH(counts->groups, counts->group_count), counts->rings, tap,
                           ++accounting->last_group_serial, counts->are_sampled);
    tap_place_members(tap, schema, cpu, counts->groups[index].places);
    set_coverage(&counts->groups[index], cpu);
}

void cpu_counts_free(struct cpu_counts *counts)
{
    for (size_t i = 0; i < counts->group_count; i++)
        sampled_group_close(&counts->groups[i]);
    free(counts->groups);
}

void cpu_counts_set_sampled(struct cpu_counts *counts, bool are_sampled)
{
    for (size_t i = 0; i < counts->group_count && counts->are_sampled != are_sampled; i++)
        sampled_group_enable(&counts->groups[i], counts->rings, are_sampled);
    counts->are_sampled = are_sampled;
}

void cpu_counts_start_burst(const struct cpu_counts *counts, const struct cpu_account *cpu)
{
    for (size_t i = 0; i < counts->group_count && !counts->are_sampled; i++)
        sampled_group_start_burst(&counts->groups[i], cpu->sampling_cost_ns);
}

/* A step from a group's last values to newer ones. */
struct step {
    struct accounting *accounting;
    struct cpu_account *cpu;
    struct sampled_group *group;
    const struct perf_values *values;
    enum interval interval;
    uint64_t slice_ns; /* for how long the last thread had run; 0 if that is not known */
    uint64_t pause_ns; /* of the CPU, while the newer values were read */
};

/* A dissolved group has lost the added members. */
static bool has_added_members(const struct step *step)
{
    return step->values->count == group_value_count(step->group);
}

/* Moves `last` up to the step's values. The result lasts until the next call. */
static struct group_gain take_gain(const struct step *step, uint64_t *last)
{
    const struct sampled_group *const group = step->group;
    const size_t member_count = group->tap->member_count;

    for (size_t i = 0; i < group_value_count(group); i++) {
        const uint64_t value =
            i < member_count || has_added_members(step) ? step->values->values[i] : last[i];

        group->gains[i] = value - last[i];
        last[i] = value;
    }
    return (struct group_gain){group->serial, member_count, group->tap->switch_member, group->gains,
                               group->places};
}

static void charge_gain(const struct step *step, struct task *task, const struct group_gain *gain,
                        uint32_t estimates)
{
    const bool has_time = task->kind != KEY_OTHER || task->cause == OTHER_HIDDEN;
    const uint64_t clock_ns = has_time ? gain->values[gain->member_count + CLOCK] : 0;
    struct charge *charge = NULL;

    for (size_t i = 0; i < gain->member_count; i++) {
        if (!gain->places[i] || (!gain->values[i] && !clock_ns))
            continue;
        charge = charge ?: accounting_charge(step->accounting, step->interval, task, step->cpu);

        struct key_count *const count = &charge->counts[gain->places[i]];

        count->count += gain->values[i];
        count->covered += clock_ns;
        count->estimates |= estimates;
    }
}

static bool is_nearly_all(const struct group_gain *gain, uint64_t part_ns)
{
    const uint64_t clock_ns = gain->values[gain->member_count + CLOCK];

    return clock_ns && part_ns >= clock_ns - clock_ns / SMALL_GAP_SHARE;
}

static void mark_incomplete(const struct step *step, struct task *task,
                            const struct group_gain *gain)
{
    struct charge *const charge =
        accounting_charge(step->accounting, step->interval, task, step->cpu);

    for (size_t i = 0; i < gain->member_count; i++)
        if (gain->places[i] && gain->values[i])
            charge->counts[gain->places[i]].estimates |= ESTIMATE_INCOMPLETE;
}

/* A sample is missing, so the task gets the gain only if it ran nearly throughout. */
static void charge_gap(const struct step *step, struct task *task, const struct group_gain *gain)
{
    if (step->group->fds[SAMPLER] < 0) {
        charge_gain(step, accounting_other(step->accounting, step->cpu, OTHER_UNSEEN), gain, 0);
    } else if (is_nearly_all(gain, step->slice_ns)) {
        charge_gain(step, task, gain, ESTIMATE_INCOMPLETE);
    } else {
        charge_gain(step, accounting_other(step->accounting, step->cpu, OTHER_LOST), gain, 0);
        mark_incomplete(step, task, gain);
    }
}

/* Takes out of `gain` what a pause may have moved, and charges it as if a sample were missing. */
static void charge_around_pause(const struct step *step, struct task *task, struct group_gain *gain,
                                bool is_its_own)
{
    struct pause *const pause = &step->group->pause;
    const uint64_t clock_ns = gain->values[gain->member_count + CLOCK];
    /* Counters may or may not go on in a pause, so its time is nobody's. */
    const uint64_t own_ns = is_its_own ? clock_ns - MIN(step->pause_ns, clock_ns) : 0;
    const struct group_gain joined = pause_join(pause, gain, task, own_ns);

    mark_incomplete(step, task, &joined);
    if (step->pause_ns)
        return;
    if (is_nearly_all(&joined, pause->longest_ns))
        charge_gain(step, pause->longest, &joined, ESTIMATE_INCOMPLETE);
    else if (!step->group->takes_turns)
        charge_gain(step, accounting_other(step->accounting, step->cpu, OTHER_LOST), &joined, 0);
    pause_close(pause);
}

/* Charges a step in which `samples` samples were due, and at whose end `task` ran. */
static void take_step(const struct step *step, struct task *task, uint64_t samples)
{
    struct sampled_group *const group = step->group;
    struct group_gain gain = take_gain(step, group->last);
    const bool has_gap =
        !has_added_members(step) || gain.values[gain.member_count + SAMPLER] != samples;
    const bool is_of_storm = group->saw_storm && group->fds[SAMPLER] >= 0;

    /* A cgroup's counters run on for a moment after the sample of its outgoing thread. */
    if (!accounting_counts(step->accounting, task))
        task = group->last_sampled;
    task = task ?: accounting_other(step->accounting, step->cpu, OTHER_UNSEEN);

    const bool missed_others =
        group->takes_turns && group->missed_ns && (task != group->first || group->is_mixed);
    const bool is_its_own = !is_of_storm && !has_gap && !missed_others;

    if (step->pause_ns || group->pause.is_open)
        charge_around_pause(step, task, &gain, is_its_own);
    if (is_its_own) {
        charge_gain(step, task, &gain, 0);
    } else if (is_of_storm) {
        if (!storm_counts_share(step->accounting, step->interval, step->cpu, &gain))
            charge_gain(step, task, &gain, ESTIMATE_SAMPLED);
    } else if (!group->takes_turns) {
        /* A group that takes turns leaves the gain out, and each thread is scaled up for it. */
        charge_gap(step, task, &gain);
    }
}

static void follow_burst(const struct step *step, struct task *task, uint64_t time_ns)
{
    struct sampled_group *const group = step->group;
    const struct group_gain gain = take_gain(step, group->burst_last);
    const uint64_t *const added = gain.values + gain.member_count;
    const bool ran_throughout = !group->takes_turns || added[CLOCK] + SHORTER_THAN_A_TURN_NS / 2 >
                                                           time_ns - group->burst_ns;

    if (added[SAMPLER] == 1 && group->burst_start_ns && group->burst_ns > group->burst_start_ns &&
        ran_throughout && !step->pause_ns && !group->is_burst_paused)
        storm_counts_learn(task, &gain, step->cpu->sampling_cost_ns);
    group->burst_ns = time_ns;
    group->is_burst_paused = step->pause_ns > 0;
    group->burst_left -= MIN(group->burst_left, added[SAMPLER]);
}

/* After a failed read, or once the CPU has gone, the held values may be older than a sample. */
static bool is_newer(const struct step *step)
{
    const size_t member_count = step->group->tap->member_count;
    const bool has_added = has_added_members(step);

    for (size_t i = has_added ? member_count : 0;
         i < (has_added ? step->values->count : member_count); i++)
        if (step->values->values[i] < step->group->last[i])
            return false;
    return step->values->count > 0;
}

/*
 * Another user of the counters can make any group take turns. The group is also off for a moment
 * whenever anyone opens an event on its CPU, but it misses no switch then.
 */
static bool missed_a_turn(const struct perf_values *values, uint64_t *shortfall_ns)
{
    const uint64_t before_ns = *shortfall_ns;

    *shortfall_ns = values->enabled_ns - values->running_ns;
    return *shortfall_ns > before_ns + SHORTER_THAN_A_TURN_NS;
}

static void end_group(struct accounting *accounting, struct cpu_account *cpu,
                      struct sampled_group *group, struct task *task)
{
    const struct perf_values *const held = group->tap->held;
    const struct step step = {accounting, cpu, group, held, .interval = THIS_INTERVAL};

    group->awaits_end = false;
    if (!is_newer(&step))
        return;
    group->takes_turns = missed_a_turn(held, &group->shortfall_ns) || group->tap->multiplexed;
    set_coverage(group, cpu);
    take_step(&step, task, 0);
}

void cpu_counts_leave(struct cpu_counts *counts, struct accounting *accounting,
                      struct cpu_account *cpu, const struct perf_tap_list *staying)
{
    size_t kept = 0;

    for (size_t i = 0; i < counts->group_count; i++) {
        struct sampled_group *const group = &counts->groups[i];

        if (tap_list_has(staying, group->tap)) {
            counts->groups[kept++] = *group;
        } else {
            /* The group has been stopped, so a switch since then has given no sample. */
            end_group(accounting, cpu, group, group->missed_ns ? group->first : cpu->running);
            sampled_group_close(group);
        }
    }
    counts->group_count = kept;
}

void cpu_counts_expect_end(const struct cpu_counts *counts, uint64_t clock_ns)
{
    /* Values that were read before a sampler was replaced have the count of the old one. */
    for (size_t i = 0; i < counts->group_count; i++)
        counts->groups[i].awaits_end = counts->groups[i].replaced_ns < clock_ns;
}

static void follow_sample(const struct cpu_counts *counts, struct step *step, struct task *task,
                          uint64_t time_ns)
{
    struct sampled_group *const group = step->group;
    const struct perf_values *const held = group->tap->held;
    const size_t sampler = group->tap->member_count + SAMPLER;

    /* Only a thread of the cgroup can set off its sampler, whatever /proc said before. */
    if (task->kind == KEY_THREAD && step->accounting->target->scope == SCOPE_CGROUP) {
        task->has_moved |= task->owner != OWNER_WORKLOAD;
        task->owner = OWNER_WORKLOAD;
        task->was_counted = true;
    } else if (!accounting_counts(step->accounting, task)) {
        task = accounting_other(step->accounting, step->cpu, task->cause ?: OTHER_UNSEEN);
    }
    step->pause_ns = pause_detect(&group->pause, step->values);
    if (!counts->are_sampled && step->cpu->mode == CPU_SAMPLED) {
        follow_burst(step, task, time_ns);
        return;
    }
    if (group->awaits_end && held->count == group_value_count(group) &&
        held->values[sampler] < step->values->values[sampler]) {
        end_group(step->accounting, step->cpu, group, task);
        step->interval = group->interval = NEXT_INTERVAL;
    }
    if (step->values->values[sampler] <= group->last[sampler])
        return;
    group->takes_turns |= missed_a_turn(step->values, &group->sample_shortfall_ns);
    if (step->cpu->mode == CPU_EXACT && step->cpu->arrived_ns > step->cpu->exact_since_ns)
        step->slice_ns = time_ns - MIN(step->cpu->arrived_ns, time_ns);
    take_step(step, task, 1);
    group->saw_storm &= !counts->are_sampled;
    group->last_sampled = task;
    group->is_sampled_now = step->cpu->mode == CPU_EXACT;
    group->missed_ns = 0;
    group->is_mixed = false;
}

static void follow_switch(struct sampled_group *group, struct task *task,
                          const struct record *record)
{
    if (!group->is_sampled_now) {
        group->is_mixed |= record->kind != RECORD_SWITCH_OUT ||
                           (group->missed_ns && task != group->first &&
                            record->time_ns - group->switch_ns > SHORTER_THAN_A_TURN_NS);
        group->first = group->missed_ns ? group->first : task;
        group->missed_ns = record->time_ns;
    }
    group->is_sampled_now = false;
    group->switch_ns = record->time_ns;
}

void cpu_counts_follow(const struct cpu_counts *counts, struct accounting *accounting,
                       struct cpu_account *cpu, struct task *task, const struct record *record)
{
    for (size_t i = 0; i < counts->group_count; i++) {
        struct sampled_group *const group = &counts->groups[i];
        struct step step = {accounting, cpu, group, record->values, .interval = group->interval};

        if (record->kind == RECORD_COUNTS) {
            if (record->event_id == group->sampler_id && has_added_members(&step))
                follow_sample(counts, &step, task, record->time_ns);
        } else if (record->kind == RECORD_LOST || record->kind == RECORD_LEAVING ||
                   (record->kind == RECORD_SWITCH_OUT && accounting_counts(accounting, task))) {
            follow_switch(group, task, record);
        }
    }
}

void cpu_counts_end(const struct cpu_counts *counts, struct accounting *accounting,
                    struct cpu_account *cpu, uint64_t clock_ns)
{
    for (size_t i = 0; i < counts->group_count; i++) {
        struct sampled_group *const group = &counts->groups[i];

        if (group->awaits_end) {
            end_group(accounting, cpu, group, cpu->running);
            group->saw_storm &= !counts->are_sampled;
            /* A switch around the read leaves open who ran at it. */
            group->is_mixed = group->missed_ns >= clock_ns;
            group->missed_ns = group->is_mixed ? group->missed_ns : 0;
        }
        group->interval = THIS_INTERVAL;
    }
}

void cpu_counts_keep_tasks(const struct cpu_counts *counts)
{
    for (size_t i = 0; i < counts->group_count; i++) {
        if (counts->groups[i].last_sampled)
            counts->groups[i].last_sampled->is_kept = true;
        if (counts->groups[i].first)
            counts->groups[i].first->is_kept = true;
        if (counts->groups[i].pause.longest)
            counts->groups[i].pause.longest->is_kept = true;
    }
}
