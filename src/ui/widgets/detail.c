#include "detail.h"

#include <string.h>
#include <sys/param.h>

#include "describe.h"
#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/report/grid.h"
#include "ui/model/breakdown/shown_keys.h"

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
    static const char *const trackers[BREAKDOWN_KIND_COUNT] = {
        [BREAKDOWN_TASKS] = "the tracking of tasks",
        [BREAKDOWN_IRQS] = "the tracking of interrupts",
        [BREAKDOWN_FUNCTIONS] = "samples of cpu-clock",
        [BREAKDOWN_REGIONS] = "the marker library",
    };
    const struct schema *const schema = table->schema;
    const uint32_t type = column_core_type(table, column);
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
        if (table->keys && binding->absence == PRESENT && !binding->term_count)
            source = trackers[key_breakdown_kind(table->by)];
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
    const enum by by = row->of->table->by;
    const char *const text = canvas_printf(&ui->canvas, "counted all of the time, for each %s%s",
                                           by_is_key(by)          ? by_names[by]
                                           : domain == DOMAIN_CPU ? "CPU"
                                                                  : domain_names[domain],
                                           row->whole_machine ? ", whatever runs there" : "");

    return (struct explanation){"Coverage", remark ?: text, remark ? ROLE_WARNING : ROLE_TEXT};
}

/* `who` stands first, unless its text is NULL. If lines are short, it takes the meaning's place. */
static void explain_cell(struct ui *ui, struct rect area, const struct shown_row *row,
                         size_t column, struct explanation who)
{
    struct arena *const arena = &ui->canvas.arena;
    const struct table *const table = row->of->measured;
    const struct cell *const cell = &row->measured->cells[column];
    const char *meaning = meaning_text(arena, ui->selection.group, row->title);
    const char *definition = row->measured->name, *value = absence_names[cell->absence], *sources;

    if (ui->selection.kind == ROW_METRIC) {
        const size_t index = table_variant_at(table, row->index, column);
        const struct bound_metric *const metric = &table->group->metrics[index];
        const double *const inputs = table_inputs(arena, table, index, column);

        if (index < table->group->group->metric_count)
            meaning = table->group->group->metrics[index].meaning ?: meaning;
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
        who,
        {ui->selection.kind == ROW_METRIC ? "Formula" : "Event", definition, ROLE_TEXT},
        {"Value", value, ROLE_TEXT},
        {"Source", sources, ROLE_TEXT},
        explain_coverage(ui, row, column),
        {meaning ? "Meaning" : "Group", meaning ?: ui->selection.group->summary, ROLE_FAINT},
    };

    const int count = (int)COUNT_OF(items) - !who.text - (!items[5].text || !*items[5].text);

    draw_explanations(&ui->canvas, area, items + !who.text, MIN(count, area.height));
}

/* Says what is known of a key besides its counts. */
static const char *identity_text(struct ui *ui, const struct key_line *line)
{
    struct arena *const arena = &ui->canvas.arena;
    const struct live_thread *const thread = keys_thread(ui, line);
    const struct key *const key = line->key;
    const char *text = line->name;

    if (key->kind == KEY_OTHER)
        return other_text(ui, &ui->keys);
    if (key->function && key->function->is_nameless)
        return arena_printf(arena, "code of %s without a name: %s", key->function->file,
                            key->function->detail);
    if (key->function)
        return arena_printf(arena, "%s, in %s", function_signature(key->function),
                            key->function->file);
    if (key->kind == KEY_THREAD)
        text = arena_printf(arena, "thread %d of %s%s%d", key->tid, key->command,
                            *key->command ? "-" : "process ", key->pid);
    if (thread)
        text = arena_printf(arena, "%s, %s, affinity %s", text,
                            thread_state_name(thread->stat.state), thread->affinity);
    return key->kind < KEY_CGROUP && *key->cgroup
               ? arena_printf(arena, "%s, in %s", text, key->cgroup)
               : text;
}

static void explain_key(struct ui *ui, struct panel *panel, struct rect area)
{
    const struct shown_keys *const keys = keys_for_view(ui);
    const struct key_line *const line = keys_cursor_line(keys);
    const struct shown_row *const row = shown_cursor_row(&keys->shown);

    if (!line || !row)
        return;

    const struct explanation who = {line->key->function ? "Where" : "Who", identity_text(ui, line),
                                    ROLE_TEXT};

    border_text(&panel->top, ROLE_TITLE,
                canvas_printf(&ui->canvas, "%s of %s", row->measured->name, line->name));
    if (line->column == NO_COLUMN)
        draw_explanations(&ui->canvas, area, &who, 1);
    else
        explain_cell(ui, area, row, line->column, who);
}

void detail_draw(struct ui *ui, struct panel *panel)
{
    const struct rect area = rect_inset(panel->inside, panel->rect.width <= 80, 0);

    if (ui->selection.lists_keys) {
        explain_key(ui, panel, area);
        return;
    }

    const struct shown_row *const row = shown_cursor_row(&ui->shown);
    const size_t column = shown_owners(&ui->shown, &ui->canvas.arena, row)[ui->shown.cursor_column];
    const char *const threads = rect_is_empty(ui->layout.keys) ? cursor_threads_text(ui) : NULL;

    border_text(
        &panel->top, ROLE_TITLE,
        canvas_printf(&ui->canvas, "%s on %s", row->measured->name, slot_title(ui, column)));
    explain_cell(ui, area, row, column, (struct explanation){"Who", threads, ROLE_TEXT});
}
