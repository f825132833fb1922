#include "percore/metric/findings/digester.h"

#include <stdlib.h>
#include <string.h>

#include "digest.h"
#include "log.h"

/* What has been found since the first sample of a level's current span. */
struct open_digest {
    uint64_t from_ns;
    struct rule_result *results;
};

struct digester {
    digest_keeper *keep;
    void *context;
    struct snapshot reached; /* the end of the last step */
    uint64_t taken_ns;       /* the last snapshot */
    uint64_t resumed_ns;     /* the last that came after forgotten ones; or 0 */
    struct open_digest levels[DIGEST_LEVELS];
};

struct digester *digester_new(digest_keeper *keep, void *context)
{
    struct digester *const digester = must_have(calloc(1, sizeof(*digester)));

    digester->keep = keep;
    digester->context = context;
    for (size_t i = 0; i < DIGEST_LEVELS; i++)
        digester->levels[i].results = must_have(calloc(rule_count, sizeof(struct rule_result)));
    return digester;
}

void digester_free(struct digester *digester)
{
    for (size_t i = 0; i < DIGEST_LEVELS; i++)
        free(digester->levels[i].results);
    snapshot_free(&digester->reached);
    free(digester);
}

static void keep_digest(const struct digester *digester, const struct open_digest *digest,
                        bool lacks_samples)
{
    char *const text = digest_write(digest->results, lacks_samples);

    digester->keep(digester->context, (struct period){digest->from_ns, digester->reached.time_ns},
                   text);
    free(text);
}

/* Level 0 holds the step that has just been made. Each level that ends passes its results up. */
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
            rule_results_append(digester->levels[i + 1].results, digest->results);
        memset(digest->results, 0, rule_count * sizeof(struct rule_result));
        digest->from_ns = to_ns;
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
        step_check_rules(&digester->reached, snapshot, step->results);
    snapshot_copy(&digester->reached, snapshot);
    if (lacks_samples) {
        findings_log_recall(history, step->from_ns, &digester->reached, step->results);
        keep_digest(digester, step, true);
    }
    close_levels(digester);
}
