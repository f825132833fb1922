#include "who.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/metric/table_keys.h"
#include "percore/snapshot/breakdown_sum.h"
#include "shown_keys.h"

enum {
    MANY_SHARES = 1024, /* Beyond this many, a point pools the shares below SMALL_SHARE. */
};

#define SMALL_SHARE 0.02F

/* The upper half tells the key's ID or name, and the lower half its serial. */
static uint64_t id_of(const struct key *key)
{
    if (key->kind == KEY_THREAD)
        return (uint64_t)key->tid << 32 | key->thread_serial;
    if (key->kind == KEY_PROCESS)
        return (uint64_t)key->pid << 32 | key->process_serial;
    return (uint64_t)(key_column_hash(key) | UINT32_C(1) << 31) << 32;
}

/* Returns the key under which a table counts a key of a breakdown. */
static struct key key_in_table(const struct key *key, enum by by)
{
    const enum key_kind kind = (enum key_kind)(KEY_THREAD + (by - BY_THREAD));
    struct key folded = *key;

    if (by == BY_IRQ)
        return folded;
    if (by == BY_REGION)
        return key->region ? key_of_region(key->region) : key_other(key->owner, OTHER_FOLDED);
    while (folded.kind < kind)
        folded = key_folded(&folded);
    return folded.kind == kind ? folded : key_other(key->owner, OTHER_FOLDED);
}

