#include "estimate.h"

#include <math.h>
#include <sys/param.h>

#include "percore/base/number.h"

#define SHORTEST_SLICE_NS (NS_PER_MS / 2)

/* A basis needs this many counts. A ratio to a rarer operand would be mostly chance. */
static const uint64_t fewest_counts[SCALING_COUNT] = {
    [SCALE_BY_OPERAND] = 1000, [SCALE_BY_CYCLES] = 1};

/* Returns the count scaled by the best usable basis, or NaN if there is none. */
static double scale_by_events(const struct estimate *estimates, const struct scaled_event *event,
                              const struct raw_count *raw)
{
    for (enum scaling by = 0; by < SCALING_COUNT; by++)
        if (event->scaled_by[by] != NO_EVENT && estimates[event->scaled_by[by]].known &&
            raw->basis_counts[by] >= fewest_counts[by])
            return (double)raw->count / (double)raw->basis_counts[by] *
                   estimates[event->scaled_by[by]].count;
    return NAN;
}

/* Returns whether the event ran only while the CPU was idle, and so missed the interval's work. */
static bool missed_all_work(const struct estimate *estimates, const struct scaled_event *event,
                            const struct raw_count *raw)
{
    const size_t cycles = event->scaled_by[SCALE_BY_CYCLES];

    return !raw->count && !raw->basis_counts[SCALE_BY_CYCLES] && cycles != NO_EVENT &&
           estimates[cycles].known && estimates[cycles].count > 0;
}

/*
 * An interval may hold only a few microseconds of the event's time slice. One count more or less in
 * that time would be multiplied by thousands.
 */
static bool is_too_short(const struct raw_count *raw, uint64_t enabled_ns)
{
    return raw->running_ns < MIN(enabled_ns / 10, SHORTEST_SLICE_NS);
}

static void remember_raw_count(struct estimate *estimate, bool forgets_earlier)
{
    if (forgets_earlier)
        estimate->recent = (struct raw_count){0};
    estimate->recent.count += estimate->now.count;
    estimate->recent.running_ns += estimate->now.running_ns;
    for (enum scaling by = 0; by < SCALING_COUNT; by++)
        estimate->recent.basis_counts[by] += estimate->now.basis_counts[by];
}

/*
 * An event in several groups may run for longer than it was enabled, if the groups overlap. Its
 * count is then scaled down, and marked as an estimate by a running time below the enabled time.
 */
static struct reading scale_by_time(const struct raw_count *raw, uint64_t enabled_ns)
{
    struct reading gain = {0};

    if (raw->running_ns <= enabled_ns) {
        reading_add(&gain, raw->count, enabled_ns, raw->running_ns);
        return gain;
    }

    const double share = (double)enabled_ns / (double)raw->running_ns;

    return (struct reading){.count = (uint64_t)round((double)raw->count * share),
                            .enabled_ns = enabled_ns,
                            .running_ns = (uint64_t)((double)enabled_ns * share),
                            .counted_ns = enabled_ns};
}

/* If the event ran too little, the recent intervals stand in, so a long window is not biased. */
struct reading estimate_finish(struct estimate *estimates, const struct scaled_event *events,
                               size_t index)
{
    struct estimate *const estimate = &estimates[index];
    const struct scaled_event *const event = &events[index];
    const bool ran = estimate->now.running_ns && !missed_all_work(estimates, event, &estimate->now);
    const bool ran_enough = ran && !is_too_short(&estimate->now, estimate->enabled_ns);

    if (ran)
        remember_raw_count(estimate, ran_enough && estimate->was_filled_in);

    const struct raw_count *const used = ran_enough ? &estimate->now : &estimate->recent;
    const double count =
        is_too_short(used, estimate->enabled_ns) ? NAN : scale_by_events(estimates, event, used);
    struct reading gain =
        scale_by_time(ran ? &estimate->now : &(struct raw_count){0}, estimate->enabled_ns);

    if (count < 0x1p64 && estimate->enabled_ns) {
        gain.count = (uint64_t)round(count);
        gain.counted_ns = estimate->enabled_ns;
    }
    estimate->was_filled_in = !ran_enough;
    estimate->known = gain.counted_ns > 0;
    estimate->count = (double)gain.count;
    estimate->now = (struct raw_count){0};
    estimate->enabled_ns = 0;
    return gain;
}
