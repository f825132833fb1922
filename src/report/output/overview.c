#include "percore/report/output/overview.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/metric/table_keys.h"
#include "report/html/timeline_part.h"

enum {
    PAGE_BYTES = 4800 * 1000, /* Timelines take what the tables leave of this. */
    KEY_SHARE_OF_ROOM = 8,    /* Those by key take at most this fraction of it. */
    FEWEST_BUCKETS = 16,
    MOST_BUCKETS = 720,
    MOST_KEY_BUCKETS = 240,
    FOLLOWED_KEYS = 12,
};

#define PATIENCE_NS (2 * NS_PER_S)

struct progress {
    struct period period;
    uint64_t started_ns; /* by the clock */
    bool is_told;
};

struct followed_group {
    const struct bound_group *group;
    struct timeline *timeline;
};

static const enum by breakdowns[] = {BY_PROCESS,  BY_THREAD, BY_COMMAND, BY_CGROUP,
                                     BY_FUNCTION, BY_REGION, BY_IRQ};

static bool is_shown(const struct overview *overview, const struct bound_group *group)
{
    return !overview->only_group || strcasecmp(overview->only_group, group->group->name) == 0;
}

static enum by fold_of_cpus(const struct overview *overview, const struct schema *schema)
{
    return schema->on_any_cpu ? BY_ALL : by_is_key(overview->by) ? BY_CPU : overview->by;
}

/* A group that was added later starts later. Returns NULL if that is after the window. */
static struct table *table_by_cpus(struct arena *arena, const struct overview *overview,
                                   struct period window, const struct bound_group *group)
{
    struct snapshot from = {0}, to = {0};

    if (group->since_ns >= window.to_ns)
        return NULL;
    overview->history->at(overview->history, MAX(window.from_ns, group->since_ns), &from);
    overview->history->at(overview->history, window.to_ns, &to);

    struct table *const table =
        table_build(arena, &from, &to, group, fold_of_cpus(overview, to.schema));

    snapshot_free(&from);
    snapshot_free(&to);
    return table;
}

static size_t buckets_that_fit(const struct overview *overview, size_t cell_count)
{
    const size_t room_bytes = (PAGE_BYTES - MIN(overview->report->written_bytes, PAGE_BYTES)) /
                              (overview->later_run_count + 1);

    return MIN(MAX(room_bytes / BUCKET_CELL_BYTES / MAX(cell_count, 1), FEWEST_BUCKETS),
               MOST_BUCKETS);
}

/* Returns the shortest round width at which so many buckets cover a period. */
static uint64_t round_width_ns(struct period period, size_t bucket_count)
{
    static const uint64_t widths_ms[] = {1,       2,       5,       10,      20,     50,     100,
                                         200,     500,     1000,    2000,    5000,   10000,  15000,
                                         20000,   30000,   60000,   120000,  300000, 600000, 900000,
                                         1200000, 1800000, 2700000, 3600000, 5400000};
    const uint64_t least_ns = (period.to_ns - period.from_ns) / bucket_count;
    const uint64_t hour_ns = 3600 * NS_PER_S;

    if (least_ns < NS_PER_MS / 2)
        return least_ns;
    for (size_t i = 0; i < COUNT_OF(widths_ms); i++)
        if (widths_ms[i] * NS_PER_MS >= least_ns)
            return widths_ms[i] * NS_PER_MS;
    return howmany(least_ns, hour_ns) * hour_ns;
}

