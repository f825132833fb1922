#include "key_lines.h"

#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"
#include "percore/metric/table_keys.h"

static bool matches(const struct key_line *line, const char *search)
{
    const struct function *const function = line->key->function;
    uint64_t id;

    if (function)
        return strcasestr(function_signature(function), search) ||
               strcasestr(function->file, search);
    if (number_parse(search, &id) && line->key->kind <= KEY_PROCESS)
        return id == (uint64_t)line->key->tid || id == (uint64_t)line->key->pid;
    return strcasestr(line->name, search) || strcasestr(line->key->command, search);
}

static struct key_line *new_line(struct shown_keys *keys)
{
    size_t count = (size_t)keys->line_count++;

    return ARENA_PUSH(&keys->shown.arena, keys->lines, count);
}

static void add_line(struct shown_keys *keys, struct key_line line)
{
    if (matches(&line, keys->query.listing.search))
        *new_line(keys) = line;
}

/* Threads that did not run are listed where they are few, so that they can be pinned: those of the
 * workload, of the process that the user went into, and of one whose ID was searched for. */
static struct live_threads list_candidates(struct ui *ui, const struct key_query *query)
{
    const struct key *const within = &query->within.numbers;
    uint64_t id;

    if (!ui->session.monitor || !query->has_cursor || query->by != BY_THREAD)
        return (struct live_threads){0};
    if (query->within.is_set)
        return within->kind == KEY_PROCESS ? threads_list(&ui->threads, NULL, within->pid)
                                           : (struct live_threads){0};
    if (ui->session.workload &&
        (query->listing.of_workload || ui->shown.measured->schema->scope != SCOPE_SYSTEM))
        return threads_list(&ui->threads, ui->session.workload, 0);
    if (number_parse(query->listing.search, &id) && id > 0 && id <= INT32_MAX &&
        ui->shown.measured->schema->scope == SCOPE_SYSTEM)
        return threads_list(&ui->threads, NULL, (pid_t)id);
    return (struct live_threads){0};
}

static bool has_column(const struct table *table, pid_t tid)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].key->tid == tid)
            return true;
    return false;
}

static void add_sleeping_threads(struct ui *ui, struct shown_keys *keys)
{
    const struct live_threads threads = list_candidates(ui, &keys->query);
    const struct table *const table = keys->shown.table;
    /* The user may have selected CPUs to pin a thread there, so that hides none of the workload. */
    const bool on_all_cpus = !cpuset_count(&keys->query.cpus) ||
                             (ui->selection.listing.of_workload && ui->session.workload);
    struct arena *const arena = &keys->shown.arena;

    for (size_t i = 0; i < threads.count; i++) {
        const struct live_thread *const thread = threads.items[i];
        const struct key key = {KEY_THREAD,         .tid = thread->tid,
                                .pid = thread->pid, .name = thread->stat.name,
                                .command = "",      .cgroup = ""};

        if (thread->start_ns <= table->to_ns && !has_column(table, thread->tid) &&
            (on_all_cpus || cpuset_has(&keys->query.cpus, thread->stat.last_cpu)))
            add_line(keys, (struct key_line){ARENA_COPY(arena, &key, 1),
                                             key_column_name(arena, &key),
                                             NO_COLUMN,
                                             {thread->start_ns, thread->start_ns},
                                             thread});
    }
}

static int64_t number_to_sort(const struct shown_keys *keys, const struct key_line *line)
{
    if (keys->query.listing.order == KEYS_BY_ID)
        return line->key->tid ?: line->key->pid;
    if (line->column == NO_COLUMN)
        return line->thread->stat.last_cpu;

    const struct cpu_list *const cpus = &keys->shown.table->columns[line->column].cpus;

    return cpus->count ? cpus->cpus[0] : CPU_LIMIT;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const struct shown_keys *const keys = context;
    const struct key_line *const a = left, *const b = right;
    const int64_t difference = keys->query.listing.order == KEYS_BY_NAME
                                   ? strcasecmp(a->name, b->name)
                                   : number_to_sort(keys, a) - number_to_sort(keys, b);

    if (difference)
        return difference < 0 ? -1 : 1;
    return a->column != b->column ? (a->column < b->column ? -1 : 1) : a->key->tid - b->key->tid;
}

static void add_columns(struct shown_keys *keys, bool named)
{
    const struct table *const table = keys->shown.table;

    for (size_t i = 0; i < table->column_count; i++) {
        const struct key_line line = {table->columns[i].key, table->columns[i].name, i,
                                      .seen = {table->from_ns, table->to_ns}};

        if (key_line_is_named(&line) == named &&
            (!keys_hide_others(&keys->query) || line.key->owner == OWNER_WORKLOAD))
            add_line(keys, line);
    }
}

void key_lines_list(struct ui *ui, struct shown_keys *keys)
{
    add_columns(keys, true);
    add_sleeping_threads(ui, keys);
    if (keys->line_count && keys->query.listing.order != KEYS_BY_VALUE)
        qsort_r(keys->lines, (size_t)keys->line_count, sizeof(*keys->lines), compare_lines, keys);
    add_columns(keys, false);
}

/* Gives the selection's key a line without values, at the place where the cursor was. */
static void keep_line(struct shown_keys *keys, const struct selection *selection)
{
    struct arena *const arena = &keys->shown.arena;
    const struct key *const key = held_key_copy(arena, &selection->key);
    int place = clamp(keys->cursor, 0, keys->line_count);

    while (place > 0 && !key_line_is_named(&keys->lines[place - 1]))
        place--;
    new_line(keys);
    memmove(keys->lines + place + 1, keys->lines + place,
            (size_t)(keys->line_count - 1 - place) * sizeof(*keys->lines));
    keys->lines[place] =
        (struct key_line){key, key_column_name(arena, key), NO_COLUMN, .seen = selection->key_seen};
    keys->cursor = place;
}

void key_lines_go_to(struct ui *ui, struct shown_keys *keys, int line)
{
    struct selection *const selection = &ui->selection;

    keys->cursor = clamp(line, 0, keys->line_count - 1);
    if (line < 0 || !keys->line_count) {
        selection->key.is_set = false;
        keys->cursor = 0;
        return;
    }

    const struct key_line *const at = &keys->lines[keys->cursor];

    held_key_set(&selection->key, at->key);
    selection->key_seen = at->seen;
}

void key_lines_place_cursor(struct ui *ui, struct shown_keys *keys)
{
    const struct key *const held = held_key_copy(&ui->canvas.arena, &ui->selection.key);
    struct shown_table *const shown = &keys->shown;
    int line = 0;

    shown->cursor_row = 0;
    for (size_t i = 0; i < shown->row_count; i++)
        if (shown->rows[i].index <= ui->selection.key_row)
            shown->cursor_row = i;
    if (!ui->selection.key.is_set || !shown->table) {
        keys->cursor = 0;
    } else {
        while (line < keys->line_count && !keys_share_column(keys->lines[line].key, held))
            line++;
        if (line < keys->line_count)
            key_lines_go_to(ui, keys, line);
        else
            keep_line(keys, &ui->selection);
    }
    shown->cursor_column = keys->line_count ? keys->lines[keys->cursor].column : NO_COLUMN;
}
