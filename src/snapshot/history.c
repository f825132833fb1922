#include "percore/snapshot/history.h"

uint64_t history_nearest_ns(const struct history *history, uint64_t time_ns)
{
    struct snapshot snapshot = {0};

    history->at(history, time_ns, &snapshot);

    uint64_t nearest_ns = snapshot.time_ns;

    if (nearest_ns < time_ns && history->next(history, time_ns, &snapshot) &&
        snapshot.time_ns - time_ns < time_ns - nearest_ns)
        nearest_ns = snapshot.time_ns;
    snapshot_free(&snapshot);
    return nearest_ns;
}

const struct schema *history_schema_at(const struct history *history, uint64_t time_ns)
{
    struct snapshot snapshot = {0};

    history->at(history, time_ns, &snapshot);

    const struct schema *const schema = snapshot.schema;

    snapshot_free(&snapshot);
    return schema;
}
