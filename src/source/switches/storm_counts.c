#include "storm_counts.h"

#include <stdlib.h>
#include <sys/param.h>

#include "percore/base/number.h"

/* Beyond this much time, the older half of what was learnt of a task is forgotten. */
#define LONGEST_PROFILE_NS (20 * NS_PER_MS)
/* If the group counted more than this many times what the profiles explain, others did the rest. */
#define MOST_STRETCH 2.0

/* What a task has lately counted in one group. */
struct profile {
    struct task_note note;
    uint64_t values[]; /* as in struct group_gain */
};

void storm_counts_learn(struct task *task, const struct group_gain *gain)
{
    const size_t count = gain->member_count + 1;
    struct profile *const profile = (struct profile *)task_note(
        task, gain->group_serial, sizeof(*profile) + count * sizeof(*profile->values));
    const bool forgets = profile->values[gain->member_count] > LONGEST_PROFILE_NS;

    for (size_t i = 0; i < count; i++)
        profile->values[i] = (profile->values[i] >> forgets) + gain->values[i];
}

/* Returns what a task is expected to have counted in the time that one tick stands for. */
static double expected(const struct task *task, const struct group_gain *gain, size_t member,
                       size_t tick_count)
{
    const struct profile *const profile =
        (const struct profile *)task_find_note(task, gain->group_serial);
    const uint64_t known_ns = profile ? profile->values[gain->member_count] : 0;

    if (!known_ns) /* An idle CPU counts next to nothing, and a thread is taken to be like all. */
        return task->kind == KEY_IDLE ? 0 : (double)gain->values[member] / (double)tick_count;
    return (double)profile->values[member] / (double)known_ns *
           (double)gain->values[gain->member_count] / (double)tick_count;
}

static struct key_count *count_of(struct tally *tally, enum interval interval, struct task *task,
                                  const struct cpu_account *cpu, size_t place)
{
    struct key_count *const count = &tally_charge(tally, interval, task, cpu)->counts[place];

    count->estimates |= ESTIMATE_SAMPLED;
    return count;
}

bool storm_counts_share(struct tally *tally, enum interval interval, struct cpu_account *cpu,
                        const struct group_gain *gain)
{
    struct task *met[MOST_TICKS];
    size_t met_count = 0;

    for (size_t i = 0; i < cpu->tick_count; i++)
        if (tally_counts(tally, cpu->ticks[i]))
            met[met_count++] = cpu->ticks[i];
    for (size_t member = 0; member < gain->member_count && met_count; member++) {
        const size_t place = gain->places[member];
        const uint64_t amount = gain->values[member];
        double sum = 0, reached = 0;
        uint64_t given = 0;

        for (size_t i = 0; i < met_count; i++)
            sum += expected(met[i], gain, member, met_count);

        const bool explains_all = (double)amount <= sum * MOST_STRETCH;

        for (size_t i = 0; i < met_count && place; i++) {
            struct key_count *const count = count_of(tally, interval, met[i], cpu, place);

            reached += expected(met[i], gain, member, met_count);

            const double due = explains_all && sum > 0 ? (double)amount * (reached / sum) : reached;
            const uint64_t total =
                explains_all && i + 1 == met_count ? amount : MIN((uint64_t)due, amount);

            count->count += total - given;
            count->covered += gain->values[gain->member_count] / met_count;
            given = total;
        }
        if (place && given < amount)
            count_of(tally, interval, tally_other(tally, cpu, OTHER_UNSEEN), cpu, place)->count +=
                amount - given;
    }
    return met_count;
}
