#include "cpu_counts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "percore/base/heap.h"
#include "percore/base/number.h"

/* PERF_SAMPLE_CGROUP, which the headers before Linux 5.7 lack */
#define SAMPLE_CGROUP (UINT64_C(1) << 21)
/* Multiplexed groups take turns of a millisecond or more, so no turn lies within a shorter slice.
 */
#define SHORTER_THAN_A_TURN_NS (900 * NS_PER_US)

/* The members that are added to a group. */
enum {
    CLOCK,   /* It counts the time for which the group runs. */
    SAMPLER, /* Its count orders the samples and the sampler thread's reads, and shows gaps. */
};

struct sampled_group {
    const struct perf_tap *tap;
    size_t *places; /* by member */
    int fds[TAP_SPARE_MEMBERS];
    uint64_t sampler_id;
    uint64_t *last;        /* the values that have been charged, with the added members */
    uint64_t shortfall_ns; /* enabled less running time, at the last end of an interval */
    bool takes_turns;
    enum interval interval; /* to which its samples are being charged */
    bool awaits_end, saw_storm;
    struct task *last_sampled;

    /* While a multiplexed group is off the counters, it misses switches. */
    bool is_sampled_now;
    uint64_t missed_ns, switch_ns; /* of the last switch that it missed, and of the last one */
    struct task *first;            /* who ran at its last values, once it has missed a switch */
    bool is_mixed;                 /* It may have had a whole turn within another's slice. */
};

size_t tap_member_place(const struct perf_tap *tap, size_t member, const struct schema *schema,
                        struct cpu_account *cpu)
{
    for (uint32_t i = 0; i < schema->channel_count && tap->readings[member] != NO_READING; i++)
        if (schema->channels[i].reading_of_cpu[cpu->number] == tap->readings[member])
            return tally_place_channel(cpu, KEY_FIRST_CHANNEL + i);
    return 0;
}

bool tap_list_has(const struct perf_tap_list *list, const struct perf_tap *tap)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == tap)
            return true;
    return false;
}

static size_t value_count(const struct sampled_group *group)
{
    return group->tap->member_count + TAP_SPARE_MEMBERS;
}

static void set_coverage(const struct sampled_group *group, const struct cpu_account *cpu)
{
    for (size_t i = 0; i < group->tap->member_count; i++)
        if (group->places[i])
            cpu->channels[group->places[i] - TASK_QUANTITY_COUNT].covers_all =
                group->fds[SAMPLER] >= 0 && !group->takes_turns;
}

static void open_members(struct sampled_group *group, const struct rings *rings, bool is_sampled)
{
    const struct perf_tap *const tap = group->tap;
    struct perf_event_attr clock = rings_attributes(PERF_COUNT_SW_CPU_CLOCK);
    struct perf_event_attr sampler = rings_attributes(PERF_COUNT_SW_CONTEXT_SWITCHES);

    sampler.sample_period = 1;
    sampler.sample_type |= PERF_SAMPLE_READ | SAMPLE_CGROUP;
    sampler.read_format = PERF_VALUES_FORMAT;
    sampler.disabled = !is_sampled;
    group->fds[SAMPLER] = -1;
    group->fds[CLOCK] = perf_open_attr(&clock, &tap->where, tap->fds[0]);
    for (int attempt = 0; attempt < 2 && group->fds[CLOCK] >= 0 && group->fds[SAMPLER] < 0;
         attempt++, sampler.sample_type &= ~SAMPLE_CGROUP)
        group->fds[SAMPLER] = rings_attach(rings, &sampler, &tap->where, tap->fds[0]);
    if (group->fds[SAMPLER] >= 0)
        ioctl(group->fds[SAMPLER], PERF_EVENT_IOC_ID, &group->sampler_id);
}

void cpu_counts_add(struct cpu_counts *counts, struct cpu_account *cpu, const struct rings *rings,
                    const struct perf_tap *tap, const struct schema *schema)
{
    struct sampled_group *group = counts->groups;

    while (group < counts->groups + counts->group_count && group->tap != tap)
        group++;
    if (group == counts->groups + counts->group_count) {
        group = HEAP_PUSH(counts->groups, counts->group_count);
        *group = (struct sampled_group){tap, .takes_turns = tap->multiplexed};
        group->places = must_have(calloc(tap->member_count, sizeof(*group->places)));
        group->last = must_have(calloc(value_count(group), sizeof(*group->last)));
        open_members(group, rings, counts->are_sampled);
    }
    for (size_t i = 0; i < tap->member_count; i++)
        group->places[i] = tap_member_place(tap, i, schema, cpu);
    set_coverage(group, cpu);
}