static int compare_shares(const void *left, const void *right)
{
    const struct who_share *const a = left, *const b = right;

    return a->id != b->id ? (a->id < b->id ? -1 : 1) : (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

static size_t list_shares(struct arena *arena, const struct breakdown *breakdown, enum scope scope,
                          enum by by, struct who_share **shares)
{
    const double watched_ns = (double)MAX(breakdown->watched_ns, 1);
    const double scale = by == BY_IRQ ? NS_PER_S / watched_ns : 1 / watched_ns;
    size_t count = 0;

    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct breakdown_item *const item = &breakdown->items[i];

        if (item->key.kind == KEY_IDLE || item->key.kind == KEY_WHOLE_COMMAND ||
            (by != BY_IRQ && !key_in_scope(&item->key, scope)))
            continue;

        const struct key key = key_in_table(&item->key, by);
        const char *const name = key_column_name(arena, &key);
        const uint64_t id = id_of(&key);

        for (size_t j = 0; j < item->entry_count; j++) {
            const struct key_count *const used =
                breakdown_entry_find(&item->entries[j], breakdown_basis[breakdown->kind]);

            if (used && used->count)
                *ARENA_PUSH(arena, *shares, count) =
                    (struct who_share){id,
                                       item->entries[j].cpu,
                                       (float)((double)used->count * scale),
                                       used->estimates != 0,
                                       key.kind == KEY_OTHER,
                                       name};
        }
    }
    return count;
}

/* Adds up the shares that one key has on one CPU, and returns how many are left. */
static size_t merge_shares(struct who_share *shares, size_t count)
{
    size_t merged = 0;

    if (count)
        qsort(shares, count, sizeof(*shares), compare_shares);
    for (size_t i = 0; i < count; i++) {
        if (merged && compare_shares(&shares[merged - 1], &shares[i]) == 0) {
            shares[merged - 1].share += shares[i].share;
            shares[merged - 1].is_estimate |= shares[i].is_estimate;
        } else {
            shares[merged++] = shares[i];
        }
    }
    return merged;
}

/* Bounds a point's memory. A key's small shares become one that has no CPU, because a process that
 * is spread over many CPUs may be large. If that is still small, it is dropped. */
static size_t pool_small_shares(struct who_share *shares, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        if (shares[i].share < SMALL_SHARE)
            shares[i].cpu = CPU_LIMIT;
    count = merge_shares(shares, count);
    for (size_t i = 0; i < count; i++)
        if (shares[i].share >= SMALL_SHARE)
            shares[kept++] = shares[i];
    return kept;
}

/* A point is one allocation, with the names after the shares. A long name loses its start. */
static struct who_point *pack(struct period period, const struct who_share *shares, size_t count)
{
    size_t bytes = sizeof(struct who_point) + count * sizeof(*shares);

    for (size_t i = 0; i < count; i++)
        bytes += strnlen(shares[i].name, HELD_NAME_BYTES) + 1;

    struct who_point *const point = must_have(malloc(bytes));
    char *end = (char *)&point->shares[count];

    point->period = period;
    point->count = count;
    for (size_t i = 0; i < count; i++) {
        const size_t length = strlen(shares[i].name), kept = MIN(length, HELD_NAME_BYTES);

        point->shares[i] = shares[i];
        point->shares[i].name = end;
        end = mempcpy(end, shares[i].name + length - kept, kept + 1);
    }
    return point;
}

static struct who_point *compute(const struct ui *ui, const struct breakdown *breakdown, enum by by,
                                 struct period period, bool keeps_small)
{
    struct arena arena = {0};
    struct who_share *shares = NULL;
    size_t count =
        breakdown ? list_shares(&arena, breakdown, ui->shown.table->schema->scope, by, &shares) : 0;

    count = merge_shares(shares, count);
    if (!keeps_small && count > MANY_SHARES)
        count = pool_small_shares(shares, count);

    struct who_point *const point = pack(period, shares, count);

    point->is_known = breakdown;
    arena_free(&arena);
    return point;
}

/* Of its distant past a live run keeps only long sums. They would smear the points of a trend, so
 * those points stay empty. */
static struct who_point *compute_for_trend(struct ui *ui, enum by by, struct period period)
{
    const bool is_shown = !ui->selection.cumulative && !ui->selection.marked &&
                          period.from_ns == ui->shown.table->from_ns &&
                          period.to_ns == ui->shown.table->to_ns;
    const struct taken_window *const taken = is_shown ? keys_window(ui, by) : NULL;
    struct arena arena = {0};
    const struct breakdown *breakdown =
        taken ? taken->window.breakdown
              : breakdown_of_window(&arena, ui->playhead.history, key_breakdown_kind(by), period);

    if (breakdown && breakdown->period.to_ns - breakdown->period.from_ns >
                         4 * MAX(period.to_ns - period.from_ns, NS_PER_S))
        breakdown = NULL;

    struct who_point *const point = compute(ui, breakdown, by, period, false);

    arena_free(&arena);
    return point;
}

const struct who_point *who_threads(struct ui *ui)
{
    struct who *const who = &ui->who;
    const struct taken_window *const taken = keys_window(ui, BY_THREAD);

    if (!taken)
        return NULL;
    if (who->window_number != taken->number) {
        free(who->threads);
        who->threads = compute(ui, taken->window.breakdown, BY_THREAD, taken->period, true);
        who->window_number = taken->number;
    }
    return who->threads;
}

static void offer(struct who_leaders *leaders, const struct who_share *share)
{
    if (share->share > leaders->first.share) {
        leaders->second = leaders->first;
        leaders->first = *share;
    } else if (share->share > leaders->second.share) {
        leaders->second = *share;
    }
}

const struct who_leaders *who_leads(struct ui *ui, const struct who_point *point)
{
    const struct table *const table = ui->shown.table;
    const uint32_t cpu_limit = table->schema->machine->cpu_limit;
    struct who_leaders *const leaders =
        ARENA_NEW(&ui->canvas.arena, struct who_leaders, table->column_count);
    struct who_share *const sums = must_have(calloc(table->column_count, sizeof(*sums)));

    for (size_t i = 0; point && i < point->count; i++) {
        const struct who_share *const share = &point->shares[i];
        const size_t column = share->cpu < cpu_limit ? ui->shown.column_of[share->cpu] : NO_COLUMN;

        if (column == NO_COLUMN)
            continue;
        if (sums[column].name && sums[column].id == share->id) {
            sums[column].share += share->share;
            sums[column].is_estimate |= share->is_estimate;
        } else {
            offer(&leaders[column], &sums[column]);
            sums[column] = *share;
        }
    }
    for (size_t column = 0; column < table->column_count; column++)
        offer(&leaders[column], &sums[column]);
    free(sums);
    return leaders;
}

struct who_share who_top(const struct who_leaders *leaders)
{
    struct who_share second = leaders->second;

    second.is_estimate = true;
    return leaders->first.is_other && second.name && !second.is_other ? second : leaders->first;
}

double who_share_of(const struct who_point *point, const struct key *key, const struct cpuset *cpus,
                    bool is_all)
{
    const uint64_t id = id_of(key);
    const uint64_t last_id = (uint32_t)id ? id : id | UINT32_MAX; /* No serial stands for any. */
    size_t low = 0;
    double sum = 0;

    for (size_t high = point->count; low < high;) {
        const size_t middle = (low + high) / 2;

        if (point->shares[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < point->count && point->shares[low].id <= last_id; low++)
        if (point->shares[low].cpu < CPU_LIMIT ? cpuset_has(cpus, point->shares[low].cpu) : is_all)
            sum += point->shares[low].share;
    return sum;
}

/* Returns how many points end before a time. */
static int place_of(const struct who *who, uint64_t to_ns)
{
    int low = 0;

    for (int high = who->point_count; low < high;) {
        const int middle = (low + high) / 2;

        if (who->points[middle]->period.to_ns < to_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct who_point *who_at(const struct ui *ui, int point)
{
    const struct who *const who = &ui->who;
    const struct trend_point *const wanted = trend_at(&ui->trend, point);
    const int place = wanted ? place_of(who, wanted->to_ns) : who->point_count;

    return who->by == ui_key_kind(ui) && place < who->point_count &&
                   who->points[place]->period.to_ns == wanted->to_ns
               ? who->points[place]
               : NULL;
}

/* Drops the points that are not among `count` points of the trend. */
static void keep_only(struct ui *ui, int first, int count)
{
    struct who *const who = &ui->who;
    int kept = 0, point = MAX(first, 0);

    for (int i = 0; i < who->point_count; i++) {
        const uint64_t to_ns = who->points[i]->period.to_ns;
        const struct trend_point *wanted;

        while ((wanted = trend_at(&ui->trend, point)) && wanted->to_ns < to_ns)
            point++;
        if (wanted && wanted->to_ns == to_ns && point < first + count)
            who->points[kept++] = who->points[i];
        else
            free(who->points[i]);
    }
    who->point_count = kept;
}

static void insert(struct who *who, struct who_point *point)
{
    const int place = place_of(who, point->period.to_ns);

    memmove(who->points + place + 1, who->points + place,
            (size_t)(who->point_count++ - place) * sizeof(struct who_point *));
    who->points[place] = point;
}

bool who_extend(struct ui *ui)
{
    struct who *const who = &ui->who;
    const enum by by = ui_key_kind(ui);
    const int wanted = MIN(ui->key_points_wanted, WHO_POINT_LIMIT);
    const int first = MIN(ui->trend.count - wanted, ui->trend.shown);
    const uint64_t reached_ns = wanted ? ui_newest_keys_ns(ui, by) : 0;

    if (wanted && by != who->by) {
        keep_only(ui, 0, 0);
        memset(who->marks, 0, sizeof(who->marks));
        who->by = by;
    }
    for (int i = first + wanted - 1; i >= MAX(first, 0); i--) {
        const struct trend_point *const point = trend_at(&ui->trend, i);

        if (point && point->to_ns <= reached_ns && !who_at(ui, i)) {
            if (who->point_count >= MIN(2 * wanted, WHO_POINT_LIMIT))
                keep_only(ui, first, wanted);
            insert(who, compute_for_trend(ui, by, (struct period){point->from_ns, point->to_ns}));
            return true;
        }
    }
    return false;
}
