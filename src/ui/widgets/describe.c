/* Words for the table's parts. */
#include <math.h>
#include <string.h>

#include "percore/base/text.h"
#include "widgets.h"

const char *slot_title(struct ui *ui, size_t slot)
{
    const struct table *const table = ui->scene.table;

    if (slot >= table->column_count)
        return stat_titles[slot - table->column_count];
    return table_is_by_cpu(table) ? canvas_printf(&ui->canvas, "CPU %s", table->columns[slot].name)
                                  : table->columns[slot].name;
}

const char *row_title(struct ui *ui, const struct shown_row *field)
{
    const bool has_unit = *field->shown_unit;

    return canvas_printf(&ui->canvas, "%s%s%s%s%s", field->title, has_unit ? " [" : "",
                         field->shown_unit, has_unit ? "]" : "", field->whole_machine ? "*" : "");
}

const char *columns_noun(const struct scene *scene)
{
    static const char *const nouns[BY_COUNT] = {"CPUs",    "cores", "caches", "nodes",
                                                "sockets", "types", "CPUs"};

    return nouns[scene->by];
}

const char *cell_text(struct ui *ui, const struct shown_row *field, size_t slot)
{
    return figure_of_cell(&ui->canvas, scene_cell(&ui->scene, field, slot), field->shown_scale,
                          baseline_is_set(&ui->scene.baseline));
}

enum role cell_role(const struct ui *ui, const struct shown_row *field, size_t slot)
{
    const struct cell *const cell = scene_cell(&ui->scene, field, slot);

    if (cell->absence != PRESENT)
        return ROLE_FAINT;
    if (!baseline_is_set(&ui->scene.baseline))
        return role_of_heat(scale_fraction(field->heat_scale, cell->value));
    if (fabs(cell->value) < field->shown_scale.high / 200)
        return ROLE_FAINT;
    return cell->value > 0 ? ROLE_HIGHER : ROLE_LOWER;
}

const char *row_cause(struct scene *scene, size_t row, uint32_t cpu)
{
    const struct bound_group *const group = scene->table->group;
    const uint32_t type = scene->table->schema->machine->cpus[cpu].type;
    const bool is_metric = scene->kind == ROW_METRIC;
    const size_t *const events = is_metric ? group->metrics[row].events : &row;

    for (size_t i = 0; i < (is_metric ? group->metrics[row].event_count : 1); i++) {
        const struct binding *const binding = &group->events[events[i]].bindings[type];

        if (binding->absence != PRESENT && binding->cause)
            return availability_text(&scene->arena, binding_availability(binding));
    }
    return NULL;
}

static const char *absence_reason(struct ui *ui, const struct shown_row *field, size_t column)
{
    const struct scene *const scene = &ui->scene;
    const struct row *const row = scene_row(scene, field);
    const size_t owner = scene_owners(scene, &ui->canvas.arena, field)[column];

    switch (row->cells[column].absence) {
    case ABSENT_OFFLINE:
        return "the CPU was switched off for this whole window";
    case ABSENT_NOT_COUNTED:
        return "it was not read, or had no counter, in this window";
    case ABSENT_UNDEFINED:
        return scene->measured->rows[scene->kind][field->row].cells[column].absence == PRESENT
                   ? "the baseline has no value to compare with, or 0"
                   : "a division by zero, or inputs of different CPUs or scopes";
    case ABSENT_SHARED:
        return canvas_printf(&ui->canvas, "the %s's value stands under %s",
                             domain_names[row->domain],
                             owner == column ? "Total" : slot_title(ui, owner));
    default:
        return row_cause(&ui->scene, field->row, column_first_cpu(&scene->table->columns[column]));
    }
}

