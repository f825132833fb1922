#include "shown_keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "key_lines.h"
#include "percore/snapshot/breakdown_sum.h"

#define SLICE_NS (8 * NS_PER_MS)

enum {
    REST_FACTOR = 30,
    LISTED_KEY_LIMIT = 1000, /* Further keys stand under `other`, until a search asks for them. */
};

bool ui_has_workload(const struct ui *ui)
{
    const struct schema *const schema = ui->playhead.current.schema;

    return schema->scope == SCOPE_SYSTEM &&
           (ui->session.workload || (schema->command && schema->command[0]));
}

/* Returns whether the sums of a long window are ready. */
static bool add_up(struct ui *ui, enum by by, struct period period)
{
    struct breakdown_store *const store = ui->playhead.history->breakdowns;
    const uint64_t deadline_ns = clock_now_ns() + SLICE_NS;

    return long_sum_advance(&ui->windows.long_sum, store, key_breakdown_kind(by), period,
                            deadline_ns) &&
           (key_breakdown_kind(by) != BREAKDOWN_TASKS ||
            long_sum_advance(&ui->windows.long_sum, store, BREAKDOWN_CGROUPS, period, deadline_ns));
}

static void take_window(struct ui *ui, enum by by, struct period period, uint64_t reached_ns)
{
    const struct bound_group *const group = ui->shown.measured->group;
    const bool is_long = ui->selection.cumulative || ui->selection.marked;
    struct taken_window *const taken = &ui->windows.taken[key_breakdown_kind(by)];
    struct narrowing history = {0};

    taken_window_free(taken);
    if (is_long && !add_up(ui, by, period)) {
        ui->windows.is_adding_up = true;
        return;
    }

    const uint64_t start_ns = clock_now_ns();

    *taken = (struct taken_window){.period = period, reached_ns, group, ++ui->windows.window_count};
    narrowing_set(&history, ui->playhead.history, &(struct cpuset){0});
    if (is_long)
        history.history.breakdowns = &ui->windows.long_sum.store;
    key_window_take(&taken->arena, &history.history, period, group, by, &taken->window);
    narrowing_free(&history);
    if (clock_now_ns() - start_ns > SLICE_NS / 2)
        taken->kept_until_ns = clock_now_ns() + REST_FACTOR * (clock_now_ns() - start_ns);
}

/* A window that grows may get very many keys. Then it is taken less often than frames are drawn. */
const struct taken_window *keys_window(struct ui *ui, enum by by)
{
    const struct table *const table = ui->shown.measured;
    const struct period period = {table->from_ns, table->to_ns};
    const uint64_t reached_ns = MIN(ui_newest_keys_ns(ui, by), period.to_ns);
    const struct taken_window *const taken = &ui->windows.taken[key_breakdown_kind(by)];
    const bool starts_alike =
        taken->group == table->group && taken->period.from_ns == period.from_ns;
    const bool ends_alike = taken->reached_ns == reached_ns && taken->period.to_ns == period.to_ns;
    const bool rests = !ui->playhead.paused && taken->period.to_ns < period.to_ns &&
                       taken->kept_until_ns > clock_now_ns();

    if (!reached_ns || period.from_ns == period.to_ns)
        return NULL;
    if (!ui->windows.is_adding_up && !(starts_alike && (ends_alike || rests)))
        take_window(ui, by, period, reached_ns);
    return taken->window.breakdown && !ui->windows.is_adding_up ? taken : NULL;
}

bool keys_have_other(const struct shown_keys *keys)
{
    const struct table *const table = keys->shown.measured;
    const size_t after = table_compared_columns(table);

    return after < table->column_count && table->columns[after].key->kind == KEY_OTHER;
}

double keys_busy_percent(const struct shown_keys *keys, size_t column)
{
    const struct table *const table = keys->shown.measured;
    const struct cell *const time = &table->rows[ROW_METRIC][0].cells[column];

    return table->by == BY_IRQ || time->absence != PRESENT
               ? NAN
               : 100 * time->value / seconds_from_ns(table->to_ns - table->from_ns);
}

static bool is_missing(const struct row *row, const struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (row->cells[i].absence == PRESENT)
            return false;
    return true;
}

