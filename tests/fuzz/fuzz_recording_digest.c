/*
 * The text of a digest, which the checksum of its frame keeps fuzz_recording from changing. The
 * input is what follows the checksum of the rules, and stands for the sample's first 16 seconds.
 */
#include <stdlib.h>
#include <string.h>

#include "fuzzing.h"
#include "metric/findings/digest.h"
#include "percore/base/text.h"
#include "percore/metric/findings/findings.h"
#include "percore/store/store.h"

#define SAMPLE "doc/simulated-haswell.percore"

static const char *digest;
static uint64_t digest_end_ns;

static char *find(__attribute__((unused)) struct digest_store *store, uint64_t from_ns,
                  uint64_t due_ns, uint64_t *to_ns)
{
    *to_ns = digest_end_ns;
    return !from_ns && due_ns == digest_span_ns(1) ? must_have(strdup(digest)) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct digest_store store = {find};
    static struct store *sample;
    struct arena arena = {0};
    struct snapshot from = {0}, to = {0};
    struct error error;

    sample = sample ?: must_have(store_open(SAMPLE, &(struct store_settings){0}, &error));

    struct history *const history = (struct history *)sample->runs->history;
    char *const empty = digest_write(ARENA_NEW(&arena, struct rule_results, 1), false);
    char *const rest = memcpy(ARENA_NEW(&arena, char, size + 1), data, size);

    digest = arena_printf(&arena, "%.*s,%s", (int)strcspn(empty, ","), empty, rest);
    history->digests = &store;
    history->next(history, digest_span_ns(1) - 1, &to);
    digest_end_ns = to.time_ns;
    history->at(history, 0, &from);
    history->at(history, HISTORY_LATEST, &to);

    struct table *const table = table_build(&arena, &from, &to, to.schema->groups, BY_CPU);

    findings_add(&arena, table, history);
    for (size_t i = 0; i < table->finding_count; i++) {
        const struct finding *const it = &table->findings[i];

        if (it->episodes.held_ns > to.time_ns || it->who_count > MOST_NAMED ||
            strcmp(it->text, text_printable(&arena, it->text)) != 0)
            abort();
    }
    free(empty);
    snapshot_free(&from);
    snapshot_free(&to);
    arena_free(&arena);
    return 0;
}
