#include "update.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/group/label.h"
#include "percore/metric/findings/findings.h"

enum {
    SCALE_POINTS = 30, /* a scale covers this many points of the past, so that it seldom jumps */
};

struct snapshot_pair {
    const struct snapshot *from, *to;
};

/* Selects a group, and drops what belonged to another group or to an earlier start of this one. */
static void adopt_group(struct ui *ui, const struct bound_group *bound)
{
    const size_t counts[ROW_KIND_COUNT] = {bound->event_count, bound->metric_count};
    struct rebuild_cache *const cache = &ui->cache;

    if (bound->group != ui->selection.group) {
        ui->selection.group = bound->group;
        ui->selection.sort = SORT_NONE;
        ui->selection.row = ui->selection.key_row = 0;
    }
    if (bound->group == cache->group && bound->since_ns == cache->since_ns)
        return;
    snapshot_free(&cache->start);
    baseline_clear(&ui->baseline);
    for (size_t kind = 0; kind < ROW_KIND_COUNT && bound->group != cache->group; kind++) {
        free(cache->row_states[kind]);
        cache->row_states[kind] = must_have(calloc(counts[kind] + 1, sizeof(struct row_state)));
    }
    cache->group = bound->group;
    cache->since_ns = bound->since_ns;
}

/* Reads the snapshot at the mark if the cache lacks it. The mark is dropped if the group was
 * started between it and the playhead; in a file, the mark may be the later of the two. */
static void check_mark(struct ui *ui)
{
    struct rebuild_cache *const cache = &ui->cache;

    if (!ui->selection.marked)
        return;
    if (!cache->mark.schema || cache->mark.time_ns != ui->selection.mark_ns)
        ui->playhead.history->at(ui->playhead.history, ui->selection.mark_ns, &cache->mark);

    const struct bound_group *const there = cache->mark.schema->groups;

    ui->selection.marked = cache->mark.time_ns >= cache->since_ns &&
                           (!ui->playhead.in_file ||
                            (there->group == cache->group && there->since_ns == cache->since_ns));
}

static struct snapshot_pair selected_window(struct ui *ui)
{
    const struct snapshot *const mark = &ui->cache.mark, *const current = &ui->playhead.current;

    if (ui->selection.marked && mark->time_ns != current->time_ns)
        return mark->time_ns < current->time_ns ? (struct snapshot_pair){mark, current}
                                                : (struct snapshot_pair){current, mark};
    if (!ui->selection.cumulative)
        return (struct snapshot_pair){&ui->playhead.previous, current};
    if (!ui->cache.start.schema)
        ui->playhead.history->at(ui->playhead.history, ui->cache.since_ns, &ui->cache.start);
    return (struct snapshot_pair){&ui->cache.start, current};
}

/* Gives a table the findings of its window while paused. While playing, the findings are those of
 * the latest interval, and are computed only as often as their evidence is read. They are of
 * all CPUs, whichever the user has gone down into. */
static void add_findings(struct ui *ui, struct table *table, struct snapshot_pair window)
{
    struct rebuild_cache *const cache = &ui->cache;
    struct table *const kept = &cache->findings_table;
    const uint64_t from_ns = ui->playhead.paused ? table->from_ns : ui->playhead.previous.time_ns;
    const bool same_window = kept->from_ns == from_ns && kept->to_ns == table->to_ns;
    const bool same_evidence = !ui->playhead.paused && kept->from_ns < kept->to_ns &&
                               step_floor_ns(kept->to_ns) == step_floor_ns(table->to_ns);

    if (cache->findings_unfinished || kept->group != table->group ||
        !(same_window || same_evidence)) {
        arena_free(&cache->findings_arena);
        *kept = table->schema == window.to->schema
                    ? *table
                    : *table_build(&cache->findings_arena, window.from, window.to, table->group,
                                   table->by);
        kept->from_ns = from_ns;
        cache->findings_unfinished =
            !findings_add_in_slices(&cache->findings_arena, kept, ui->playhead.history);
    }
    table->findings = kept->findings;
    table->finding_count = kept->finding_count;
}

static struct scale measured_scale(const struct ui *ui, const struct shown_row *row)
{
    const struct cell *const stats = row->measured->stats;
    double low = 0, high = 0;

    if (stats[STAT_MAX].absence == PRESENT) {
        low = stats[STAT_MIN].value;
        high = stats[STAT_MAX].value;
    } else if (stats[STAT_TOTAL].absence == PRESENT) {
        low = high = stats[STAT_TOTAL].value;
    }
    trend_range(&ui->trend, ui->trend.shown + 1 - SCALE_POINTS, SCALE_POINTS, row->index,
                ui->shown.table->column_count + STAT_MAX, &low, &high);
    return scale_from_zero(low, high, row->unit);
}

