#include "update.h"

#include <math.h>
#include <stdlib.h>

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
        ui->selection.row = 0;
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
 * the latest interval, and are computed only as often as their evidence is read. */
static void add_findings(struct ui *ui, struct table *table)
{
    struct rebuild_cache *const cache = &ui->cache;
    struct table *const kept = &cache->findings_table;
    const uint64_t from_ns = ui->playhead.paused ? table->from_ns : ui->playhead.previous.time_ns;
    const bool same_window = kept->from_ns == from_ns && kept->to_ns == table->to_ns;
    const bool same_evidence =
        !ui->playhead.paused && kept->from_ns < kept->to_ns &&
        kept->to_ns / EVIDENCE_PERIOD_NS == table->to_ns / EVIDENCE_PERIOD_NS;

    if (cache->findings_unfinished || kept->group != table->group ||
        !(same_window || same_evidence)) {
        arena_free(&cache->findings_arena);
        *kept = *table;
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

/* Differences get a scale as wide as that of the values, and so as many decimals. */
static struct scale change_scale(const struct ui *ui, const struct shown_row *row)
{
    double reach = ui->percent ? 100 : fmax(row->scale.high, -row->scale.low);

    for (size_t i = 0; i < ui->shown.table->column_count && !ui->percent; i++)
        if (row->values->cells[i].absence == PRESENT)
            reach = fmax(reach, fabs(row->values->cells[i].value));
    return scale_from_zero(-reach, reach, "");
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
    row->shown_scale = has_baseline ? change_scale(ui, row) : row->scale;
    if (!unit_is_bounded(row->unit) && average->absence == PRESENT && average->value > 0)
        row->heat_scale.high =
            fmax(row->scale.high, scale_from_zero(0, 2 * average->value, "").high);
    if (index <= ui->selection.row) /* While the selected row is hidden, the cursor stays near. */
        shown->cursor_row = shown->row_count;
    shown->row_count++;
}

void ui_rebuild(struct ui *ui)
{
    struct shown_table *const shown = &ui->shown;
    struct selection *const selection = &ui->selection;
    struct arena *const arena = &shown->arena;

    adopt_group(ui, playhead_group(&ui->playhead, selection->group->name));
    check_mark(ui);
    arena_free(arena);

    const struct snapshot_pair window = selected_window(ui);
    const struct bound_group *const group =
        schema_find_group(window.to->schema, selection->group->name);
    struct table *const table = table_build(arena, window.from, window.to, group, selection->by);

    selection->by = table->by;
    add_findings(ui, table);
    trend_follow(&ui->trend, ui->playhead.history, table, selection->kind,
                 ui->playhead.previous.time_ns, ui->playhead.current.time_ns);
    shown->table = shown->measured = table;
    if (baseline_is_set(&ui->baseline))
        shown->table = baseline_changes(&ui->baseline, arena, table, ui->percent);
    shown->states = ui->cache.row_states[selection->kind];
    shown->rows = ARENA_NEW(arena, struct shown_row, table->row_count[selection->kind]);
    shown->row_count = shown->cursor_row = 0;
    for (size_t i = 0; i < table->row_count[selection->kind]; i++)
        add_row(ui, i);
    shown->order = ARENA_NEW(arena, size_t, table->column_count);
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
