#include "percore/source/pstate.h"
#include "source/common.h"

/* Whole MPERF cycles times kHz would fill 64 bits in half an hour. */
#define WEIGHT_SHIFT 10

void pstate_advance(struct pstate_sums *sums, uint64_t time_ns)
{
    if (time_ns <= sums->time_ns)
        return;

    const uint64_t elapsed_ns = time_ns - sums->time_ns;

    for (enum pstate_total total = 0; total < PSTATE_TOTAL_COUNT; total++) {
        sums->totals[total].watched_ns += elapsed_ns;
        if (total != PSTATE_STATE)
            reading_add(&sums->totals[total], 0, elapsed_ns, elapsed_ns);
        else if (sums->has_state)
            reading_add_level(&sums->totals[total], sums->state, elapsed_ns);
    }
    sums->time_ns = time_ns;
}

void pstate_add(struct pstate_sums *sums, const struct pstate_record *record)
{
    const uint64_t weight = (record->mperf >> WEIGHT_SHIFT) + 1;
    struct reading *const totals = sums->totals;

    pstate_advance(sums, record->time_ns);
    totals[PSTATE_RECORDS].count++;
    totals[PSTATE_CHANGES].count += record->has_from ? record->from != record->to
                                                     : sums->has_state && sums->state != record->to;
    totals[PSTATE_MPERF].count += record->mperf;
    totals[PSTATE_TSC].count += record->tsc;
    totals[PSTATE_WEIGHT].count += weight;
    totals[PSTATE_WEIGHTED_KHZ].count += (uint128)weight * record->khz;
    sums->has_state = true;
    sums->state = record->to;
}
