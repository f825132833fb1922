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

struct explanation {
    const char *caption, *text;
    enum role role;
};

/* Each gets a line, and spare lines go to the first that need them. */
static void draw_explanations(struct canvas *canvas, struct rect area,
                              const struct explanation *items, int count)
{
    for (int i = 0; i < count; i++) {
        const int wanted = canvas_count_lines(canvas, items[i].text, area.width - CAPTION_WIDTH);
        struct rect lines = rect_take_top(&area, clamp(area.height - (count - 1 - i), 1, wanted));
        struct pen pen = pen_at(canvas, rect_take_left(&lines, CAPTION_WIDTH), 0);

        pen_whole(&pen, ROLE_HEADING, items[i].caption);
        canvas_paragraph(canvas, &lines, items[i].role, items[i].text);
    }
}

/* From the line of the group's help that starts with the title, to one that ends a sentence. */
static const char *meaning_text(struct arena *arena, const struct group *group, const char *title)
{
    for (const char *line = group->help; line && *line; line += strspn(line, "\n")) {
        if (text_starts_with(line, title) && line[strlen(title)] == ' ') {
            const char *const end = strstr(line, ".\n");
            char *const text =
                arena_strndup(arena, line, end ? (size_t)(end - line) + 1 : SIZE_MAX);

            for (char *newline = text; (newline = strchr(newline, '\n'));)
                *newline = ' ';
            return text;
        }
        line = strchrnul(line, '\n');
    }
    return NULL;
}

/* How each event is read: "cycles (perf_event), proc.busy (/proc/stat)". */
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
        if (binding->absence == PRESENT && binding->cause)
            source = arena_printf(arena, "%s; %s", source,
                                  availability_text(arena, binding_availability(binding)));
        text = text_join(arena, text, ", ",
                         arena_printf(arena, "%s (%s)", channels ? channels : event->name, source));
    }
    return text ? text : "the clock";
}

static const char *coverage_text(struct ui *ui, const struct shown_row *field, size_t column)
{
    const struct row *const row = &ui->scene.measured->rows[ui->scene.kind][field->row];
    const char *const remark = cell_remark(ui, field, column);

    return remark ? remark
                  : canvas_printf(&ui->canvas, "counted all of the time, for each %s%s",
                                  row->domain == DOMAIN_CPU ? "CPU" : domain_names[row->domain],
                                  field->whole_machine ? ", whatever runs there" : "");
}

static const char *worked_formula(struct ui *ui, const struct shown_row *field, size_t column,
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
    const struct shown_row *const field = scene_field(scene);
    struct arena *const arena = &ui->canvas.arena;
    const size_t column = scene_owners(scene, arena, field)[scene->column];
    const struct row *const row = &table->rows[scene->kind][field->row];
    const struct cell *const cell = &row->cells[column];
    const char *const result = cell->absence == PRESENT ? grid_format_number(arena, cell->value)
                                                        : absence_names[cell->absence];
    const struct bound_metric *const metric =
        scene->kind == ROW_METRIC ? &table->group->metrics[field->row] : NULL;
    const struct ingredients ingredients =
        metric ? (struct ingredients){metric->events, metric->event_count}
               : (struct ingredients){&field->row, 1};
    const char *const meaning = meaning_text(arena, scene->group, field->title);
    struct explanation items[] = {
        {"Event",
         *row->counter ? arena_printf(arena, "%s, as %s", row->name, row->counter) : row->name,
         ROLE_TEXT},
        {"Value",
         cell->absence == PRESENT && !metric
             ? arena_printf(arena, "%.15g %s", cell->value, field->unit)
             : result,
         ROLE_TEXT},
        {"Source", sources_text(ui, ingredients, column_first_cpu(&table->columns[column])),
         ROLE_TEXT},
        {"Coverage", coverage_text(ui, field, column),
         cell_remark(ui, field, column) ? ROLE_WARNING : ROLE_TEXT},
        {meaning ? "Meaning" : "Group", meaning ? meaning : scene->group->summary, ROLE_FAINT},
    };

    if (metric) {
        items[0] = (struct explanation){"Formula", formula_format(arena, metric->formula, NULL),
                                        ROLE_TEXT};
        items[1].text = worked_formula(ui, field, column, result);
    }
    border_text(&panel->top, ROLE_TITLE,
                arena_printf(arena, "%s on %s", row->name, slot_title(ui, column)));
    draw_explanations(&ui->canvas, rect_inset(panel->inside, panel->rect.width <= 80, 0), items,
                      (int)COUNT_OF(items) - (!items[4].text || !*items[4].text));
}
