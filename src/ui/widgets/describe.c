#include "describe.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "format.h"
#include "percore/base/text.h"
#include "ui/model/breakdown/who.h"

const char *slot_title(struct ui *ui, size_t slot)
{
    const struct table *const table = ui->shown.table;

    if (slot >= table->column_count)
        return stat_titles[slot - table->column_count];
    return table_is_by_cpu(table) ? canvas_printf(&ui->canvas, "CPU %s", table->columns[slot].name)
                                  : table->columns[slot].name;
}

const char *column_type(const struct ui *ui, size_t column)
{
    return ui->selection.by == BY_TYPE ? "" : ui->shown.table->columns[column].core_type;
}

const char *row_title(struct ui *ui, const struct shown_row *row)
{
    return canvas_printf(&ui->canvas, *row->shown_unit ? "%s [%s]%s" : "%s%s%s", row->title,
                         row->shown_unit, row->whole_machine ? "*" : "");
}

const char *by_plural(enum by by)
{
    static const char *const nouns[BY_COUNT] = {
        "CPUs",    "cores",     "caches",   "nodes",   "sockets",    "types",     "CPUs",
        "threads", "processes", "commands", "cgroups", "interrupts", "functions", "regions"};

    return nouns[by];
}

const char *capitalised(struct ui *ui, const char *word)
{
    return canvas_printf(&ui->canvas, "%c%s", toupper((unsigned char)*word), word + 1);
}

const char *columns_noun(const struct ui *ui)
{
    return by_plural(ui->selection.by);
}

const char *share_text(struct ui *ui, const struct who_share *who)
{
    return who->share < 0.005F ? "<1%"
                               : canvas_printf(&ui->canvas, "%s%.0f%%", who->is_estimate ? "~" : "",
                                               100 * (double)who->share);
}

const char *cursor_threads_text(struct ui *ui)
{
    const struct who_leaders *const leaders =
        &who_leads(ui, who_threads(ui))[ui->shown.cursor_column];
    const struct who_share *const shares[] = {&leaders->first, &leaders->second};
    const char *text = NULL;

    for (size_t i = 0; i < COUNT_OF(shares) && shares[i]->name; i++)
        text = text_join(
            &ui->canvas.arena, text, ", ",
            canvas_printf(&ui->canvas, "%s %s", shares[i]->name, share_text(ui, shares[i])));
    return text;
}

const char *other_text(struct ui *ui, const struct shown_keys *keys)
{
    const struct table *const table = keys->shown.measured;
    const struct key_facts *const facts = table->keys;
    const bool is_sampled = table->by == BY_FUNCTION;
    const struct {
        bool is_there;
        const char *text;
    } parts[] = {
        {facts->unattributed[OTHER_LOST], is_sampled ? "lost samples" : "lost records"},
        {facts->unattributed[OTHER_THROTTLED], "throttled samples"},
        {facts->unattributed[OTHER_MODE],
         table->schema->mode == MODE_KERNEL ? "user mode" : "the kernel"},
        {facts->unattributed[OTHER_HIDDEN], "hidden tasks"},
        {facts->unattributed[OTHER_UNSEEN],
         is_sampled ? "code that no sample met" : "tasks that were not seen"},
        {facts->too_coarse,
         table->by == BY_CGROUP ? "tasks without a known cgroup" : "tasks that are not told apart"},
        {facts->unattributed[OTHER_FOLDED],
         is_sampled ? "functions too small to keep" : "tasks too small to keep"},
        {facts->folded_count, canvas_printf(&ui->canvas, "%zu more", facts->folded_count)},
    };
    const char *text = NULL;

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].is_there)
            text = text_join(&ui->canvas.arena, text, ", ", parts[i].text);
    return text ?: "counts that belong to nobody";
}

const char *cpus_title(struct ui *ui, const struct cpuset *cpus)
{
    return canvas_printf(&ui->canvas, "CPU%s %s", cpuset_count(cpus) == 1 ? "" : "s",
                         cpuset_format(&ui->canvas.arena, cpus));
}

