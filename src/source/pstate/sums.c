#include "percore/source/pstate.h"
#include "source/common.h"

/* Whole MPERF cycles times kHz would fill 64 bits in half an hour. */
enum {
    WEIGHT_SHIFT = 10
};

void pstate_advance(struct pstate_sums *tally, uint64_t time_ns)
{
    if (time_ns <= tally->time_ns)
        return;

    const uint64_t elapsed_ns = time_ns - tally->time_ns;

    for (enum pstate_total total = 0; total < PSTATE_TOTAL_COUNT; total++) {
        tally->totals[total].watched_ns += elapsed_ns;
        if (total != PSTATE_STATE)
            reading_add(&tally->totals[total], 0, elapsed_ns, elapsed_ns);
        else if (tally->has_state)
            reading_add_level(&tally->totals[total], tally->state, elapsed_ns);
    }
    tally->time_ns = time_ns;
}

void pstate_add(struct pstate_sums *tally, const struct pstate_record *record)
{
    const uint64_t weight = (record->mperf >> WEIGHT_SHIFT) + 1;
    struct reading *const totals = tally->totals;

    pstate_advance(tally, record->time_ns);
    totals[PSTATE_RECORDS].count++;
    totals[PSTATE_CHANGES].count += record->has_from
                                        ? record->from != record->to
                                        : tally->has_state && tally->state != record->to;
    totals[PSTATE_MPERF].count += record->mperf;
    totals[PSTATE_TSC].count += record->tsc;
    totals[PSTATE_WEIGHT].count += weight;
    totals[PSTATE_WEIGHTED_KHZ].count += (uint128)weight * record->khz;
    tally->has_state = true;
    tally->state = record->to;
}
