#include "ledger.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "percore/source/tracker.h"
#include "source/files/proc_stat.h"

/* /proc/stat rounds to ticks, and the time of a running thread is as old as the last tick. */
#define SLACK_NS ((int64_t)(2 * TICK_NS))
/* On a CPU without ticks, the kernel updates the running thread's time once a second. */
#define TICKLESS_SLACK_NS ((int64_t)(NS_PER_S + 2 * TICK_NS))

struct account {
    struct cpu_times last;
    uint64_t idle_ns;       /* in this round */
    uint64_t switches;      /* credited in this round */
    int64_t unexplained_ns; /* busy time less what was credited */
    int64_t slack_ns;       /* So much of that may be an error of the reads. */
};

struct ledger {
    struct stat_reader *reader;
    struct account *accounts; /* by CPU number */
    uint32_t cpu_limit;
    struct cpuset listed, known; /* `known` has those that were also listed in the last round. */
    int64_t unexplained_ns;      /* of the whole machine */
    uint64_t last_switches;      /* the machine's total, or 0 if it is not known */
    int64_t unexplained_switches;

    /* These are for the gains that are being placed. */
    uint32_t owners;
    struct breakdown_sum *sum;
};

struct ledger *ledger_new(struct arena *arena, const struct machine *machine)
{
    struct ledger *const ledger = ARENA_NEW(arena, struct ledger, 1);

    ledger->reader = stat_reader_open(arena, machine);
    ledger->cpu_limit = machine->cpu_limit;
    ledger->accounts = ARENA_NEW(arena, struct account, machine->cpu_limit);
    for (uint32_t cpu = 0; cpu < machine->cpu_limit; cpu++)
        ledger->accounts[cpu].slack_ns =
            cpuset_has(&machine->isolated, cpu) ? TICKLESS_SLACK_NS : SLACK_NS;
    return ledger;
}

void ledger_close(const struct ledger *ledger)
{
    stat_reader_close(ledger->reader);
}

void ledger_begin_round(struct ledger *ledger)
{
    const struct cpuset listed = stat_reader_refresh(ledger->reader);

    ledger->known = cpuset_intersection(&listed, &ledger->listed);
    ledger->listed = listed;

    const uint64_t switches = stat_reader_switches(ledger->reader);

    ledger->unexplained_switches +=
        switches && ledger->last_switches ? (int64_t)(switches - ledger->last_switches) : 0;
    ledger->last_switches = switches;
    CPUSET_EACH(cpu, &listed) {
        struct account *const account = &ledger->accounts[cpu];
        const struct cpu_times now = stat_reader_times(ledger->reader, cpu);
        const int64_t busy_ns = (int64_t)(now.busy_ns - account->last.busy_ns);
        const int64_t idle_ns = (int64_t)(now.idle_ns - account->last.idle_ns);

        /* After hotplug or a suspend, the totals may not continue. */
        if (MIN(busy_ns, idle_ns) < -2 * SLACK_NS)
            cpuset_remove(&ledger->known, cpu);
        if (!cpuset_has(&ledger->known, cpu)) {
            *account = (struct account){now, .slack_ns = account->slack_ns};
            continue;
        }
        account->idle_ns = (uint64_t)MAX(idle_ns, 0);
        account->last = (struct cpu_times){now.busy_ns, account->last.idle_ns + account->idle_ns};
        account->unexplained_ns += busy_ns;
        ledger->unexplained_ns += busy_ns;
    }
}

void gain_add_to_sum(const struct gain *gain, const struct usage *usage, uint32_t cpu,
                     struct breakdown_sum *sum)
{
    struct key_count counts[TASK_QUANTITY_COUNT];
    size_t count = 0;

    for (uint32_t i = 0; i < TASK_QUANTITY_COUNT; i++)
        if (gain->quantities & OF_QUANTITY(i))
            counts[count++] = (struct key_count){i, ESTIMATE_POLLED | ESTIMATE_UNSCALED,
                                                 usage->of[i], .covered = usage->of[KEY_TIME_NS]};
    breakdown_sum_add(sum, &gain->key, cpu, counts, count);
}