const char *cell_remark(struct ui *ui, const struct shown_row *field, size_t column)
{
    const struct cell *const cell = scene_cell(&ui->scene, field, column);

    if (scene_is_waiting(&ui->scene))
        return "waiting for the first sample";
    if (cell->absence == PRESENT)
        return cell_is_estimate(cell)
                   ? canvas_printf(&ui->canvas, "an estimate: counted %.0f %% of the time",
                                   fmin(99, 100 * cell->coverage))
                   : NULL;

    const char *const reason = absence_reason(ui, field, column);

    return reason ? canvas_printf(&ui->canvas, "%s: %s", absence_names[cell->absence], reason)
                  : absence_names[cell->absence];
}

/* A file's last interval is cut short, so its first one sets the decimals. */
const char *ui_time_text(struct ui *ui, uint64_t time_ns)
{
    const struct playback *const playback = ui->session.playback;

    return format_sample_time(&ui->canvas, time_ns,
                              playback ? playback->first_interval_ns : ui->session.interval_ns);
}

static const char *window_text(struct ui *ui)
{
    const struct scene *const scene = &ui->scene;
    struct canvas *const canvas = &ui->canvas;
    const uint64_t from_ns = scene->table->from_ns, to_ns = scene->table->to_ns;
    const char *const length = format_duration(canvas, to_ns - from_ns);

    if (!schema_has_time(scene->table->schema))
        return "the whole run";
    if (scene_is_waiting(scene))
        return "starting";
    if (scene_is_marked(scene) && scene->mark.time_ns != scene->current.time_ns)
        return canvas_printf(canvas, "range %s to %s", ui_time_text(ui, from_ns),
                             ui_time_text(ui, to_ns));
    if (scene->cumulative)
        return canvas_printf(canvas, "cumulative, %s", length);
    return canvas_printf(canvas, "%s %s", scene->paused ? "interval of" : "last", length);
}

static void describe_top(struct ui *ui, struct pen *top)
{
    const struct scene *const scene = &ui->scene;
    struct canvas *const canvas = &ui->canvas;
    const bool special = scene->cumulative || scene_is_marked(scene);

    border_text_right(top, special ? ROLE_WARNING : ROLE_FAINT, window_text(ui));
    if (baseline_is_set(&scene->baseline))
        border_text_right(top, ROLE_WARNING,
                          canvas_printf(canvas, "change%s since %s", scene->percent ? " in %" : "",
                                        ui_time_text(ui, scene->baseline.to.time_ns)));
    border_text(top, ROLE_TITLE,
                canvas_printf(canvas, "%s by %s", scene->kind == ROW_EVENT ? "Events" : "Metrics",
                              scene->by == BY_CPU ? "CPU" : by_names[scene->by]));
}

bool describe_table(struct ui *ui, struct panel *panel)
{
    const struct scene *const scene = &ui->scene;
    const struct shown_row *const field = scene_field(scene);

    describe_top(ui, &panel->top);
    if (!field)
        panel_explain(panel, canvas_printf(&ui->canvas,
                                           "No %s of %s has a value here. ! says why, and g picks "
                                           "another group.",
                                           scene->kind == ROW_EVENT ? "event" : "metric",
                                           scene->group->name));
    return field;
}

void describe_cursor(struct ui *ui, struct panel *panel)
{
    const struct scene *const scene = &ui->scene;
    const char *const remark = cell_remark(ui, scene_field(scene), scene->column);
    bool starred = false;

    if (remark)
        border_text(&panel->bottom, ROLE_WARNING,
                    canvas_printf(&ui->canvas, "%s is %s", slot_title(ui, scene->column), remark));
    if (cpuset_next(&scene->selected, 0) < CPU_LIMIT)
        border_text(&panel->bottom, ROLE_SELECTED,
                    canvas_printf(&ui->canvas, "selected: %s",
                                  cpuset_format(&ui->canvas.arena, &scene->selected)));
    for (size_t i = 0; i < scene->field_count; i++)
        starred = starred || scene->fields[i].whole_machine;
    if (starred)
        border_text_right(&panel->bottom, ROLE_FAINT, "* whole machine");
}