/* A row that the CPUs have too takes at least their scale, which seldom jumps. */
static struct scale scale_of(const struct ui *ui, const struct table *table, const struct row *row)
{
    double low = 0, high = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        if (row->cells[i].absence == PRESENT && table->columns[i].key->kind != KEY_IDLE) {
            low = fmin(low, row->cells[i].value);
            high = fmax(high, row->cells[i].value);
        }
    }
    for (size_t i = 0; i < ui->shown.row_count; i++)
        if (strcmp(ui->shown.rows[i].measured->name, row->name) == 0)
            return scale_from_zero(low, fmax(high, ui->shown.rows[i].scale.high), row->label.unit);
    if (strcmp(row->label.unit, "s") == 0)
        high = fmax(high, seconds_from_ns(table->to_ns - table->from_ns));
    return scale_from_zero(low, high, row->label.unit);
}

static void add_rows(const struct ui *ui, struct shown_keys *keys)
{
    struct shown_table *const shown = &keys->shown;
    const enum row_kind kind = keys->query.kind;
    const size_t count = shown->table->row_count[kind];
    const bool in_percent = shown->table != shown->measured && ui->percent;

    if (count != keys->state_count) {
        free(shown->states);
        shown->states = must_have(calloc(count + 1, sizeof(*shown->states)));
        keys->state_count = count;
    }
    shown->rows = ARENA_NEW(&shown->arena, struct shown_row, count);
    for (size_t i = 0; i < count; i++) {
        const struct row *const measured = &shown->measured->rows[kind][i];
        struct shown_row *const row = &shown->rows[shown->row_count];

        shown->states[i].seen = shown->states[i].seen || !is_missing(measured, shown->measured) ||
                                (i == 0 && kind == ROW_METRIC);
        if (!shown->states[i].seen)
            continue;
        *row = (struct shown_row){
            .of = shown,
            .index = i,
            .measured = measured,
            .values = &shown->table->rows[kind][i],
            .title = measured->label.title,
            .unit = measured->label.unit,
            .shown_unit = in_percent ? "%" : measured->label.unit,
        };
        row->shown_scale = row->heat_scale = row->scale = scale_of(ui, shown->measured, measured);
        if (shown->table != shown->measured)
            row->shown_scale = shown_change_scale(row, in_percent);
        shown->row_count++;
    }
}

/* The last table points into the binding, so it must have been freed. */
static const struct key_group *bind_keys(struct shown_keys *keys, const struct key_window *window)
{
    struct kept_binding *const kept = &keys->kept;
    const struct schema *const schema = window->to.schema;
    const bool *const has_counter = key_window_counters(&keys->shown.arena, window);
    const size_t count = KEY_FIRST_CHANNEL + schema->channel_count;

    if (kept->schema != schema || kept->group != keys->query.group ||
        kept->kind != window->breakdown->kind ||
        memcmp(kept->has_counter, has_counter, count * sizeof(*has_counter)) != 0) {
        arena_free(&kept->arena);
        kept->schema = schema;
        kept->group = keys->query.group;
        kept->kind = window->breakdown->kind;
        kept->has_counter = ARENA_COPY(&kept->arena, has_counter, count);
        kept->binding =
            bind_by_key(&kept->arena, schema, kept->group, kept->kind, kept->has_counter);
    }
    return kept->binding;
}

/* `within` is room for the key that the request points to. */
static struct key_table_request request_of(const struct key_query *query, struct key *within)
{
    *within = held_key_get(&query->within);
    return (struct key_table_request){
        .by = query->by,
        .top = query->top,
        .sort = *query->listing.sort ? query->listing.sort : NULL,
        .ascending = query->listing.ascending,
        .cpus = cpuset_count(&query->cpus) ? &query->cpus : NULL,
        .within = query->within.is_set && !within->region ? within : NULL,
        .region = within->region,
        .of_workload = query->listing.of_workload && !keys_hide_others(query),
    };
}

