/*
 * Tracks tasks by reading /proc, which needs no rights. A round asks each process's CPU clock, and
 * opens files only for those that have run. All its counts are estimates, since it misses what
 * ends between two rounds, and knows only the last CPU of a thread.
 */
#include "percore/source/tracker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "ledger.h"
#include "percore/base/sysfs.h"
#include "source/pacer.h"
#include "table.h"

/* Tasks outside the scope serve only findings. Within a long interval they are read this often. */
#define OUTSIDERS_PERIOD_NS (EVIDENCE_PERIOD_NS * 3 / 2)

/* In the system scope, rounds stay quick for this long after a new task. */
#define HURRY_NS (NS_PER_S / 4)

/* Outsiders count from their first read, so that is early. Only a tiny run is spared it. */
#define FIRST_OUTSIDERS_NS (BREAKDOWN_PERIOD_NS / 4)

/* Where very many threads run, intervals grow so that reading takes at most 2 % of a CPU. */
#define INTERVAL_PER_COST 50

/* The serials of another tracker count from 1. */
#define FIRST_SERIAL (UINT32_C(1) << 31)

struct proc_tracker {
    struct tracker base;
    struct arena arena;
    struct process_table table;
    struct ledger *ledger;
    struct pacer pacer;
    enum other_cause cause; /* of the busy time that no thread explains */
    bool has_scope;         /* It tracks the tasks in the scope, and not only outsiders. */
    bool has_started, knows_outsiders;
    bool hurries_for_new_tasks; /* Quick rounds gain little while no task comes or goes. */
    uint64_t new_tasks_ns;      /* the last round that saw a sign of one */
    uint64_t opened_ns, outsiders_due_ns;
    uint64_t ended_ns; /* the time in the run at which the last interval ended */
};

static bool needs_preemptions(const struct tracker_context *context)
{
    for (size_t i = 0; i < context->schema->channel_count; i++)
        if (strcmp(context->schema->channels[i].name, key_quantity_labels[KEY_PREEMPTIONS].name) ==
            0)
            return true;
    return context->level >= TRACKING_ON;
}

/* A kernel without CONFIG_SCHED_INFO has no schedstat, and an old one may show zeros in it. */
static uint32_t choose_quantities(const struct tracker_context *context)
{
    uint32_t quantities = LASTING_QUANTITIES;
    char text[96];

    if (sysfs_read(text, sizeof(text), "/proc/self/schedstat") && strcmp(text, "0 0 0\n") != 0)
        quantities |= OF_QUANTITY(KEY_WAIT_NS) | OF_QUANTITY(KEY_SWITCHES);
    if (needs_preemptions(context))
        quantities |= OF_QUANTITY(KEY_PREEMPTIONS) | OF_QUANTITY(KEY_SWITCHES);
    return quantities;
}

static enum scope scope_of(const struct proc_tracker *tracker)
{
    return tracker->table.scan.target->scope;
}

/* The period grows with the run, so that a short one gets its findings and a tiny one no cost. */
static bool take_outsiders_turn(struct proc_tracker *tracker)
{
    const uint64_t now_ns = clock_now_ns();
    const uint64_t period_ns = MIN(now_ns - tracker->opened_ns, OUTSIDERS_PERIOD_NS);

    if (!(tracker->base.owners & OF_OWNER(OWNER_OTHERS)) || now_ns < tracker->outsiders_due_ns)
        return false;
    tracker->outsiders_due_ns = now_ns + MAX(period_ns, BREAKDOWN_PERIOD_NS) * 7 / 8;
    return true;
}

/* Outsiders are read at other times than the CPUs, so they bypass the ledger. */
static void add_gains(struct proc_tracker *tracker, struct breakdown_sum *sum)
{
    const struct scan *const scan = &tracker->table.scan;
    size_t kept = 0;

    for (size_t i = 0; i < scan->gain_count; i++) {
        struct gain *const gain = &scan->gains[i];

        if (key_in_scope(&gain->key, scope_of(tracker)))
            scan->gains[kept++] = *gain;
        else if (gain->cpu != NO_CPU && tracker->base.owners & OF_OWNER(gain->key.owner))
            gain_add_to_sum(gain, &gain->usage, gain->cpu, sum);
    }
    if (!tracker->ledger)
        return;
    ledger_place(tracker->ledger, scan->gains, kept, tracker->base.owners, sum);
    ledger_end_round(tracker->ledger, tracker->cause,
                     scope_of(tracker) == SCOPE_SYSTEM ? sum : NULL);
}

/* An interval that has outsiders ends with its step at the latest, since they are read then. */
static uint64_t shortest_interval_ns(const struct proc_tracker *tracker)
{
    const bool has_outsiders =
        scope_of(tracker) == SCOPE_TASK && tracker->base.owners & OF_OWNER(OWNER_OTHERS);
    const uint64_t into_step_ns = has_outsiders ? tracker->ended_ns % EVIDENCE_PERIOD_NS : 0;

    return MIN(tracker->pacer.cost_ns * INTERVAL_PER_COST, EVIDENCE_PERIOD_NS - into_step_ns);
}

