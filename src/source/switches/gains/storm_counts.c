#include "storm_counts.h"

#include <math.h>
#include <sys/param.h>

#include "percore/base/number.h"

/* Beyond this much time, the older half of what was learnt of a task is forgotten. */
#define LONGEST_PROFILE_NS (20 * NS_PER_MS)
/* If the group counted more than this many times what the profiles explain, others did the rest. */
#define MOST_STRETCH 2.0
/* A task without a profile gets at least this much of its share by time. */
#define LEAST_SHARE 0.25

/* What a task has lately counted in one group. */
struct profile {
    struct task_note note;
    uint64_t values[]; /* as in struct group_gain */
};

void storm_counts_learn(struct task *task, const struct group_gain *gain, uint64_t cost_ns)
{
    const size_t count = gain->member_count + 1;
    struct profile *const profile = (struct profile *)task_note(
        task, gain->group_serial, sizeof(*profile) + count * sizeof(*profile->values));
    const bool forgets = profile->values[gain->member_count] > LONGEST_PROFILE_NS;

    for (size_t i = 0; i < count; i++)
        profile->values[i] = (profile->values[i] >> forgets) + gain->values[i];
    profile->values[gain->member_count] -= MIN(cost_ns, gain->values[gain->member_count] / 2);
}

/* Returns how much a task counts for each ns, or NaN if that is not known. */
static double rate_of(const struct task *task, const struct group_gain *gain, size_t member)
{
    const struct profile *const profile =
        (const struct profile *)task_find_note(task, gain->group_serial);

    if (member == gain->switch_member && task->totals.switches_per_ns > 0)
        return task->totals.switches_per_ns;
    if (profile && profile->values[gain->member_count])
        return (double)profile->values[member] / (double)profile->values[gain->member_count];
    return task->kind == KEY_IDLE ? 0 : NAN; /* An idle CPU counts next to nothing. */
}

/* Fills in what each tick stands for, and returns the sum. Unknown tasks share what is left. */
static double expect(struct task *const *met, size_t met_count, const struct group_gain *gain,
                     size_t member, double *expected)
{
    const double tick_ns = (double)gain->values[gain->member_count] / (double)met_count;
    double sum = 0, unknown_count = 0;

    for (size_t i = 0; i < met_count; i++) {
        expected[i] = rate_of(met[i], gain, member) * tick_ns;
        sum += isnan(expected[i]) ? 0 : expected[i];
        unknown_count += isnan(expected[i]) ? 1 : 0;
    }

    const double amount = (double)gain->values[member];
    /* The rates are rough, so they must not leave the unknown tasks with nothing. */
    const double left = MAX(amount - sum, amount * unknown_count / (double)met_count * LEAST_SHARE);

    for (size_t i = 0; i < met_count; i++)
        expected[i] = isnan(expected[i]) ? left / unknown_count : expected[i];
    return unknown_count > 0 ? sum + left : sum;
}

static struct key_count *count_of(struct accounting *accounting, enum interval interval,
                                  struct task *task, const struct cpu_account *cpu, size_t place)
{
    struct key_count *const count =
        &accounting_charge(accounting, interval, task, cpu)->counts[place];

    count->estimates |= ESTIMATE_SAMPLED;
    return count;
}

bool storm_counts_share(struct accounting *accounting, enum interval interval,
                        struct cpu_account *cpu, const struct group_gain *gain)
{
    struct task *met[MOST_TICKS];
    size_t met_count = 0;

    for (size_t i = 0; i < cpu->tick_count; i++)
        if (accounting_counts(accounting, cpu->ticks[i]))
            met[met_count++] = cpu->ticks[i];
    for (size_t member = 0; member < gain->member_count && met_count; member++) {
        const size_t place = gain->places[member];
        const uint64_t amount = gain->values[member];
        double expected[MOST_TICKS], reached = 0;
        uint64_t given = 0;
        const double sum = expect(met, met_count, gain, member, expected);
        const bool explains_all = (double)amount <= sum * MOST_STRETCH;

        for (size_t i = 0; i < met_count && place; i++) {
            struct key_count *const count = count_of(accounting, interval, met[i], cpu, place);

            reached += expected[i];

            const double due = explains_all && sum > 0 ? (double)amount * (reached / sum) : reached;
            const uint64_t total =
                explains_all && i + 1 == met_count ? amount : MIN((uint64_t)due, amount);

            count->count += total - given;
            count->covered += gain->values[gain->member_count] / met_count;
            given = total;
        }
        if (place && given < amount)
            count_of(accounting, interval, accounting_other(accounting, cpu, OTHER_UNSEEN), cpu,
                     place)
                ->count += amount - given;
    }
    return met_count;
}