/* Shows a row of the table if it has had a value, or may get one from the first sample. */
static void add_row(struct ui *ui, size_t index)
{
    struct shown_table *const shown = &ui->shown;
    const struct row *const measured = &shown->measured->rows[ui->selection.kind][index];
    const enum absence absence = measured->stats[STAT_TOTAL].absence;
    const struct cell *const average = &measured->stats[STAT_AVG];
    const bool has_baseline = baseline_is_set(&ui->baseline);
    struct row_state *const state = &shown->states[index];
    struct shown_row *const row = &shown->rows[shown->row_count];

    state->seen = state->seen || row_has_value(measured);
    state->hidden = !state->seen && (!playhead_is_waiting(&ui->playhead) ||
                                     absence == ABSENT_UNSUPPORTED || absence == ABSENT_DENIED);
    if (state->hidden)
        return;
    *row = (struct shown_row){
        .of = shown,
        .index = index,
        .measured = measured,
        .values = &shown->table->rows[ui->selection.kind][index],
        .title = measured->label.title,
        .unit = measured->label.unit,
        .shown_unit = has_baseline && ui->percent ? "%" : measured->label.unit,
        .whole_machine = measured->scope == SCOPE_SYSTEM &&
                         (shown->table->schema->scope != SCOPE_SYSTEM ||
                          (measured->domain == DOMAIN_MACHINE &&
                           table_splits_domain(shown->table, DOMAIN_MACHINE))),
    };
    row->scale = row->heat_scale = measured_scale(ui, row);
    row->shown_scale = has_baseline ? shown_change_scale(row, ui->percent) : row->scale;
    if (!unit_is_bounded(row->unit) && average->absence == PRESENT && average->value > 0)
        row->heat_scale.high =
            fmax(row->scale.high, scale_from_zero(0, 2 * average->value, "").high);
    shown->row_count++;
}

static bool is_of_hardware(const struct row *row)
{
    return row->domain != DOMAIN_CPU || strcmp(row->label.unit, "C") == 0;
}

/* Beside tasks, a narrow screen has no room for all rows. So those of a whole core or package,
 * which no task has, come last. */
static void add_rows(struct ui *ui)
{
    struct shown_table *const shown = &ui->shown;
    const struct row *const rows = shown->table->rows[ui->selection.kind];
    const size_t count = shown->table->row_count[ui->selection.kind];
    const bool has_tasks = !ui_why_no_keys(ui, BY_THREAD);

    shown->rows = ARENA_NEW(&shown->arena, struct shown_row, count);
    shown->row_count = shown->cursor_row = 0;
    for (int late = 0; late <= 1; late++)
        for (size_t i = 0; i < count; i++)
            if ((has_tasks && is_of_hardware(&rows[i])) == late)
                add_row(ui, i);
    /* While the selected row is hidden, the cursor stays near. */
    for (size_t i = 0; i < shown->row_count; i++) {
        const size_t index = shown->rows[i].index, best = shown->rows[shown->cursor_row].index;

        if (index <= ui->selection.row && (index > best || best > ui->selection.row))
            shown->cursor_row = i;
    }
}

/* Makes the table, the trend and the baseline follow the CPUs that the user has gone down into. */
static void follow_path(struct ui *ui)
{
    struct baseline *const baseline = &ui->baseline;
    const bool moved = !cpuset_equal(&ui->narrowing.cpus, &ui->selection.within_cpus);

    narrowing_set(&ui->narrowing, ui->playhead.history, &ui->selection.within_cpus);
    if (moved) {
        trend_clear(&ui->trend);
        baseline->table = NULL;
    }
    if (baseline_is_set(baseline)) {
        baseline->from = narrowing_apply(&ui->narrowing, &baseline->from);
        baseline->to = narrowing_apply(&ui->narrowing, &baseline->to);
    }
}

static size_t *map_columns(struct arena *arena, const struct table *table)
{
    size_t *const column_of = ARENA_NEW(arena, size_t, table->schema->machine->cpu_limit);

    for (uint32_t cpu = 0; cpu < table->schema->machine->cpu_limit; cpu++)
        column_of[cpu] = NO_COLUMN;
    for (size_t i = 0; i < table->column_count; i++)
        for (size_t j = 0; j < table->columns[i].cpus.count; j++)
            column_of[table->columns[i].cpus.cpus[j]] = i;
    return column_of;
}

