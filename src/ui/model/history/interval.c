#include "interval.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    /* So many gaps are taken on each side. An interval that lasted for fewer samples is not seen.
     */
    SIDE_GAPS = 3,
    MOST_GAPS = 2 * SIDE_GAPS + 1,
    /* Tools that sleep between their samples drift by up to this fraction of the interval. */
    DRIFT_DIVISOR = 200,
    /* Rounding never moves the interval by more than this fraction. */
    ROUNDING_DIVISOR = 20,
    JITTERS_OF_DOUBT = 3,
    /* Gaps that differ by more than this fraction are not of one interval. */
    CHANGE_DIVISOR = 4,
};

struct gaps {
    uint64_t lengths_ns[MOST_GAPS];
    size_t count;
};

/* Returns the gap that ends at a time, and those on both sides of it, but not the run's last. */
static struct gaps gaps_around(const struct history *history, uint64_t time_ns)
{
    const struct history_span span = history->span(history);
    struct snapshot sample = {0};
    struct gaps gaps = {0};
    size_t wanted = SIDE_GAPS;

    history->at(history, time_ns, &sample);
    for (; wanted < MOST_GAPS && sample.time_ns > span.oldest_ns; wanted++)
        history->at(history, sample.time_ns - 1, &sample);
    for (uint64_t from_ns = sample.time_ns;
         gaps.count < wanted && history->next(history, from_ns, &sample); from_ns = sample.time_ns)
        if (sample.time_ns < span.newest_ns || !gaps.count)
            gaps.lengths_ns[gaps.count++] = sample.time_ns - from_ns;
    snapshot_free(&sample);
    return gaps;
}

static int compare_lengths(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

static void sort_gaps(struct gaps *gaps)
{
    qsort(gaps->lengths_ns, gaps->count, sizeof(*gaps->lengths_ns), compare_lengths);
}

static uint64_t distance_ns(uint64_t a_ns, uint64_t b_ns)
{
    return MAX(a_ns, b_ns) - MIN(a_ns, b_ns);
}

/* Returns the number with the fewest digits that is within a tolerance of a length. */
static uint64_t roundest_ns(uint64_t length_ns, uint64_t tolerance_ns)
{
    uint64_t best_ns = length_ns;

    for (uint64_t unit_ns = 1; unit_ns <= length_ns / 5;) {
        unit_ns *= 10;

        const uint64_t rounded_ns = (length_ns + unit_ns / 2) / unit_ns * unit_ns;

        if (distance_ns(rounded_ns, length_ns) <= tolerance_ns)
            best_ns = rounded_ns;
    }
    return best_ns;
}

/* Tells whether one of the sorted gaps is much longer than the one before it. */
static bool rises_at(const struct gaps *gaps, size_t index)
{
    return gaps->lengths_ns[index] - gaps->lengths_ns[index - 1] >
           gaps->lengths_ns[index] / CHANGE_DIVISOR;
}

/*
 * Returns the median of the sorted gaps. Of two in the middle it takes the longer, since the
 * shorter may end at an early sample. It also passes over a gap that a change of the interval cut
 * short.
 */
static uint64_t usual_gap_ns(const struct gaps *gaps)
{
    const size_t middle = gaps->count / 2;
    const bool is_cut = middle > 0 && middle + 2 < gaps->count && rises_at(gaps, middle) &&
                        rises_at(gaps, middle + 1) && !rises_at(gaps, middle + 2);

    return gaps->lengths_ns[middle + is_cut];
}

/* Returns the median distance of the gaps from the usual one, which a few odd gaps do not move. */
static uint64_t jitter_ns(struct gaps gaps, uint64_t usual_ns)
{
    for (size_t i = 0; i < gaps.count; i++)
        gaps.lengths_ns[i] = distance_ns(gaps.lengths_ns[i], usual_ns);
    sort_gaps(&gaps);
    return gaps.lengths_ns[(gaps.count - 1) / 2];
}

uint64_t interval_around_ns(const struct history *history, uint64_t time_ns)
{
    struct gaps gaps = gaps_around(history, time_ns);

    if (!gaps.count)
        return 0;
    sort_gaps(&gaps);

    const uint64_t usual_ns = usual_gap_ns(&gaps);
    const uint64_t doubt_ns =
        MAX(JITTERS_OF_DOUBT * jitter_ns(gaps, usual_ns), usual_ns / DRIFT_DIVISOR);

    return roundest_ns(usual_ns, MIN(doubt_ns, usual_ns / ROUNDING_DIVISOR));
}
