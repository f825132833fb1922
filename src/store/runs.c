/* The runs of a store. A history takes far more memory than its lines, so a log's stay packed. */
#include <stdlib.h>

#include "formats.h"
#include "percore/base/heap.h"

enum {
    MOST_UNPACKED_RUNS = 2, /* a reader may still hold a snapshot of the run before */
};

/* Stands for a history of a packed run, and passes each call on to it. */
struct packed_history {
    struct history history; /* first, so that it converts */
    struct store *store;
    const void *packed;
};

/* A run, unpacked and narrowed. They form a list, with the one that was read last in front. */
struct unpacked_run {
    struct unpacked_run *next;
    const void *packed;
    struct arena arena;
    struct run run;
    struct error error; /* of narrowing it */
    bool is_kept;
};

/* Frees the runs from `link` on, but for the first few and, if there are such, the kept ones. */
static void close_runs(struct unpacked_run **link, size_t spared_count)
{
    for (size_t position = 0; *link; position++) {
        struct unpacked_run *const unpacked = *link;

        if (position < spared_count || (spared_count && unpacked->is_kept)) {
            link = &unpacked->next;
            continue;
        }
        *link = unpacked->next;
        arena_free(&unpacked->arena);
        free(unpacked);
    }
}

static struct unpacked_run *unpack_run(const struct history *history)
{
    const struct packed_history *const proxy = (const struct packed_history *)history;
    struct store *const store = proxy->store;
    struct unpacked_run **link = &store->unpacked_runs;

    while (*link && (*link)->packed != proxy->packed)
        link = &(*link)->next;

    struct unpacked_run *unpacked = *link;

    if (unpacked) {
        *link = unpacked->next;
    } else {
        unpacked = must_have(calloc(1, sizeof(*unpacked)));
        unpacked->packed = proxy->packed;
        unpacked->run.history = store->format->unpack(store, &unpacked->arena, unpacked->packed);
        if (store_select(store, &unpacked->arena, &unpacked->run, &unpacked->error))
            unpacked->error.status = STATUS_OK;
    }
    unpacked->next = store->unpacked_runs;
    store->unpacked_runs = unpacked;
    close_runs(&store->unpacked_runs, MOST_UNPACKED_RUNS);
    return unpacked;
}

static struct history_span span(const struct history *history)
{
    const struct history *const real = unpack_run(history)->run.history;

    return real->span(real);
}

static void at(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct history *const real = unpack_run(history)->run.history;

    real->at(real, time_ns, snapshot);
}

static bool next(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct history *const real = unpack_run(history)->run.history;

    return real->next(real, time_ns, snapshot);
}

struct run *store_add_run(struct store *store, const char *label, const struct history *history)
{
    struct run *const run = HEAP_PUSH(store->runs, store->run_count);

    *run = (struct run){.label = arena_strdup(&store->arena, label), .history = history};
    return run;
}

void store_add_packed_run(struct store *store, const char *label, const void *packed)
{
    const struct packed_history proxy = {{.span = span, .at = at, .next = next}, store, packed};

    *HEAP_PUSH(store->runs, store->run_count) =
        (struct run){.label = label, .history = ARENA_COPY(&store->arena, &proxy, 1)};
}

static bool select_run(struct store *store, struct run *run, struct error *error)
{
    const struct store_settings *const settings = &store->settings;

    if (!store->format->unpack)
        return store_select(store, &store->arena, run, error);
    if (!settings->from_ns && !settings->to_ns && !settings->group_names.count && !settings->custom)
        return true;
    *error = unpack_run(run->history)->error;
    return !error->status;
}

/* The runs of a log may have different events, so it is enough that one has those asked for. */
bool store_select_runs(struct store *store, struct error *error)
{
    bool any = false;

    for (struct run *run = store->runs; run < store->runs + store->run_count; run++) {
        if (select_run(store, run, error))
            any = true;
        else if (error->status != STATUS_UNMEASURABLE)
            return false;
    }
    if (any)
        *error = (struct error){0};
    return any;
}

void store_keep_run(struct store *store, const struct run *run)
{
    if (!store->format->unpack)
        return;

    struct unpacked_run *const unpacked = unpack_run(run->history);

    unpacked->is_kept = true;
    store->runs[run - store->runs].with_own_groups = unpacked->run.with_own_groups;
}

void store_free_runs(struct store *store)
{
    close_runs(&store->unpacked_runs, 0);
    free(store->runs);
}
