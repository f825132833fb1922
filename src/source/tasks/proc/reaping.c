#include "reaping.h"

/* The user and the system time of reaped children are each rounded down to ticks. */
#define REAPED_ROUNDING_NS (2 * TICK_NS)

/* The descendants of a living process that have ended in this round. */
struct ended_children {
    struct usage known; /* what those had used when they were last read */
    const struct process *last;
    size_t count;
};

static void add_to_ancestor(const struct reaping *round, const struct process *ended,
                            struct ended_children *by_parent)
{
    const struct process *parent = ended;
    struct usage *known = &round->unclaimed[0];

    for (size_t depth = 0; parent && parent->has_ended; depth++)
        parent =
            depth < round->count ? process_parent(round->processes, round->count, parent) : NULL;
    if (parent) {
        struct ended_children *const children = &by_parent[parent - round->processes];

        children->last = ended;
        children->count++;
        known = &children->known;
    }
    usage_add(known, &ended->own);
    usage_add(known, &ended->settled);
    if (!ended->is_identified)
        known->of[KEY_TIME_NS] += ended->clock_ns;
}

/* One that slept may have woken to start children of its own, as a shell does. */
static bool was_running_alone(const struct process *process)
{
    return process->thread_count == 1 && process->threads->is_runnable;
}

/* To start a child and also wait for it, a parent must have left the CPU twice. */
static bool may_have_forked(const struct scan *scan, const struct process *parent)
{
    return parent->switch_count > 1 || !(scan->quantities & OF_QUANTITY(KEY_SWITCHES));
}

/*
 * The kernel adds all that a child has used to its parent when that reaps it. The part beyond our
 * last read goes to the child if no other can have been reaped, and else to `other`. A child may
 * also have gone to another parent, or have been reaped just after we read its own. Its known
 * usage then stays unclaimed for a round, and is taken off whatever appears elsewhere.
 */
static void settle(const struct reaping *round, struct process *parent,
                   const struct ended_children *children)
{
    struct usage rest = usage_beyond(&parent->reaped, &parent->settled);

    if (!rest.of[KEY_TIME_NS] && !rest.of[KEY_FAULTS])
        return;
    usage_add(&parent->settled, &rest);
    for (size_t age = UNCLAIMED_ROUNDS; age-- > 0;) {
        const struct usage claimed = rest;

        rest = usage_beyond(&claimed, &round->unclaimed[age]);
        round->unclaimed[age] = usage_beyond(&round->unclaimed[age], &claimed);
    }

    const struct process *const child = children->count == 1 ? children->last : NULL;
    const bool is_certain = child && child->is_counting && child->thread_count &&
                            (!round->scan->has_new_tasks ||
                             (!may_have_forked(round->scan, parent) &&
                              !child->reaped.of[KEY_FAULTS] && was_running_alone(child)));
    struct gain gain = process_empty_gain(is_certain ? child : parent, round->scan);
    const struct process_tree *const tree = &round->scan->target->tree;

    if (!is_certain) {
        gain.key = key_other(gain.key.owner, OTHER_UNSEEN);
        gain.cpu = NO_CPU;
    }
    if (gain.key.owner == OWNER_PERCORE) {
        gain.key.owner = tree->without_root && round->scan->target->scope != SCOPE_CGROUP
                             ? OWNER_WORKLOAD
                             : OWNER_OTHERS;
        gain.affinity_tid = 0;
    }
    gain.usage = rest;
    if (rest.of[KEY_TIME_NS] || rest.of[KEY_FAULTS])
        *ARENA_PUSH(&round->scan->arena, round->scan->gains, round->scan->gain_count) = gain;
}

/* A child's known usage counts as settled. Rounding may put that a little ahead of the parent. */
static void settle_known(const struct reaping *round, struct process *parent,
                         const struct ended_children *children)
{
    struct usage expected = parent->settled;

    usage_add(&expected, &children->known);

    const struct usage missing = usage_beyond(&expected, &parent->reaped);

    if (missing.of[KEY_TIME_NS] <= REAPED_ROUNDING_NS && !missing.of[KEY_FAULTS]) {
        parent->settled = expected;
        return;
    }
    usage_add(&round->unclaimed[0], &missing);
    parent->settled = usage_beyond(&expected, &missing);
}

bool process_has_reaped(const struct process *process)
{
    return process->reaped.of[KEY_TIME_NS] > process->settled.of[KEY_TIME_NS] ||
           process->reaped.of[KEY_FAULTS] > process->settled.of[KEY_FAULTS];
}

void reaping_settle(const struct reaping *round)
{
    struct process *const processes = round->processes;
    struct ended_children *const by_parent =
        ARENA_NEW(&round->scan->arena, struct ended_children, round->count);

    for (size_t i = 0; i < round->count; i++) {
        const struct process *const parent =
            process_parent(round->processes, round->count, &processes[i]);

        if (processes[i].has_ended)
            add_to_ancestor(round, &processes[i], by_parent);
        else if (parent && parent->has_ended)
            process_identify(&processes[i]); /* An orphan has a new parent. */
    }
    for (size_t i = 0; i < round->count; i++)
        if (by_parent[i].count)
            settle_known(round, &processes[i], &by_parent[i]);
    for (size_t i = 0; i < round->count; i++)
        if (!processes[i].has_ended && processes[i].is_counting)
            settle(round, &processes[i], &by_parent[i]);
}
