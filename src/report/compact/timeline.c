#include "timeline.h"

#include <string.h>

#include "lines.h"
#include "numbers.h"
#include "percore/base/number.h"
#include "percore/base/tty.h"
#include "percore/store/time_of_day.h"

/* So much is kept free for later intervals, since a wider column needs a new heading. */
enum {
    LIKELY_VALUE_WIDTH = NUMBER_CELLS + 1, /* with the mark of an estimate */
    LIKELY_TIME_WIDTH = 9,                 /* a day, in milliseconds */
    LIKELY_KEY_WIDTH = 32,
    LIKELY_DETAIL_WIDTH = 12, /* for a function's file */
};

/* Whether the lines of a grid belong to those that are held. */
static bool continues_held(const struct compact_timeline *timeline, const struct table *table,
                           const struct grid *grid)
{
    const struct grid *const held = &timeline->held;

    if (held->row_count != grid->row_count || timeline->held_end_ns != table->to_ns)
        return false;
    for (size_t row = 0; held->label_count > 1 && row < grid->row_count; row++)
        if (strcmp(held->rows[row].cells[1].text, grid->rows[row].cells[0].text) != 0)
            return false;
    return true;
}

static const struct time_form {
    const char *title, *before, *after; /* The last two surround a time in a sentence. */
    int decimals;
} time_forms[] = {
    [TIME_AS_NUMBER] = {"Interval", "interval ", "", 0},
    [TIME_OF_DAY] = {"Time", "", "", 0},
    [TIME_IN_MS] = {"Time [s]", "", " s", 3},
    [TIME_IN_US] = {"Time [s]", "", " s", 6},
};

/* A clock tells intervals apart only if they last a second. Samples may come a little early. */
static enum time_form_id choose_time_form(const struct page *page)
{
    const struct table *const table = page->table;
    const uint64_t length_ns = table->to_ns - table->from_ns;

    if (!schema_has_time(table->schema))
        return TIME_AS_NUMBER;
    if (length_ns >= NS_PER_S / 100 * 99 &&
        time_of_day_format(page->arena, table->schema, 0, false))
        return TIME_OF_DAY;
    return length_ns < 5 * NS_PER_MS ? TIME_IN_US : TIME_IN_MS;
}

static const char *format_end(struct compact_timeline *timeline, const struct page *page)
{
    const struct table *const table = page->table;

    timeline->time_form = timeline->time_form ?: choose_time_form(page);
    if (timeline->time_form == TIME_OF_DAY)
        return time_of_day_format(page->arena, table->schema, table->to_ns, false) ?: "-";
    return arena_printf(page->arena, "%.*f", time_forms[timeline->time_form].decimals,
                        seconds_from_ns(table->to_ns));
}

const char *compact_timeline_describe_end(struct compact_timeline *timeline,
                                          const struct page *page)
{
    const char *const end = format_end(timeline, page);
    const struct time_form *const form = &time_forms[timeline->time_form];

    return arena_printf(page->arena, "%s%s%s", form->before, end, form->after);
}

/* Starts the held grid with the column of times. */
static void hold_times(struct compact_timeline *timeline, const struct page *page,
                       const struct grid *grid)
{
    struct grid *const held = &timeline->held;
    const char *const end = arena_strdup(&timeline->held_arena, format_end(timeline, page));

    *held = (struct grid){&timeline->held_arena, .column_count = 1, .label_count = 1,
                          .has_task_names = grid->has_task_names};
    timeline->held_end_ns = page->table->to_ns;
    grid_add_row(held, "");
    grid_add_text(held, time_forms[timeline->time_form].title);
    for (size_t row = 1; row < grid->row_count; row++) {
        grid_add_row(held, "");
        held->rows[row].is_aside = grid->rows[row].is_aside;
        held->rows[row].starts_part = grid->rows[row].starts_part;
        grid_add_number_text(held, end);
    }
}

/* Appends copies of a grid's columns, from `first` on. */
static void hold_columns(struct grid *held, const struct grid *grid, size_t first)
{
    const size_t count = held->column_count + grid->column_count - first;

    for (size_t i = 0; i < grid->row_count; i++) {
        struct grid_row *const row = &held->rows[i];

        row->cells = memcpy(ARENA_NEW(held->arena, struct grid_cell, count), row->cells,
                            row->filled * sizeof(*row->cells));
        for (size_t column = first; column < grid->column_count; column++) {
            struct grid_cell cell = grid->rows[i].cells[column];

            cell.text = arena_strdup(held->arena, cell.text);
            row->cells[row->filled++] = cell;
        }
    }
    held->column_count = count;
}