const char *cell_text(struct ui *ui, const struct shown_row *row, size_t slot)
{
    /* Most tasks run for a tiny part of the window. A scale below 1 gives them a prefix. */
    const bool is_brief = row->of->table->keys && strcmp(row->shown_unit, "s") == 0;

    return format_cell(&ui->canvas, shown_cell(row->of, row, slot),
                       is_brief ? (struct scale){0, 0.5} : row->shown_scale,
                       baseline_is_set(&ui->baseline));
}

enum role cell_role(const struct ui *ui, const struct shown_row *row, size_t slot)
{
    const struct cell *const cell = shown_cell(row->of, row, slot);

    if (cell->absence != PRESENT)
        return ROLE_FAINT;
    if (!baseline_is_set(&ui->baseline))
        return role_of_heat(scale_fraction(row->heat_scale, cell->value));
    if (fabs(cell->value) < row->shown_scale.high / 200)
        return ROLE_FAINT;
    return cell->value > 0 ? ROLE_HIGHER : ROLE_LOWER;
}

uint32_t column_core_type(const struct table *table, size_t column)
{
    const struct cpu_list *const cpus =
        table->columns[column].cpus.count ? &table->columns[column].cpus : &table->schema->measured;

    return table->schema->machine->cpus[cpus->cpus[0]].type;
}

struct availability row_availability(const struct ui *ui, const struct table *table, size_t row,
                                     size_t column)
{
    const struct bound_group *const group = table->group;
    const uint32_t type = column_core_type(table, column);
    const bool is_metric = ui->selection.kind == ROW_METRIC;
    const size_t *const events = is_metric ? group->metrics[row].events : &row;

    for (size_t i = 0; i < (is_metric ? group->metrics[row].event_count : 1); i++) {
        const struct binding *const binding = &group->events[events[i]].bindings[type];

        if (binding->absence != PRESENT && binding->cause)
            return binding_availability(binding);
    }
    return (struct availability){.absence = PRESENT};
}

const char *row_cause(struct ui *ui, const struct table *table, size_t row, size_t column)
{
    return availability_text(&ui->canvas.arena, row_availability(ui, table, row, column));
}

static const char *absence_reason(struct ui *ui, const struct shown_row *row, size_t column)
{
    const struct table *const table = row->of->table;
    const size_t owner =
        by_is_key(table->by) ? column : shown_owners(row->of, &ui->canvas.arena, row)[column];

    switch (row->values->cells[column].absence) {
    case ABSENT_OFFLINE:
        return "the CPU was switched off for this whole window";
    case ABSENT_NOT_COUNTED:
        if (table->by == BY_FUNCTION)
            return "too few samples; c adds them up";
        return "it was not read, or had no counter, in this window";
    case ABSENT_UNDEFINED:
        return row->measured->cells[column].absence == PRESENT
                   ? "the baseline has no value to compare with, or 0"
                   : "a division by zero, or inputs of different CPUs or scopes";
    case ABSENT_SHARED:
        if (by_is_key(table->by))
            return canvas_printf(&ui->canvas, "it cannot be split by %s", by_names[table->by]);
        return canvas_printf(&ui->canvas, "the %s's value stands under %s",
                             domain_names[row->values->domain],
                             owner == column ? "Total" : slot_title(ui, owner));
    default:
        return row_cause(ui, table, row->index, column);
    }
}

static const char *sampling_remark(struct ui *ui, const struct cell *cell)
{
    const char *const samples =
        canvas_printf(&ui->canvas, "an estimate from %ju sample%s", (uintmax_t)cell->samples,
                      cell->samples == 1 ? "" : "s");

    if (!cell->samples || !isfinite(cell->spread))
        return samples;
    return canvas_printf(&ui->canvas, "%s, within %.0f %% of it", samples,
                         ceil(100 * ERRORS_PER_MARGIN * cell->spread));
}

