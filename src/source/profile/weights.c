#include "weights.h"

#include <math.h>
#include <sys/param.h>

enum {
    /* A period has always begun and not ended, and its length changes from sample to sample. */
    OPEN_PERIODS = 2,
};

void ledger_add_sample(struct sample_ledger *ledger, uint64_t period)
{
    ledger->sampled += period;
    ledger->largest_period = MAX(ledger->largest_period, period);
}

uint64_t ledger_start(struct sample_ledger *ledger, struct own_count own)
{
    const uint64_t sampled = ledger->sampled;

    *ledger = (struct sample_ledger){0};
    return MAX(sampled, (uint64_t)((double)own.gain * (1 - own.late_share)));
}

/* Ends the interval, and returns what no sample stands for or ever will, up to a limit. */
static uint64_t take_unsampled(struct sample_ledger *ledger, struct own_count own, uint64_t limit,
                               bool is_final)
{
    const uint64_t expected = is_final ? 0
                                       : OPEN_PERIODS * ledger->largest_period +
                                             (uint64_t)((double)own.gain * own.late_share);
    const uint64_t open = MAX(ledger->pending + own.gain, ledger->sampled) - ledger->sampled;

    *ledger = (struct sample_ledger){.pending = MIN(open, expected)};
    return MIN(open - ledger->pending, limit);
}

struct sample_weights ledger_end_time(struct sample_ledger *ledger, struct own_count own,
                                      uint64_t length_ns, bool is_final)
{
    const uint64_t free_ns = length_ns - MIN(ledger->sampled, length_ns);

    return (struct sample_weights){.factor = 1,
                                   .unsampled = take_unsampled(ledger, own, free_ns, is_final)};
}

struct sample_weights ledger_end_counts(struct sample_ledger *ledger, struct own_count own,
                                        uint64_t counted)
{
    const double sampled = (double)ledger->sampled;
    const double unsampled = (double)take_unsampled(ledger, own, own.gain, false);
    const double factor = sampled > 0 ? (double)counted / (sampled + unsampled) : 0;

    return (struct sample_weights){
        .factor = factor, .unsampled = counted - MIN((uint64_t)round(sampled * factor), counted)};
}
