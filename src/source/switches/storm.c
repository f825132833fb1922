#include "storm.h"

#include <sys/param.h>

#include "percore/base/number.h"

/* A burst, such as the start of a program, may cost this much more than tracking's share. */
#define MOST_DEBT_NS (5.0 * NS_PER_MS)
#define SHORTEST_HOLD_NS NS_PER_S
#define LONGEST_HOLD_NS (32 * NS_PER_S)
/* While any CPU has switch records, a switch on each other CPU costs up to 0.1 us more. */
#define SEVERE_RATE 50e3

enum {
    /* A storm that is back within so many of its holds must stay calm twice as long next time. */
    RELAPSE_HOLDS = 4,
};

static void begin(struct storm *storm, uint64_t time_ns)
{
    const bool is_relapse = time_ns - storm->high_rate_ns < RELAPSE_HOLDS * storm->hold_ns;

    storm->hold_ns = is_relapse ? MIN(2 * storm->hold_ns, LONGEST_HOLD_NS) : SHORTEST_HOLD_NS;
    storm->is_active = true;
    storm->debt_ns = 0;
}

void storm_judge(struct storm *storm, const struct storm_news *news)
{
    if (news->time_ns <= storm->judged_ns)
        return;

    const double elapsed_s = seconds_from_ns(news->time_ns - storm->judged_ns);
    const double excess = (double)news->switches - news->highest_rate * elapsed_s;

    storm->judged_ns = news->time_ns;
    storm->rate = (double)news->switches / elapsed_s;
    if (!storm->is_active) {
        storm->debt_ns = MAX(storm->debt_ns + excess * news->cost_ns, 0);
        if (storm->debt_ns <= MOST_DEBT_NS)
            return;
        begin(storm, news->time_ns);
    }
    if (storm->rate > news->highest_rate / 2)
        storm->high_rate_ns = news->time_ns;
    storm->is_active = news->time_ns - storm->high_rate_ns < storm->hold_ns;
    storm->is_severe = storm->is_active && (storm->is_severe || storm->rate > SEVERE_RATE);
}