const char *cell_remark(struct ui *ui, const struct shown_row *row, size_t column)
{
    const struct cell *const cell = &row->values->cells[column];
    const struct key_facts *const facts = row->of->measured->keys;

    if (playhead_is_waiting(&ui->playhead))
        return "waiting for the first sample";
    if (cell->absence == PRESENT && row->of->measured->by == BY_FUNCTION)
        return sampling_remark(ui, cell);
    if (cell_is_estimate(cell) && facts && facts->estimates && cell->coverage > 0.99)
        return facts->estimates & ESTIMATE_POLLED ? "an estimate: read from /proc at intervals"
               : facts->estimates & ESTIMATE_SAMPLED
                   ? "an estimate: sampled, as switches come too fast"
                   : "an estimate: a part may stand under other";
    if (cell_is_estimate(cell))
        return canvas_printf(&ui->canvas, "an estimate: counted %.0f %% of the time",
                             fmin(99, 100 * cell->coverage));
    if (cell->absence == PRESENT)
        return NULL;

    const char *const reason = absence_reason(ui, row, column);

    return reason ? canvas_printf(&ui->canvas, "%s: %s", absence_names[cell->absence], reason)
                  : absence_names[cell->absence];
}

/* A file's first interval decides the decimals, so that they stay the same while it plays. */
const char *sample_time_text(struct ui *ui, uint64_t time_ns)
{
    const struct playback *const playback = ui->session.playback;

    return format_sample_time(&ui->canvas, time_ns,
                              playback ? playback->first_interval_ns : ui->session.interval_ns);
}

static const char *window_text(struct ui *ui, const struct table *table)
{
    const char *const length = format_duration(&ui->canvas, table->to_ns - table->from_ns);

    if (!schema_has_time(table->schema))
        return "the whole run";
    if (playhead_is_waiting(&ui->playhead))
        return "starting";
    if (ui->selection.marked && ui->selection.mark_ns != ui->playhead.current.time_ns)
        return canvas_printf(&ui->canvas, "range %s to %s", sample_time_text(ui, table->from_ns),
                             sample_time_text(ui, table->to_ns));
    if (ui->selection.cumulative)
        return canvas_printf(&ui->canvas, "cumulative, %s", length);
    return canvas_printf(&ui->canvas, ui->playhead.paused ? "interval of %s" : "last %s", length);
}

void draw_window_title(struct ui *ui, struct panel *panel, const struct table *table)
{
    const struct selection *const selection = &ui->selection;
    struct canvas *const canvas = &ui->canvas;

    border_text_right(&panel->top,
                      selection->cumulative || selection->marked ? ROLE_WARNING : ROLE_FAINT,
                      window_text(ui, table));
    if (baseline_is_set(&ui->baseline))
        border_text_right(&panel->top, ROLE_WARNING,
                          canvas_printf(canvas, "change%s since %s", ui->percent ? " in %" : "",
                                        sample_time_text(ui, ui->baseline.to.time_ns)));
}

bool draw_table_title(struct ui *ui, struct panel *panel)
{
    const struct selection *const selection = &ui->selection;
    struct canvas *const canvas = &ui->canvas;
    const bool of_events = selection->kind == ROW_EVENT;

    draw_window_title(ui, panel, ui->shown.table);
    border_text(&panel->top, ROLE_TITLE,
                canvas_printf(canvas, "%s by %s", of_events ? "Events" : "Metrics",
                              selection->by == BY_CPU ? "CPU" : by_names[selection->by]));
    if (!ui->shown.row_count)
        panel_explain(panel, canvas_printf(canvas,
                                           "No %s of %s has a value here. ! says why, and g picks "
                                           "another group.",
                                           of_events ? "event" : "metric", selection->group->name));
    return ui->shown.row_count;
}

void draw_cursor_remark(struct ui *ui, struct panel *panel)
{
    const size_t column = ui->shown.cursor_column;
    const char *const remark = cell_remark(ui, shown_cursor_row(&ui->shown), column);
    bool starred = false;

    if (remark)
        border_text(&panel->bottom, ROLE_WARNING,
                    canvas_printf(&ui->canvas, "%s is %s", slot_title(ui, column), remark));
    if (cpuset_next(&ui->selection.cpus, 0) < CPU_LIMIT)
        border_text(&panel->bottom, ROLE_SELECTED,
                    canvas_printf(&ui->canvas, "selected: %s",
                                  cpuset_format(&ui->canvas.arena, &ui->selection.cpus)));
    for (size_t i = 0; i < ui->shown.row_count; i++)
        starred = starred || ui->shown.rows[i].whole_machine;
    if (starred)
        border_text_right(&panel->bottom, ROLE_FAINT, "* whole machine");
}