static void begin_timelines(struct overview *overview, uint64_t to_ns)
{
    const struct history *const history = overview->history;
    const struct schema *const schema = history_schema_at(history, to_ns);

    history->at(history, MAX(overview->from_ns, history->span(history).oldest_ns),
                &overview->reached);

    const struct period period = {MIN(overview->reached.time_ns, to_ns), to_ns};

    overview->groups = must_have(calloc(schema->group_count + 1, sizeof(*overview->groups)));
    for (size_t i = 0; i < schema->group_count; i++) {
        const struct bound_group *const group = &schema->groups[i];
        struct arena arena = {0};
        const struct table *const table =
            is_shown(overview, group) ? table_by_cpus(&arena, overview, period, group) : NULL;

        if (table) {
            overview->groups[overview->group_count++].group = group;
            overview->cell_count += timeline_count_cells(table);
        }
        arena_free(&arena);
    }

    const size_t limit = buckets_that_fit(overview, overview->cell_count);

    for (size_t i = 0; i < overview->group_count; i++)
        overview->groups[i].timeline =
            timeline_new(overview->interval_ns ?: round_width_ns(period, limit), limit);
}

static void tell_delay(struct progress *progress, uint64_t reached_ns)
{
    const struct period period = progress->period;
    const uint64_t spent_ns = progress->is_told ? 0 : clock_now_ns() - progress->started_ns;

    if (spent_ns < PATIENCE_NS || reached_ns >= period.to_ns)
        return;

    const double left_s = seconds_from_ns(spent_ns) * (double)(period.to_ns - reached_ns) /
                          (double)(reached_ns - period.from_ns);

    progress->is_told = true;
    if (left_s > seconds_from_ns(PATIENCE_NS))
        note("reading every interval for the heat map takes about %.0f s more; --from and --to "
             "choose a part",
             left_s);
}

static void follow_until(struct overview *overview, uint64_t to_ns)
{
    struct snapshot *const from = &overview->reached;
    struct snapshot to = {0};

    if (!overview->groups)
        begin_timelines(overview, to_ns);

    struct progress progress = {{from->time_ns, to_ns}, clock_now_ns(), !overview->tells_delay};

    while (from->time_ns < to_ns &&
           overview->history->next(overview->history, from->time_ns, &to)) {
        for (size_t i = 0; i < overview->group_count; i++) {
            const struct followed_group *const it = &overview->groups[i];
            const struct bound_group *const group =
                schema_find_group(to.schema, it->group->group->name);

            if (group && from->time_ns >= MAX(group->since_ns, it->group->since_ns))
                timeline_add_interval(it->timeline, from, &to, group,
                                      fold_of_cpus(overview, to.schema));
        }
        snapshot_swap(from, &to);
        tell_delay(&progress, from->time_ns);
    }
    snapshot_free(&to);
}

void overview_follow(struct overview *overview)
{
    const uint64_t newest_ns = overview->history->span(overview->history).newest_ns;

    if (newest_ns)
        follow_until(overview, newest_ns);
}

/* Returns NULL unless the table names a key. */
static struct table *table_by_keys(struct arena *arena, const struct overview *overview,
                                   struct period window, const struct bound_group *group,
                                   const struct key_table_request *request)
{
    struct breakdown_store *const store = overview->history->breakdowns;

    if (!store || !store->newest_ns(store, key_breakdown_kind(request->by)) ||
        (request->by != BY_IRQ && group->since_ns >= window.to_ns))
        return NULL;

    struct table *const table = table_keys_build(arena, overview->history, window, group, request);

    return table && table_compared_columns(table) ? table : NULL;
}

static struct key_table_request request_by(const struct overview *overview, enum by by)
{
    return (struct key_table_request){by, by == BY_REGION ? 0 : DEFAULT_TOP_KEYS,
                                      .cpus = overview->cpus};
}

/* Interrupts belong to no group, so they get a single table. */
static void write_tables(struct overview *overview, struct period window,
                         const struct bound_group *group, bool with_interrupts)
{
    struct arena arena = {0};
    const struct table *table =
        by_is_key(overview->by) ? table_by_cpus(&arena, overview, window, group) : NULL;

    if (table)
        report_write(overview->report, table, REPORT_SUMMARY);
    for (size_t i = 0; i < COUNT_OF(breakdowns); i++) {
        const struct key_table_request request = request_by(overview, breakdowns[i]);
        const bool is_due = request.by != overview->by && (request.by != BY_IRQ || with_interrupts);

        table = is_due ? table_by_keys(&arena, overview, window, group, &request) : NULL;
        if (table)
            report_write(overview->report, table, REPORT_SUMMARY);
        arena_free(&arena);
    }
}

