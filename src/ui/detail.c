/* The pane that explains the cell under the cursor. */
#include <math.h>
#include <string.h>

#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/report/grid.h"
#include "widgets.h"

enum {
    CAPTION_WIDTH = 10,
};

/* The events behind a row. */
struct ingredients {
    const size_t *events;
    size_t count;
};

static void add_line(struct ui *ui, struct rect *area, const char *caption, enum role role,
                     const char *text)
{
    struct pen pen = pen_at(&ui->canvas, rect_take_top(area, 1), 0);
    const int start = pen.x;

    pen_whole(&pen, ROLE_HEADING, caption);
    pen_skip(&pen, CAPTION_WIDTH - (pen.x - start));
    pen_text(&pen, role, text);
}

/* How each event is read: "cycles, instructions: perf_event; busy: /proc/stat". */
static const char *sources_text(struct ui *ui, struct ingredients ingredients, uint32_t cpu)
{
    const struct table *const table = ui->scene.measured;
    struct arena *const arena = &ui->canvas.arena;
    const char *text = NULL;

    for (size_t i = 0; i < ingredients.count; i++) {
        const struct bound_event *const event = &table->group->events[ingredients.events[i]];
        const struct binding *const binding =
            &event->bindings[table->schema->machine->cpus[cpu].type];
        const char *channels = NULL, *source = absence_names[binding->absence];

        for (size_t j = 0; j < binding->term_count && binding->absence == PRESENT; j++) {
            const struct channel *const channel =
                &table->schema->channels[binding->terms[j].channel];

            channels = text_join(arena, channels, " and ", channel->name);
            source = channel->source;
        }
        text = text_join(arena, text, ", ",
                         arena_printf(arena, "%s (%s)", channels ? channels : event->name, source));
    }
    return text ? text : "the clock";
}

static const char *coverage_text(struct ui *ui, const struct field *field, size_t column)
{
    const struct row *const row = &ui->scene.measured->rows[ui->scene.kind][field->row];
    const char *const remark = cell_remark(ui, field, column);

    return remark ? remark
                  : canvas_printf(&ui->canvas, "counted all of the time, for each %s%s",
                                  row->domain == DOMAIN_CPU ? "CPU" : domain_names[row->domain],
                                  field->whole_machine ? ", whatever runs there" : "");
}

static const char *worked_formula(struct ui *ui, const struct field *field, size_t column,
                                  const char *result)
{
    const struct scene *const scene = &ui->scene;
    struct arena *const arena = &ui->canvas.arena;
    const double *const inputs = table_inputs(arena, scene->measured, field->row, column);

    return inputs ? arena_printf(arena, "%s = %s", result,
                                 formula_format(arena,
                                                scene->measured->group->metrics[field->row].formula,
                                                inputs))
                  : result;
}

void detail_draw(struct ui *ui, struct panel *panel)
{
    const struct scene *const scene = &ui->scene;
    const struct table *const table = scene->measured;
    const struct field *const field = scene_field(scene);
    struct arena *const arena = &ui->canvas.arena;
    const size_t column = scene_owners(scene, arena, field)[scene->column];
    const struct row *const row = &table->rows[scene->kind][field->row];
    const struct cell *const cell = &row->cells[column];
    const char *const result = cell->absence == PRESENT ? grid_format_number(arena, cell->value)
                                                        : absence_names[cell->absence];
    struct ingredients ingredients = {&field->row, 1};
    struct rect area = rect_inset(panel->inside, panel->rect.width <= 80, 0);

    border_text(&panel->top, ROLE_TITLE,
                arena_printf(arena, "%s on %s", row->name, slot_title(ui, column)));
    if (scene->kind == ROW_METRIC) {
        const struct bound_metric *const metric = &table->group->metrics[field->row];

        ingredients = (struct ingredients){metric->events, metric->event_count};
        add_line(ui, &area, "Formula", ROLE_TEXT, formula_format(arena, metric->formula, NULL));
        add_line(ui, &area, "Value", ROLE_TEXT, worked_formula(ui, field, column, result));
    } else {
        add_line(ui, &area, "Event", ROLE_TEXT,
                 *row->counter ? arena_printf(arena, "%s, as %s", row->name, row->counter)
                               : row->name);
        add_line(ui, &area, "Value", ROLE_TEXT,
                 cell->absence == PRESENT
                     ? arena_printf(arena, "%.15g %s", cell->value, field->unit)
                     : result);
    }
    add_line(ui, &area, "Source", ROLE_TEXT,
             sources_text(ui, ingredients, table->columns[column].cpus.cpus[0]));
    add_line(ui, &area, "Coverage", cell_remark(ui, field, column) ? ROLE_WARNING : ROLE_TEXT,
             coverage_text(ui, field, column));
}