/* Takes some time off a gain, with its share of the other quantities, and puts it on a CPU. */
static void credit(struct ledger *ledger, struct gain *gain, uint32_t cpu, uint64_t time_ns)
{
    static const struct usage nothing;
    const struct usage part = usage_share(&gain->usage, time_ns);

    if (cpu >= ledger->cpu_limit || memcmp(&part, &nothing, sizeof(part)) == 0)
        return;
    gain->usage = usage_beyond(&gain->usage, &part);
    ledger->accounts[cpu].unexplained_ns -= (int64_t)part.of[KEY_TIME_NS];
    if (cpuset_has(&ledger->known, cpu)) {
        ledger->unexplained_ns -= (int64_t)part.of[KEY_TIME_NS];
        ledger->accounts[cpu].switches += part.of[KEY_SWITCHES];
        ledger->unexplained_switches -= (int64_t)part.of[KEY_SWITCHES];
    }
    if (ledger->owners & OF_OWNER(gain->key.owner))
        gain_add_to_sum(gain, &part, cpu, ledger->sum);
}

static void credit_last_cpu(struct ledger *ledger, struct gain *gain)
{
    if (!cpuset_has(&ledger->known, gain->cpu)) {
        credit(ledger, gain, gain->cpu, UINT64_MAX);
        return;
    }

    const struct account *const account = &ledger->accounts[gain->cpu];

    credit(ledger, gain, gain->cpu, (uint64_t)MAX(0, account->unexplained_ns + account->slack_ns));
}

/* Divides a gain among CPUs by their unexplained time, as far as that goes. */
static void spread(struct ledger *ledger, struct gain *gain, const struct cpuset *among)
{
    const struct cpuset cpus = cpuset_intersection(among, &ledger->known);
    uint64_t room_ns = 0;

    CPUSET_EACH(cpu, &cpus)
        room_ns += (uint64_t)MAX(0, ledger->accounts[cpu].unexplained_ns);
    CPUSET_EACH(cpu, &cpus) {
        const uint64_t its_ns = (uint64_t)MAX(0, ledger->accounts[cpu].unexplained_ns);
        const uint64_t time_ns = MIN(gain->usage.of[KEY_TIME_NS], room_ns);

        if (its_ns && room_ns)
            credit(ledger, gain, cpu, (uint64_t)((uint128)time_ns * its_ns / room_ns));
        room_ns -= its_ns;
    }
}

/* Places what did not fit on the gain's last CPU, or all of a gain that has none. */
static void place_rest(struct ledger *ledger, struct gain *gain)
{
    struct cpuset allowed, earlier = {0};
    int64_t slack_ns = 0;

    if (gain->earlier_cpu < ledger->cpu_limit)
        cpuset_add(&earlier, gain->earlier_cpu);
    spread(ledger, gain, &earlier);
    if (!gain->affinity_tid || !affinity_get(gain->affinity_tid, &allowed))
        allowed = ledger->known;
    spread(ledger, gain, &allowed);
    /* If its affinity has changed, it may have been anywhere. */
    if (gain->cpu == NO_CPU || (cpuset_count(&earlier) && !cpuset_has(&allowed, gain->earlier_cpu)))
        spread(ledger, gain, &ledger->known);
    if (gain->cpu == NO_CPU)
        gain->cpu = cpuset_next(&allowed, 0);
    CPUSET_EACH(cpu, &ledger->known)
        slack_ns += ledger->accounts[cpu].slack_ns;
    /* A child that /proc hid leaves the usage of its whole life, which no CPU had time for now. */
    if (gain->key.kind != KEY_OTHER || !slack_ns ||
        gain->usage.of[KEY_TIME_NS] <= (uint64_t)slack_ns)
        credit(ledger, gain, gain->cpu, UINT64_MAX);
}

