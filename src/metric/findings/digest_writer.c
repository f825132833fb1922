#include "percore/metric/findings/digest_writer.h"

#include <stdlib.h>

#include "digest.h"
#include "log.h"

/* The results since the first snapshot of a level's current span. */
struct open_digest {
    uint64_t from_ns;
    struct rule_results results;
};

struct digest_writer {
    digest_callback *keep;
    void *context;
    struct snapshot reached; /* The end of the last step. */
    uint64_t taken_ns;       /* The time of the last snapshot. */
    uint64_t resumed_ns;     /* That of the last snapshot that followed lost ones; or 0. */
    struct open_digest levels[DIGEST_LEVELS];
};

struct digest_writer *digest_writer_new(digest_callback *keep, void *context)
{
    struct digest_writer *const writer = must_have(calloc(1, sizeof(*writer)));

    writer->keep = keep;
    writer->context = context;
    return writer;
}

void digest_writer_free(struct digest_writer *writer)
{
    for (size_t i = 0; i < DIGEST_LEVELS; i++)
        rule_results_clear(&writer->levels[i].results);
    snapshot_free(&writer->reached);
    free(writer);
}

static void keep_digest(const struct digest_writer *writer, const struct open_digest *digest,
                        bool lacks_samples)
{
    char *const text = digest_write(&digest->results, lacks_samples);

    writer->keep(writer->context, (struct period){digest->from_ns, writer->reached.time_ns}, text);
    free(text);
}

/* Ends each level whose span is over, and passes its results up. Level 0 holds the last step. */
static void close_levels(struct digest_writer *writer)
{
    const uint64_t to_ns = writer->reached.time_ns;
    uint64_t covered_from_ns = writer->levels[0].from_ns;

    for (size_t i = 0; i < DIGEST_LEVELS; i++) {
        struct open_digest *const digest = &writer->levels[i];

        if (!digest_spans_differ(i, digest->from_ns, to_ns))
            break;
        /* With long intervals, a level may cover no more than the one below. */
        if (digest->from_ns < covered_from_ns)
            keep_digest(writer, digest, false);
        covered_from_ns = digest->from_ns;
        if (i + 1 < DIGEST_LEVELS)
            rule_results_append(&writer->levels[i + 1].results, &digest->results);
        rule_results_clear(&digest->results);
        digest->from_ns = to_ns;
    }
}

void digest_writer_add(struct digest_writer *writer, const struct history *history,
                       const struct snapshot *snapshot)
{
    struct open_digest *const step = writer->levels;

    if (!writer->reached.schema) {
        snapshot_copy(&writer->reached, snapshot);
        for (size_t i = 0; i < DIGEST_LEVELS; i++)
            writer->levels[i].from_ns = snapshot->time_ns;
    } else if (history->findings && writer->taken_ns < history->span(history).oldest_ns) {
        writer->resumed_ns = snapshot->time_ns;
    }
    writer->taken_ns = snapshot->time_ns;
    if (step_floor_ns(snapshot->time_ns) <= step_floor_ns(step->from_ns))
        return;

    const bool lacks_samples = writer->resumed_ns && step->from_ns <= writer->resumed_ns;

    if (!lacks_samples)
        step_check_rules(history, &writer->reached, snapshot, &step->results);
    snapshot_copy(&writer->reached, snapshot);
    if (lacks_samples) {
        findings_log_recall(history, step->from_ns, &writer->reached, &step->results);
        keep_digest(writer, step, true);
    }
    close_levels(writer);
}