static void close_group(const struct sampled_group *group)
{
    for (size_t i = TAP_SPARE_MEMBERS; i-- > 0;)
        if (group->fds[i] >= 0)
            close(group->fds[i]);
    free(group->places);
    free(group->last);
}

void cpu_counts_free(struct cpu_counts *counts)
{
    for (size_t i = 0; i < counts->group_count; i++)
        close_group(&counts->groups[i]);
    free(counts->groups);
}

void cpu_counts_set_sampled(struct cpu_counts *counts, bool are_sampled)
{
    for (size_t i = 0; i < counts->group_count && counts->are_sampled != are_sampled; i++) {
        ioctl(counts->groups[i].fds[SAMPLER],
              are_sampled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
        counts->groups[i].saw_storm = true;
    }
    counts->are_sampled = are_sampled;
}

/* A step from a group's last values to newer ones. */
struct step {
    struct tally *tally;
    struct cpu_account *cpu;
    struct sampled_group *group;
    const struct perf_values *values;
    enum interval interval;
};

static uint64_t gain_of(const struct step *step, size_t index)
{
    return step->values->values[index] - step->group->last[index];
}

/* A dissolved group has lost the added members. */
static bool has_added_members(const struct step *step)
{
    return step->values->count == value_count(step->group);
}

/* Returns part number `part` of an amount. The parts add up to it exactly. */
static uint64_t part_of(uint64_t amount, size_t part, size_t part_count)
{
    return amount / part_count + (part < amount % part_count);
}

static void charge_part(const struct step *step, struct task *task, size_t part, size_t part_count,
                        uint32_t estimates)
{
    const struct sampled_group *const group = step->group;
    const size_t member_count = group->tap->member_count;
    const uint64_t clock_ns =
        has_added_members(step) && (task->kind != KEY_OTHER || task->cause == OTHER_HIDDEN)
            ? gain_of(step, member_count + CLOCK)
            : 0;
    struct charge *charge = NULL;

    for (size_t i = 0; i < member_count; i++) {
        if (!group->places[i] || (!gain_of(step, i) && !clock_ns))
            continue;
        charge = charge ?: tally_charge(step->tally, step->interval, task, step->cpu);

        struct key_count *const count = &charge->counts[group->places[i]];

        count->count += part_of(gain_of(step, i), part, part_count);
        count->covered += part_of(clock_ns, part, part_count);
        count->estimates |= estimates;
    }
}

static bool is_counted(const struct tally *tally, const struct task *task)
{
    return task && (tally->target->scope == SCOPE_SYSTEM || task->owner == OWNER_WORKLOAD);
}

/* An idle CPU counts next to nothing, so in a storm the counts go to the threads that were met. */
static void share_among_ticks(const struct step *step, struct task *running)
{
    const struct cpu_account *const cpu = step->cpu;
    size_t part_count = 0, part = 0;

    for (size_t i = 0; i < cpu->tick_count; i++)
        part_count += is_counted(step->tally, cpu->ticks[i]) && cpu->ticks[i] != &cpu->idle;
    for (size_t i = 0; i < cpu->tick_count; i++)
        if (is_counted(step->tally, cpu->ticks[i]) && cpu->ticks[i] != &cpu->idle)
            charge_part(step, cpu->ticks[i], part++, part_count, ESTIMATE_SAMPLED);
    if (!part_count)
        charge_part(step, running, 0, 1, ESTIMATE_SAMPLED);
}

/* Charges a step in which `samples` samples were due, and at whose end `task` ran. */
static void take_step(const struct step *step, struct task *task, uint64_t samples)
{
    struct sampled_group *const group = step->group;
    const size_t member_count = group->tap->member_count;
    const bool has_gap =
        !has_added_members(step) || gain_of(step, member_count + SAMPLER) != samples;

    /* A cgroup's counters run on for a moment after the sample of its outgoing thread. */
    if (!is_counted(step->tally, task))
        task = group->last_sampled;
    task = task ?: tally_other(step->tally, step->cpu, OTHER_UNSEEN);
    if (group->saw_storm && group->fds[SAMPLER] >= 0) {
        share_among_ticks(step, task);
    } else if (group->takes_turns) {
        /* What may belong to several threads is left out, and each is scaled up for it. */
        if (!has_gap && (!group->missed_ns || (task == group->first && !group->is_mixed)))
            charge_part(step, task, 0, 1, 0);
    } else if (has_gap) {
        const enum other_cause cause = group->fds[SAMPLER] < 0 ? OTHER_UNSEEN : OTHER_LOST;

        charge_part(step, tally_other(step->tally, step->cpu, cause), 0, 1, 0);
    } else {
        charge_part(step, task, 0, 1, 0);
    }
    memcpy(group->last, step->values->values,
           (has_added_members(step) ? value_count(group) : member_count) * sizeof(*group->last));
}

/* After a read that failed, or once the CPU has gone, the held values may be older than a sample.
 */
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

static void end_group(struct tally *tally, struct cpu_account *cpu, struct sampled_group *group,
                      struct task *task)
{
    const struct perf_values *const held = group->tap->held;
    const struct step step = {tally, cpu, group, held, THIS_INTERVAL};

    group->awaits_end = false;
    if (!is_newer(&step))
        return;
    /* Another user of the counters can make any group take turns. */
    group->takes_turns =
        group->tap->multiplexed || held->enabled_ns - held->running_ns != group->shortfall_ns;
    group->shortfall_ns = held->enabled_ns - held->running_ns;
    set_coverage(group, cpu);
    take_step(&step, task, 0);
}

void cpu_counts_leave(struct cpu_counts *counts, struct tally *tally, struct cpu_account *cpu,
                      const struct perf_tap_list *staying)
{
    size_t kept = 0;

    for (size_t i = 0; i < counts->group_count; i++) {
        struct sampled_group *const group = &counts->groups[i];

        if (tap_list_has(staying, group->tap)) {
            counts->groups[kept++] = *group;
        } else {
            /* The group has been stopped, so a switch since then has given no sample. */
            end_group(tally, cpu, group, group->missed_ns ? group->first : cpu->running);
            close_group(group);
        }
    }
    counts->group_count = kept;
}

void cpu_counts_expect_end(const struct cpu_counts *counts)
{
    for (size_t i = 0; i < counts->group_count; i++)
        counts->groups[i].awaits_end = true;
}

static void follow_sample(const struct cpu_counts *counts, struct step *step, struct task *task)
{
    struct sampled_group *const group = step->group;
    const struct perf_values *const held = group->tap->held;
    const size_t sampler = group->tap->member_count + SAMPLER;

    /* Only a thread of the cgroup can set off its sampler, whatever /proc said before. */
    if (task->kind == KEY_THREAD && step->tally->target->scope == SCOPE_CGROUP) {
        task->has_moved |= task->owner != OWNER_WORKLOAD;
        task->owner = OWNER_WORKLOAD;
        task->was_counted = true;
    } else if (!is_counted(step->tally, task)) {
        task = tally_other(step->tally, step->cpu, task->cause ?: OTHER_UNSEEN);
    }
    if (group->awaits_end && held->count == value_count(group) &&
        held->values[sampler] < step->values->values[sampler]) {
        end_group(step->tally, step->cpu, group, task);
        step->interval = group->interval = NEXT_INTERVAL;
    }
    if (step->values->values[sampler] <= group->last[sampler])
        return;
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

void cpu_counts_follow(const struct cpu_counts *counts, struct tally *tally,
                       struct cpu_account *cpu, struct task *task, const struct record *record)
{
    for (struct sampled_group *group = counts->groups; group < counts->groups + counts->group_count;
         group++) {
        struct step step = {tally, cpu, group, record->values, group->interval};

        if (record->kind == RECORD_COUNTS) {
            if (record->event_id == group->sampler_id && has_added_members(&step))
                follow_sample(counts, &step, task);
        } else if (record->kind == RECORD_LOST || record->kind == RECORD_LEAVING ||
                   (record->kind == RECORD_SWITCH_OUT && is_counted(tally, task))) {
            follow_switch(group, task, record);
        }
    }
}

void cpu_counts_end(const struct cpu_counts *counts, struct tally *tally, struct cpu_account *cpu,
                    uint64_t clock_ns)
{
    for (struct sampled_group *group = counts->groups; group < counts->groups + counts->group_count;
         group++) {
        if (group->awaits_end) {
            end_group(tally, cpu, group, cpu->running);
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
    }
}