/* Breakdowns are sums already, so each bucket is one table. A live run may have only longer ones.
 */
static void add_key_buckets(struct timeline *timeline, const struct overview *overview,
                            const struct table *whole, const struct bound_group *group,
                            const struct key_table_request *request, size_t bucket_count)
{
    const struct period period = {whole->from_ns, whole->to_ns};
    const uint64_t width_ns = MAX(round_width_ns(period, bucket_count), BREAKDOWN_PERIOD_NS);
    uint64_t reached_ns = period.from_ns;

    for (uint64_t i = 1; i <= bucket_count + 1 && reached_ns < period.to_ns; i++) {
        const uint64_t to_ns = period.from_ns + MIN(i * width_ns, period.to_ns - period.from_ns);
        struct arena arena = {0};
        const struct table *const table =
            to_ns > reached_ns ? table_by_keys(&arena, overview, (struct period){reached_ns, to_ns},
                                               group, request)
                               : NULL;

        if (table && table->from_ns >= reached_ns) {
            timeline_add_bucket(timeline, table);
            reached_ns = table->to_ns;
        }
        arena_free(&arena);
    }
}

/* Follows the largest keys of the period. A region is counted only when a call ends, so none is. */
static void write_key_timeline(struct overview *overview, struct period period,
                               const struct bound_group *group, size_t group_count)
{
    struct key_table_request request = request_by(
        overview, by_is_key(overview->by) && overview->by != BY_REGION ? overview->by : BY_PROCESS);
    struct arena arena = {0};

    request.top = FOLLOWED_KEYS;

    const struct table *const whole = table_by_keys(&arena, overview, period, group, &request);

    if (whole) {
        const size_t cell_count = timeline_count_cells(whole) * group_count * KEY_SHARE_OF_ROOM;
        const size_t bucket_count = MIN(buckets_that_fit(overview, cell_count), MOST_KEY_BUCKETS);
        struct key *const keys = ARENA_NEW(&arena, struct key, whole->column_count);
        struct timeline *const timeline = timeline_new(0, bucket_count);

        for (; request.key_count < table_compared_columns(whole); request.key_count++)
            keys[request.key_count] = *whole->columns[request.key_count].key;
        request.keys = keys;
        add_key_buckets(timeline, overview, whole, group, &request, bucket_count);
        report_write_timeline(overview->report, timeline_end(timeline, NULL, bucket_count));
        timeline_free(timeline);
    }
    arena_free(&arena);
}

void overview_write(struct overview *overview, struct period window)
{
    const struct schema *const schema = history_schema_at(overview->history, window.to_ns);
    const struct period period = {MIN(overview->from_ns, window.to_ns), window.to_ns};
    size_t shown_count = 0;

    for (size_t i = 0; i < schema->group_count; i++) {
        if (!is_shown(overview, &schema->groups[i]))
            continue;
        write_tables(overview, window, &schema->groups[i], !shown_count);
        if (overview->by != BY_IRQ || !shown_count)
            write_key_timeline(overview, period, &schema->groups[i],
                               overview->only_group ? 1 : schema->group_count);
        shown_count++;
    }
    follow_until(overview, window.to_ns);

    const size_t limit = buckets_that_fit(overview, overview->cell_count);

    for (size_t i = 0; i < overview->group_count; i++)
        report_write_timeline(overview->report, timeline_end(overview->groups[i].timeline,
                                                             &overview->reached, limit));
}

void overview_free(struct overview *overview)
{
    for (size_t i = 0; i < overview->group_count; i++)
        timeline_free(overview->groups[i].timeline);
    free(overview->groups);
    snapshot_free(&overview->reached);
    *overview = (struct overview){0};
}
