#include "detail.h"

#include <string.h>

#include "describe.h"
#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/report/grid.h"

enum {
    CAPTION_WIDTH = 10,
};

struct explanation {
    const char *caption, *text;
    enum role role;
};

/* Each explanation gets one line, and spare lines go to the first explanations that need them. */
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

/* Returns the part of the group's help that explains a row: from the line that starts with the
 * row's title to the next line that ends with a full stop. Returns NULL if there is none. */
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

/* Says how events are read in a column, as in "cycles (perf_event), proc.busy (/proc/stat)". */
static const char *sources_text(struct arena *arena, const struct table *table, size_t column,
                                const size_t *events, size_t event_count)
{
    const struct schema *const schema = table->schema;
    const uint32_t type = schema->machine->cpus[column_first_cpu(&table->columns[column])].type;
    const char *text = NULL;

    for (size_t i = 0; i < event_count; i++) {
        const struct bound_event *const event = &table->group->events[events[i]];
        const struct binding *const binding = &event->bindings[type];
        const char *channels = NULL, *source = absence_names[binding->absence];

        for (size_t j = 0; j < binding->term_count && binding->absence == PRESENT; j++) {
            const struct channel *const channel = &schema->channels[binding->terms[j].channel];

            channels = text_join(arena, channels, " and ", channel->name);
            source = channel->source;
        }
        if (binding->absence == PRESENT && binding->cause)
            source = arena_printf(arena, "%s; %s", source,
                                  availability_text(arena, binding_availability(binding)));
        text = text_join(arena, text, ", ",
                         arena_printf(arena, "%s (%s)", channels ?: event->name, source));
    }
    return text ?: "the clock";
}

static struct explanation explain_coverage(struct ui *ui, const struct shown_row *row,
                                           size_t column)
{
    const char *const remark = cell_remark(ui, row, column);
    const enum domain domain = row->measured->domain;
    const char *const text = canvas_printf(&ui->canvas, "counted all of the time, for each %s%s",
                                           domain == DOMAIN_CPU ? "CPU" : domain_names[domain],
                                           row->whole_machine ? ", whatever runs there" : "");

    return (struct explanation){"Coverage", remark ?: text, remark ? ROLE_WARNING : ROLE_TEXT};
}

void detail_draw(struct ui *ui, struct panel *panel)
{
    struct arena *const arena = &ui->canvas.arena;
    const struct table *const table = ui->shown.measured;
    const struct shown_row *const row = shown_cursor_row(&ui->shown);
    const size_t column = shown_owners(&ui->shown, arena, row)[ui->shown.cursor_column];
    const struct cell *const cell = &row->measured->cells[column];
    const char *const meaning = meaning_text(arena, ui->selection.group, row->title);
    const char *definition = row->measured->name, *value = absence_names[cell->absence], *sources;

    if (ui->selection.kind == ROW_METRIC) {
        const struct bound_metric *const metric = &table->group->metrics[row->index];
        const double *const inputs = table_inputs(arena, table, row->index, column);

        definition = formula_format(arena, metric->formula, NULL);
        if (cell->absence == PRESENT)
            value = grid_format_number(arena, cell->value);
        if (inputs)
            value = text_join(arena, value, " = ", formula_format(arena, metric->formula, inputs));
        sources = sources_text(arena, table, column, metric->events, metric->event_count);
    } else {
        if (*row->measured->counter)
            definition = text_join(arena, definition, ", as ", row->measured->counter);
        if (cell->absence == PRESENT)
            value = arena_printf(arena, "%.15g %s", cell->value, row->unit);
        sources = sources_text(arena, table, column, &row->index, 1);
    }

    const struct explanation items[] = {
        {ui->selection.kind == ROW_METRIC ? "Formula" : "Event", definition, ROLE_TEXT},
        {"Value", value, ROLE_TEXT},
        {"Source", sources, ROLE_TEXT},
        explain_coverage(ui, row, column),
        {meaning ? "Meaning" : "Group", meaning ?: ui->selection.group->summary, ROLE_FAINT},
    };

    border_text(&panel->top, ROLE_TITLE,
                arena_printf(arena, "%s on %s", row->measured->name, slot_title(ui, column)));
    draw_explanations(&ui->canvas, rect_inset(panel->inside, panel->rect.width <= 80, 0), items,
                      (int)COUNT_OF(items) - (!items[4].text || !*items[4].text));
}