/* Threads that have stayed on their CPU come first, since their place is the most certain. */
void ledger_place(struct ledger *ledger, struct gain *gains, size_t count, uint32_t owners,
                  struct breakdown_sum *sum)
{
    ledger->owners = owners;
    ledger->sum = sum;
    for (size_t i = 0; i < count; i++)
        if (gains[i].cpu == gains[i].earlier_cpu)
            credit_last_cpu(ledger, &gains[i]);
    for (size_t i = 0; i < count; i++)
        if (gains[i].cpu != gains[i].earlier_cpu)
            credit_last_cpu(ledger, &gains[i]);
    for (size_t i = 0; i < count; i++)
        if (gains[i].usage.of[KEY_TIME_NS] || gains[i].usage.of[KEY_FAULTS])
            place_rest(ledger, &gains[i]);
}

/* The switches of the idle task, and of unseen ones, are known only for the whole machine. */
static uint64_t take_share_of_switches(struct ledger *ledger, struct account *account,
                                       uint64_t *credited)
{
    const uint64_t share =
        *credited ? (uint64_t)((uint128)(uint64_t)MAX(0, ledger->unexplained_switches) *
                               account->switches / *credited)
                  : 0;

    ledger->unexplained_switches -= (int64_t)share;
    *credited -= account->switches;
    account->switches = 0;
    return share;
}

static void add_rest(struct breakdown_sum *sum, struct key key, uint32_t cpu, uint32_t quantities,
                     uint64_t time_ns, uint64_t switches)
{
    if (sum && (time_ns || (switches && quantities & OF_QUANTITY(KEY_SWITCHES))))
        gain_add_to_sum(&(struct gain){key, .quantities = quantities},
                        &(struct usage){{[KEY_TIME_NS] = time_ns, [KEY_SWITCHES] = switches}}, cpu,
                        sum);
}

static int64_t bounded(int64_t value, int64_t bound)
{
    return MAX(-bound, MIN(value, bound));
}

/* What stays within the slack is carried to the next round, where the errors of reads cancel. */
void ledger_end_round(struct ledger *ledger, enum other_cause cause, struct breakdown_sum *sum)
{
    /* Where tasks are hidden, the visible ones do not tell on which CPUs the switches were. */
    const uint32_t quantities =
        OF_QUANTITY(KEY_TIME_NS) |
        (ledger->last_switches && cause != OTHER_HIDDEN ? OF_QUANTITY(KEY_SWITCHES) : 0);
    int64_t surplus_ns = 0, slack_ns = 0;
    uint64_t credited = 0;

    CPUSET_EACH(cpu, &ledger->known) {
        const struct account *const account = &ledger->accounts[cpu];

        surplus_ns += MAX(0, account->unexplained_ns - account->slack_ns);
        slack_ns += account->slack_ns;
        credited += account->switches;
    }

    /* The errors of several CPUs are independent, so they add up as their squares do. */
    const int64_t noise_ns =
        (int64_t)((double)SLACK_NS * sqrt((double)cpuset_count(&ledger->known)));
    const int64_t other_ns = MAX(0, MIN(surplus_ns, ledger->unexplained_ns - noise_ns));

    CPUSET_EACH(cpu, &ledger->known) {
        struct account *const account = &ledger->accounts[cpu];
        const int64_t excess_ns = account->unexplained_ns - account->slack_ns;
        const uint64_t its_ns =
            excess_ns > 0 && surplus_ns
                ? (uint64_t)((uint128)other_ns * (uint64_t)excess_ns / (uint64_t)surplus_ns)
                : 0;
        const uint64_t switches = take_share_of_switches(ledger, account, &credited);
        const bool are_others = its_ns || !account->idle_ns;

        add_rest(sum, key_other(OWNER_OTHERS, cause), cpu, quantities, its_ns,
                 are_others ? switches : 0);
        add_rest(sum, key_idle(), cpu, quantities, account->idle_ns, are_others ? 0 : switches);
        account->unexplained_ns = bounded(account->unexplained_ns, account->slack_ns);
    }
    ledger->unexplained_ns = bounded(ledger->unexplained_ns - other_ns, slack_ns);
}