static void read_round(struct tracker *base, struct breakdown_sum *sum)
{
    struct proc_tracker *const tracker = (struct proc_tracker *)base;
    const uint64_t began_cpu_ns = pacer_cpu_time_ns();
    const bool has_all_in_scope = tracker->has_scope && scope_of(tracker) != SCOPE_TASK;
    const bool reads_outsiders = !has_all_in_scope && take_outsiders_turn(tracker);
    const bool reads_all = has_all_in_scope || reads_outsiders;

    if (reads_all || tracker->has_scope) {
        if (tracker->ledger)
            ledger_begin_round(tracker->ledger);
        process_table_update(&tracker->table, reads_all ? ALL_PROCESSES : ONLY_THE_TREE);
        add_gains(tracker, sum);
    }
    if (tracker->table.scan.has_new_tasks)
        tracker->new_tasks_ns = tracker->table.scan.now_ns;
    if (tracker->hurries_for_new_tasks)
        tracker->pacer.is_eager = tracker->table.scan.now_ns - tracker->new_tasks_ns < HURRY_NS;
    /* The rare reads of outsiders must not slow down those of the workload. */
    if (reads_all && scope_of(tracker) == SCOPE_TASK)
        pacer_postpone(&tracker->pacer);
    else
        pacer_rearm(&tracker->pacer, began_cpu_ns);
    if (reads_outsiders && scope_of(tracker) == SCOPE_TASK && *tracker->table.waiting_ends)
        tracker->outsiders_due_ns = 0; /* They gave way, and go on once the workload is read. */
    else
        tracker->knows_outsiders |= reads_all && !tracker->table.spares_new_tasks;
    if (!tracker->knows_outsiders && base->owners & OF_OWNER(OWNER_OTHERS))
        pacer_arm(&tracker->pacer, FIRST_OUTSIDERS_NS);
    if (tracker->has_scope)
        base->shortest_interval_ns = shortest_interval_ns(tracker);
}

static void end_interval(struct tracker *base, const struct interval_end *end,
                         struct breakdown_sum *sum)
{
    struct proc_tracker *const tracker = (struct proc_tracker *)base;
    const uint64_t time_ns = end->snapshot ? end->snapshot->time_ns : 0;

    /* Read at other times, the outsiders' counts of one step would be judged in the next. */
    if (step_floor_ns(time_ns) != step_floor_ns(tracker->ended_ns))
        tracker->outsiders_due_ns = 0;
    tracker->ended_ns = time_ns;
    /* A first read of outsiders gives no counts, so it would only delay the end. */
    if (end->is_last)
        tracker->outsiders_due_ns = tracker->knows_outsiders ? 0 : UINT64_MAX;
    /* The first sum is dropped, and the command may already run while this round is read. */
    tracker->table.spares_new_tasks = !tracker->has_started && end->snapshot;
    read_round(base, sum);
    tracker->table.spares_new_tasks = false;
    tracker->has_started = true;
}

static struct tracker *open_tracker(const struct tracker_type *type,
                                    const struct tracker_context *context)
{
    const struct target *const target = context->target;
    const struct machine *const machine = context->schema->machine;
    const bool has_scope =
        target->scope == SCOPE_SYSTEM || context->untracked_owners & OF_OWNER(OWNER_WORKLOAD);
    const bool needs_outsiders =
        target->scope == SCOPE_SYSTEM || context->level >= TRACKING_FOR_FINDINGS;
    const uint32_t owners =
        context->untracked_owners & (needs_outsiders ? OF_ALL_OWNERS : OF_OWNER(OWNER_WORKLOAD));

    if (!owners || sysroot_is_set() || !process_ids_are_ours())
        return NULL;

    struct proc_tracker *const tracker = must_have(calloc(1, sizeof(*tracker)));

    tracker->pacer = pacer_new(has_scope ? context->level : TRACKING_FOR_FINDINGS, target);
    tracker->hurries_for_new_tasks =
        has_scope && context->level == TRACKING_NAMED && !tracker->pacer.is_eager;
    tracker->base = (struct tracker){.type = type, .owners = owners, .fd = tracker->pacer.fd};
    tracker->table = (struct process_table){
        {target, choose_quantities(context), .last_serial = FIRST_SERIAL},
        .doubts_loadavg = machine->lxcfs.covers_stat,
        .waiting_ends = context->waiting_ends,
    };
    tracker->has_scope = has_scope;
    tracker->cause = process_list_is_partial() ? OTHER_HIDDEN : OTHER_UNSEEN;
    if (has_scope)
        tracker->ledger = ledger_new(&tracker->arena, machine);
    /* The first round opens every thread's files, so it is made before the start. */
    if (has_scope || target->scope == SCOPE_TASK)
        process_table_update(&tracker->table,
                             target->scope == SCOPE_TASK ? ONLY_THE_TREE : ALL_PROCESSES);
    tracker->opened_ns = clock_now_ns();
    tracker->outsiders_due_ns = tracker->opened_ns + FIRST_OUTSIDERS_NS;
    return &tracker->base;
}

static void close_tracker(struct tracker *base)
{
    struct proc_tracker *const tracker = (struct proc_tracker *)base;

    if (tracker->ledger)
        ledger_close(tracker->ledger);
    pacer_close(&tracker->pacer);
    process_table_free(&tracker->table);
    arena_free(&tracker->arena);
    free(tracker);
}

const struct tracker_type proc_tracker = {BREAKDOWN_TASKS, .open = open_tracker,
                                          .drain = read_round, .end_interval = end_interval,
                                          .close = close_tracker};