static void build(struct ui *ui, struct shown_keys *keys)
{
    const struct key_query *const query = &keys->query;
    struct key within;
    const struct key_table_request request = request_of(query, &within);
    const struct taken_window *const taken =
        &ui->windows.taken[key_breakdown_kind(key_request_source(&request))];
    struct shown_table *const shown = &keys->shown;

    arena_free(&shown->arena);
    *shown = (struct shown_table){.states = shown->states};
    keys->lines = NULL;
    keys->line_count = 0;
    threads_refresh(&ui->threads);
    if (!query->window_number)
        return;

    struct key_table_request bound = request; /* A baseline has other windows, and binds anew. */

    bound.binding = bind_keys(keys, &taken->window);
    shown->table = shown->measured =
        table_keys_of_window(&shown->arena, &taken->window, query->group, &bound);
    if (baseline_is_set(&ui->baseline))
        shown->table = baseline_key_changes(&ui->baseline, &shown->arena, ui->playhead.history,
                                            shown->measured, &request, ui->percent);
    if (query->by == BY_FUNCTION)
        keys->shares = table_key_shares(&shown->arena, shown->measured);
    add_rows(ui, keys);
    key_lines_list(ui, keys);
}

/* The query is compared byte by byte, so all of it is zeroed first. */
static void start_query(struct ui *ui, enum by by, struct key_query *query)
{
    const struct table *const table = ui->shown.measured;
    const struct taken_window *const taken = keys_window(ui, ui_key_source(ui, by));

    ui->shows_functions |= by == BY_FUNCTION && !ui_is_in_region(ui);
    memset(query, 0, sizeof(*query));
    query->window_number = taken ? taken->number : 0;
    query->group = table->group;
    query->kind = ui->selection.kind;
    query->by = by;
    if (ui_is_in_region(ui) ? ui_key_source(ui, by) == BY_REGION : by != BY_IRQ)
        memcpy(&query->within, &ui->selection.within_key, sizeof(query->within));
    if (baseline_is_set(&ui->baseline)) {
        query->baseline = (struct period){ui->baseline.from.time_ns, ui->baseline.to.time_ns};
        query->percent = ui->percent;
    }
}

static struct shown_keys *answer(struct ui *ui, struct shown_keys *keys,
                                 const struct key_query *query)
{
    const struct key_query *const last = &keys->query;

    /* If only the padding differs, the table is built once more, which does no harm. */
    if (memcmp((const char *)query, (const char *)last, sizeof(*query)) == 0)
        return keys;
    if (!last->group || last->group->group != query->group->group || last->by != query->by ||
        last->kind != query->kind)
        keys->state_count = SIZE_MAX;
    memcpy(&keys->query, query, sizeof(*query));
    build(ui, keys);
    return keys;
}

struct shown_keys *keys_for_view(struct ui *ui)
{
    const struct selection *const selection = &ui->selection;
    struct key_query query;

    start_query(ui, ui_key_kind(ui), &query);
    query.cpus = cpuset_count(&selection->cpus) ? selection->cpus : selection->within_cpus;
    memcpy(&query.listing, &selection->listing, sizeof(query.listing));
    query.listing.of_workload &= ui_has_workload(ui) && query.by != BY_IRQ &&
                                 (query.by != BY_FUNCTION || !ui_why_no_keys(ui, BY_THREAD));
    query.has_cursor = true;
    if (!*query.listing.search && (ui->top || !keys_hide_others(&query)))
        query.top = ui->top ?: LISTED_KEY_LIMIT;

    struct shown_keys *const keys = answer(ui, &ui->keys, &query);

    key_lines_place_cursor(ui, keys);
    return keys;
}

struct shown_keys *keys_for_pane(struct ui *ui, size_t top)
{
    struct key_query query;

    start_query(ui, ui_key_kind(ui), &query);
    query.cpus = cpuset_count(&ui->selection.cpus)
                     ? ui->selection.cpus
                     : cpuset_from_list(&ui->shown.table->columns[ui->shown.cursor_column].cpus);
    query.top = top;
    return answer(ui, &ui->keys, &query);
}

struct shown_keys *keys_for_function_pane(struct ui *ui, size_t top)
{
    const struct selection *const selection = &ui->selection;
    struct key_query query;

    start_query(ui, BY_FUNCTION, &query);
    query.cpus = cpuset_count(&selection->cpus) ? selection->cpus : selection->within_cpus;
    memcpy(query.listing.sort, selection->listing.sort, sizeof(query.listing.sort));
    query.listing.of_workload = selection->listing.of_workload && ui_has_workload(ui);
    query.top = top;
    return answer(ui, &ui->functions, &query);
}

