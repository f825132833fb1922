#include "percore/metric/findings/digester.h"

#include <stdlib.h>

#include "digest.h"
#include "log.h"

/* The results since the first snapshot of a level's current span. */
struct open_digest {
    uint64_t from_ns;
    struct rule_results results;
};

struct digester {
    digest_keeper *keep;
    void *context;
    struct snapshot reached; /* The end of the last step. */
    uint64_t taken_ns;       /* The time of the last snapshot. */
    uint64_t resumed_ns;     /* That of the last snapshot that followed lost ones; or 0. */
    struct open_digest levels[DIGEST_LEVELS];
};

struct digester *digester_new(digest_keeper *keep, void *context)
{
    struct digester *const digester = must_have(calloc(1, sizeof(*digester)));

    digester->keep = keep;
    digester->context = context;
    return digester;
}

void digester_free(struct digester *digester)
{
    snapshot_free(&digester->reached);
    free(digester);
}

static void keep_digest(const struct digester *digester, const struct open_digest *digest,
                        bool lacks_samples)
{
    char *const text = digest_write(&digest->results, lacks_samples);

    digester->keep(digester->context, (struct period){digest->from_ns, digester->reached.time_ns},
                   text);
    free(text);
}

/* Ends each level whose span is over, and passes its results up. Level 0 holds the last step. */
static void close_levels(struct digester *digester)
{
    const uint64_t to_ns = digester->reached.time_ns;
    uint64_t covered_from_ns = digester->levels[0].from_ns;

    for (size_t i = 0; i < DIGEST_LEVELS; i++) {
        struct open_digest *const digest = &digester->levels[i];

        if (!digest_spans_differ(i, digest->from_ns, to_ns))
            break;
        /* With long intervals, a level may cover no more than the one below. */
        if (digest->from_ns < covered_from_ns)
            keep_digest(digester, digest, false);
        covered_from_ns = digest->from_ns;
        if (i + 1 < DIGEST_LEVELS)
            rule_results_append(&digester->levels[i + 1].results, &digest->results);
        *digest = (struct open_digest){.from_ns = to_ns};
    }
}

void digester_take(struct digester *digester, const struct history *history,
                   const struct snapshot *snapshot)
{
    struct open_digest *const step = digester->levels;

    if (!digester->reached.schema) {
        snapshot_copy(&digester->reached, snapshot);
        for (size_t i = 0; i < DIGEST_LEVELS; i++)
            digester->levels[i].from_ns = snapshot->time_ns;
    } else if (history->findings && digester->taken_ns < history->span(history).oldest_ns) {
        digester->resumed_ns = snapshot->time_ns;
    }
    digester->taken_ns = snapshot->time_ns;
    if (step_floor_ns(snapshot->time_ns) <= step_floor_ns(step->from_ns))
        return;

    const bool lacks_samples = digester->resumed_ns && step->from_ns <= digester->resumed_ns;

    if (!lacks_samples)
        step_check_rules(&digester->reached, snapshot, &step->results);
    snapshot_copy(&digester->reached, snapshot);
    if (lacks_samples) {
        findings_log_recall(history, step->from_ns, &digester->reached, &step->results);
        keep_digest(digester, step, true);
    }
    close_levels(digester);
}