void ui_rebuild(struct ui *ui)
{
    struct shown_table *const shown = &ui->shown;
    struct selection *const selection = &ui->selection;
    struct arena *const arena = &shown->arena;

    adopt_group(ui, playhead_group(&ui->playhead, selection->group->name));
    check_mark(ui);
    follow_path(ui);
    arena_free(arena);

    const struct snapshot_pair window = selected_window(ui);
    const struct bound_group *const group =
        schema_find_group(window.to->schema, selection->group->name);
    const struct snapshot from = narrowing_apply(&ui->narrowing, window.from);
    const struct snapshot to = narrowing_apply(&ui->narrowing, window.to);
    struct table *const table = table_build(arena, &from, &to, group, selection->by);

    selection->by = table->by;
    add_findings(ui, table, window);
    trend_follow(&ui->trend, &ui->narrowing.history, table, selection->kind,
                 ui->playhead.previous.time_ns, ui->playhead.current.time_ns);
    shown->table = shown->measured = table;
    if (baseline_is_set(&ui->baseline))
        shown->table = baseline_changes(&ui->baseline, arena, table, ui->percent);
    shown->states = ui->cache.row_states[selection->kind];
    add_rows(ui);
    shown->order = ARENA_NEW(arena, size_t, table->column_count);
    shown->column_of = map_columns(arena, table);
    shown_sort(shown, selection);
    if (!shown_go_to_cpu(shown, selection, selection->cpu))
        shown_go_to_column(shown, selection, 0);
}

void ui_show_run(struct ui *ui, const struct history *history)
{
    const bool in_file = ui->session.playback;
    const enum by by = ui->selection.by;

    ui_forget_run(ui);
    ui->playhead = (struct playhead){.history = history, .in_file = in_file};
    playhead_move(&ui->playhead, "", in_file ? 0 : HISTORY_LATEST);

    const struct schema *const schema = ui->playhead.current.schema;

    ui->selection = (struct selection){
        .view = ui->selection.view,
        .lists_keys = ui->selection.lists_keys,
        .shows_tree = ui->selection.shows_tree,
        .key_by = ui->selection.key_by,
        .listing = ui->selection.listing,
        .group = schema->groups[0].group,
        .by = schema->origin && !schema->origin->supports_by[by] ? schema->origin->finest : by,
        .kind = in_file && !schema->groups[0].metric_count ? ROW_EVENT : ROW_METRIC,
    };
    ui_rebuild(ui);
}

void ui_show_group(struct ui *ui, const char *name)
{
    struct playhead *const playhead = &ui->playhead;
    const struct bound_group *const bound = schema_find_group(session_schema(&ui->session), name);

    if (playhead->in_file) {
        snapshot_free(&ui->cache.mark); /* Its schema has only the group that was shown before. */
        playhead_move(playhead, name, playhead->current.time_ns);
    } else if (!playhead->paused || !bound || bound->since_ns > playhead->previous.time_ns) {
        playhead->paused = false;
        playhead_move(playhead, name, HISTORY_LATEST);
    }
    adopt_group(ui, playhead_group(playhead, name));
    ui_rebuild(ui);
}

bool ui_count_and_show(struct ui *ui, const struct group *group, struct error *error)
{
    const struct bound_group *const own =
        schema_find_group(session_own_schema(&ui->session), group->name);
    /* The groups of the command line are counted all along, so they need no extra group. */
    const bool is_counted = ui->session.monitor && own && own->group == group;

    if (!session_set_extra_group(&ui->session, is_counted ? NULL : group, error))
        return false;
    ui_show_group(ui, group->name);
    return true;
}

const struct table *ui_table_of_cpus(struct ui *ui, const struct cpuset *cpus)
{
    const struct snapshot_pair window = selected_window(ui);
    const struct cpuset shown = cpuset_from_list(&ui->shown.measured->cpus);
    const struct cpuset both = cpuset_intersection(&shown, cpus);

    return table_build_total(&ui->canvas.arena, window.from, window.to,
                             schema_find_group(window.to->schema, ui->selection.group->name),
                             cpuset_to_list(&ui->canvas.arena, &both));
}

void ui_advance(struct ui *ui)
{
    const struct playback *const playback = ui->session.playback;

    if (ui->playhead.paused || playhead_is_at_end(&ui->playhead))
        return;
    playhead_advance(&ui->playhead, ui->selection.group->name,
                     playback ? playback_next_ns(playback, &ui->playhead) : HISTORY_LATEST);
    ui_rebuild(ui);
}

void ui_resume(struct ui *ui)
{
    ui->playhead.paused = false;
    ui_show_group(ui, ui->selection.group->name);
}

void ui_seek(struct ui *ui, uint64_t time_ns)
{
    ui->playhead.paused = true;
    playhead_move(&ui->playhead, ui->selection.group->name, time_ns);
    ui_rebuild(ui);
}

void ui_step(struct ui *ui, int direction)
{
    ui->playhead.paused = true;
    playhead_step(&ui->playhead, ui->selection.group->name, direction);
    ui_rebuild(ui);
}

/* The snapshot is copied at once, because the ring of a live run will forget it. */
void ui_set_mark(struct ui *ui, bool marked)
{
    ui->selection.marked = marked;
    ui->selection.range_ended = false;
    ui->selection.mark_ns = ui->playhead.current.time_ns;
    snapshot_copy(&ui->cache.mark, &ui->playhead.current);
    ui_rebuild(ui);
}

void ui_set_baseline(struct ui *ui)
{
    const struct snapshot_pair window = selected_window(ui);

    baseline_set(&ui->baseline, window.from, window.to);
    ui_set_mark(ui, false);
}