const struct table *keys_table_of_lines(struct ui *ui, const struct shown_keys *keys)
{
    struct arena *const arena = &ui->canvas.arena;
    const struct key_query *const query = &keys->query;
    struct key within, *const listed = ARENA_NEW(arena, struct key, (size_t)keys->line_count);
    struct key_table_request request = request_of(query, &within);

    if (!keys->shown.table || (!*query->listing.search && query->listing.order == KEYS_BY_VALUE))
        return keys->shown.table;
    for (int i = 0; i < keys->line_count; i++)
        listed[request.key_count++] = *keys->lines[i].key;
    request.keys = listed;

    const struct table *const table = table_keys_of_window(
        arena, &ui->windows.taken[key_breakdown_kind(key_request_source(&request))].window,
        query->group, &request);

    return baseline_is_set(&ui->baseline)
               ? baseline_key_changes(&ui->baseline, arena, ui->playhead.history, table, &request,
                                      ui->percent)
               : table;
}

const struct table *keys_table_of_one(struct ui *ui, const struct key *key)
{
    static const enum by folds[KEY_KIND_COUNT] = {[KEY_THREAD] = BY_THREAD,
                                                  [KEY_PROCESS] = BY_PROCESS,
                                                  [KEY_COMMAND] = BY_COMMAND,
                                                  [KEY_CGROUP] = BY_CGROUP};
    const struct selection *const selection = &ui->selection;
    const struct cpuset *const cpus =
        cpuset_count(&selection->cpus) ? &selection->cpus : &selection->within_cpus;
    const struct key_table_request request = {folds[key->kind], .keys = key, .key_count = 1,
                                              .cpus = cpuset_count(cpus) ? cpus : NULL};
    const struct taken_window *const taken = keys_window(ui, request.by);

    return taken ? table_keys_of_window(&ui->canvas.arena, &taken->window,
                                        ui->shown.measured->group, &request)
                 : NULL;
}

void keys_forget(struct ui *ui)
{
    ui->keys.query.window_number = UINT64_MAX;
    ui->threads.read_ns = 0;
}

const struct key_line *keys_cursor_line(const struct shown_keys *keys)
{
    return keys->line_count ? &keys->lines[keys->cursor] : NULL;
}

static bool succeeds(const struct key *later, const struct key *key)
{
    return later->kind == KEY_THREAD && later->tid == key->tid &&
           later->thread_serial > key->thread_serial;
}

/* Returns whether a later thread got a key's ID, by the breakdowns of the time around its start. */
static bool id_was_reused(const struct ui *ui, const struct key *key, uint64_t start_ns)
{
    struct arena arena = {0};
    const struct breakdown *const breakdown = breakdown_of_window(
        &arena, ui->playhead.history, BREAKDOWN_TASKS,
        (struct period){start_ns, MAX(start_ns + NS_PER_S, ui->shown.measured->to_ns)});
    bool reused = false;

    for (size_t i = 0; breakdown && i < breakdown->item_count; i++)
        reused |= succeeds(&breakdown->items[i].key, key);
    arena_free(&arena);
    return reused;
}

static bool has_successor(const struct table *table, const struct key *key)
{
    for (size_t i = 0; table && i < table->column_count; i++)
        if (succeeds(table->columns[i].key, key))
            return true;
    return false;
}

const struct live_thread *keys_thread(struct ui *ui, const struct key_line *line)
{
    if (line->thread || !ui->session.monitor || line->key->kind != KEY_THREAD)
        return line->thread;

    const struct live_thread *const thread =
        threads_find(&ui->threads, line->key->pid, line->key->tid);

    if (!thread || thread->start_ns <= line->seen.from_ns)
        return thread;
    return thread->start_ns > line->seen.to_ns || has_successor(ui->keys.shown.measured, line->key)
               ? NULL
               : thread;
}

const struct live_thread *keys_certain_thread(struct ui *ui, const struct key_line *line)
{
    const struct live_thread *const thread = keys_thread(ui, line);

    return thread && thread->start_ns > line->seen.from_ns &&
                   id_was_reused(ui, line->key, thread->start_ns)
               ? NULL
               : thread;
}
