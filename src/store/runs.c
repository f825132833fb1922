#include "percore/store/runs.h"

#include <stdlib.h>

#include "filter.h"
#include "percore/base/heap.h"
#include "percore/store/resolve.h"

enum {
    MOST_UNPACKED_RUNS = 2, /* the caller may still hold a snapshot of the previous run */
};

/* A proxy for a packed run's history. Each call unpacks the run if need be, and is passed on. */
struct packed_history {
    struct history history; /* first, so that its address is the proxy's */
    struct store *store;
    const void *packed;
};

/* A run that is unpacked and filtered. The store lists them, the most recently read first. */
struct unpacked_run {
    struct unpacked_run *next;
    const void *packed;
    struct arena arena;
    struct run run;
    struct error error; /* from filtering it */
    bool is_kept;       /* until the store is closed */
};

/* Frees the unpacked runs after the first `spared_count`, except those with is_kept. With 0, it
 * frees all. */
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
        if (history_filter_run(store, &unpacked->arena, &unpacked->run, &unpacked->error))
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

void store_add_packed_run(struct store *store, const char *label, const void *packed)
{
    const struct packed_history proxy = {{.span = span, .at = at, .next = next}, store, packed};

    *HEAP_PUSH(store->runs, store->run_count) =
        (struct run){.label = label, .history = ARENA_COPY(&store->arena, &proxy, 1)};
}

static bool filter_run(struct store *store, struct run *run, struct error *error)
{
    const struct store_settings *const settings = &store->settings;

    if (store->recordings)
        return history_filter_run(store, &store->arena, run, error);
    if (!store_has_window(settings) && !store_has_groups(settings))
        return true;
    *error = unpack_run(run->history)->error;
    return !error->status;
}

/* The runs of a log may have different events, so only one run needs those that were asked for. */
bool store_filter_runs(struct store *store, struct error *error)
{
    bool any = false;

    for (struct run *run = store->runs; run < store->runs + store->run_count; run++) {
        if (filter_run(store, run, error))
            any = true;
        else if (error->status != STATUS_UNMEASURABLE)
            return false;
    }
    if (any)
        *error = (struct error){0};
    return any;
}

/* Keeps a run unpacked until the store is closed, and returns its history with its own groups. */
static const struct history *keep_run(struct store *store, const struct run *run)
{
    if (store->recordings)
        return run->with_own_groups;

    struct unpacked_run *const unpacked = unpack_run(run->history);

    unpacked->is_kept = true;
    return store->runs[run - store->runs].with_own_groups = unpacked->run.with_own_groups;
}

struct history *store_regroup(struct store *store, const struct run *run, const struct group *group)
{
    return history_filter_group(&store->arena, keep_run(store, run), group);
}

bool store_bind_at(struct store *store, const struct run *run, const struct group *group,
                   uint64_t time_ns, struct bound_group *bound, struct error *error)
{
    return store_bind_group(&store->arena, history_schema_at(keep_run(store, run), time_ns), group,
                            true, bound, error);
}

void store_free_runs(struct store *store)
{
    close_runs(&store->unpacked_runs, 0);
    free(store->runs);
}