void compact_timeline_add(struct compact_timeline *timeline, const struct page *page,
                          const struct turned_table *turned)
{
    const struct table *const table = page->table;
    struct grid *const held = &timeline->held;

    if (!table->column_count)
        return;
    if (continues_held(timeline, table, &turned->grid)) {
        hold_columns(held, &turned->grid, turned->leading_count);
    } else {
        /* The heading names the only column of CPUs. */
        const bool has_names = by_is_key(table->by) || table->column_count > 1;

        compact_timeline_flush(timeline, page->stream);
        hold_times(timeline, page, &turned->grid);
        hold_columns(held, &turned->grid, !has_names);
        held->label_count += has_names;
    }
    timeline->is_by_key = by_is_key(table->by);
    timeline->needs_total |= turned->needs_total;
}

static bool has_same_titles(const struct compact_timeline *timeline)
{
    const struct grid *const held = &timeline->held;
    bool is_same = timeline->titles.count == held->column_count;

    for (size_t i = 0; is_same && i < held->column_count; i++)
        is_same = strcmp(timeline->titles.names[i], held->rows[0].cells[i].text) == 0;
    return is_same;
}

static size_t likely_width(const struct compact_timeline *timeline, size_t column)
{
    const struct grid_cell *const cell = &timeline->held.rows[1].cells[column];

    if (column == 0)
        return timeline->time_form == TIME_OF_DAY ? 0 : LIKELY_TIME_WIDTH;
    if (column < timeline->held.label_count)
        return timeline->is_by_key ? LIKELY_KEY_WIDTH : 0;
    return cell->is_measured || cell->is_number ? LIKELY_VALUE_WIDTH : LIKELY_DETAIL_WIDTH;
}

/* Forgets the earlier intervals, whose columns were others. */
static void start_columns(struct compact_timeline *timeline)
{
    struct arena *const arena = &timeline->arena;
    const size_t count = timeline->held.column_count;

    arena_free(arena);
    timeline->titles = (struct name_list){ARENA_NEW(arena, const char *, count), count};
    timeline->scales = ARENA_NEW(arena, struct number_scale, count);
    timeline->needs = ARENA_NEW(arena, struct column_need, count);
    timeline->layout = (struct layout){0};
    for (size_t i = 0; i < count; i++) {
        timeline->titles.names[i] = arena_strdup(arena, timeline->held.rows[0].cells[i].text);
        timeline->needs[i].likely_width = likely_width(timeline, i);
    }
}

/* Keeps the layout as long as the lines fit it. Returns whether it is new. */
static bool update_layout(struct compact_timeline *timeline, size_t width)
{
    const struct grid *const held = &timeline->held;
    struct grid titled = *held;

    if (timeline->layout.columns && timeline->layout.line_width == width &&
        layout_holds(&timeline->layout, held, timeline->needs))
        return false;
    arena_free(&timeline->layout_arena);
    titled.arena = &timeline->layout_arena;
    timeline->layout = layout_fit(&titled, timeline->needs, width);
    return true;
}

/* Writes a part of each block. Under a common heading, the blocks after the first are numbered. */
static void write_blocks(struct line_writer writer, bool with_titles, bool with_rows)
{
    const struct grid *const grid = writer.grid;

    for (size_t first = grid->label_count, end = 0, block = 1; first < grid->column_count;
         first = end) {
        if (with_titles)
            end = lines_write_titles(&writer, first);
        if (with_rows)
            end = lines_write_rows(&writer, first);
        if (with_titles != with_rows)
            writer.continuation = arena_printf(grid->arena, "(%zu)", ++block);
    }
}

void compact_timeline_flush(struct compact_timeline *timeline, FILE *stream)
{
    struct grid *const held = &timeline->held;
    const struct line_writer writer = {stream, tty_has_colours(stream), held,
                                       .layout = &timeline->layout};

    if (!held->row_count)
        return;
    if (held->rows[held->row_count - 1].starts_part && !timeline->needs_total)
        held->row_count--; /* That line is the Total. */
    if (!has_same_titles(timeline))
        start_columns(timeline);
    for (size_t i = 0; i < held->column_count; i++) {
        numbers_format_column(held, i, &timeline->scales[i]);
        column_need_add(&timeline->needs[i], held, i);
    }

    const bool is_new = update_layout(timeline, tty_width(stream));
    /* Blocks of many lines each would soon be far from a common heading. */
    const bool titles_each_block = timeline->layout.block_count > 1 && held->label_count > 1;

    if (is_new && !titles_each_block)
        write_blocks(writer, true, false);
    write_blocks(writer, titles_each_block, true);
    arena_free(&timeline->held_arena);
    *held = (struct grid){0};
}

void compact_timeline_finish(struct compact_timeline *timeline, FILE *stream)
{
    compact_timeline_flush(timeline, stream);
    arena_free(&timeline->layout_arena);
    arena_free(&timeline->arena);
    *timeline = (struct compact_timeline){0};
}
