#include "compact.h"

#include <stdlib.h>
#include <string.h>

#include "percore/base/index.h"
#include "percore/base/text.h"
#include "percore/base/tty.h"
#include "percore/store/time_of_day.h"
#include "remarks.h"
#include "report/heading.h"
#include "timeline.h"
#include "tree.h"

/* A part is a window with the tables of all its groups, or the timeline of one run. */
struct compact {
    struct compact_timeline timeline;
    struct remarks remarks;

    struct arena arena; /* The rest describes the current part. */
    const char *label;  /* NULL if there is no part */
    bool is_timeline;
    struct name_index group_ends; /* for each group, the end of its last table in ns */
    uint64_t end_ns;
};

static void end_part(struct compact *compact, FILE *stream)
{
    compact_timeline_finish(&compact->timeline, stream);
    remarks_write_footnotes(&compact->remarks, stream);
    remarks_write_findings(&compact->remarks, stream);
    arena_free(&compact->arena);
    *compact = (struct compact){0};
}

static bool continues_part(const struct compact *compact, const struct page *page)
{
    const struct table *const table = page->table;
    const uint64_t *const end_ns = name_index_find(&compact->group_ends, table->group->group->name);

    if (!compact->label || strcmp(compact->label, table->schema->label ?: "") != 0 ||
        compact->is_timeline != (page->type == REPORT_INTERVAL))
        return false;
    if (compact->is_timeline)
        return !end_ns || *end_ns < table->to_ns;
    return !end_ns && compact->end_ns == table->to_ns;
}

static void join_part(struct compact *compact, const struct page *page)
{
    const struct table *const table = page->table;
    void **const end_ns =
        name_index_slot(&compact->arena, &compact->group_ends, table->group->group->name);

    *end_ns = *end_ns ?: ARENA_NEW(&compact->arena, uint64_t, 1);
    *(uint64_t *)*end_ns = compact->end_ns = table->to_ns;
    compact->label = compact->label ?: arena_strdup(&compact->arena, table->schema->label ?: "");
    compact->is_timeline = page->type == REPORT_INTERVAL;
}

/* Returns a text such as "the command in user mode, on AMD EPYC", or NULL if nothing is known. */
static const char *describe_setting(const struct page *page)
{
    static const char *const modes[MODE_COUNT] = {
        [MODE_USER] = "user mode only", [MODE_KERNEL] = "kernel mode only"};
    const struct schema *const schema = page->table->schema;
    const char *const parts[] = {
        schema->scope == SCOPE_UNKNOWN ? NULL : schema->target,
        modes[schema->mode],
        schema->machine->name,
        schema->origin ? arena_printf(page->arena, "from %s", schema->origin->tool) : NULL,
    };
    const char *text = NULL;

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i] && *parts[i])
            text = text_join(page->arena, text, ", ", parts[i]);
    return text;
}

/* The lines of a timeline leave out the name of its only column, and have no date. */
static const char *describe_timeline(const struct page *page)
{
    const struct table *const table = page->table;
    const char *const start = time_of_day_format(page->arena, table->schema, 0, true);
    const char *text =
        table->column_count == 1 && table->by < BY_ALL ? heading_column(page, 0, "CPU ") : NULL;

    return start
               ? text_join(page->arena, text, ", ", arena_printf(page->arena, "started %s", start))
               : text;
}

static bool fits_one_line(const char *text, const struct page *page)
{
    return text_width(text_printable(page->arena, text)) <= (tty_width(page->stream) ?: SIZE_MAX);
}

static void write_heading(const struct page *page)
{
    struct arena *const arena = page->arena;
    const char *const label = page->table->schema->label ?: "";
    const bool is_timeline = page->type == REPORT_INTERVAL;
    const char *const window = is_timeline ? describe_timeline(page) : heading_window(page);
    const char *const setting = page->is_first ? describe_setting(page) : NULL;
    /* A timeline's heading stands above all of its groups. */
    const char *text =
        is_timeline && page->table->schema->group_count > 1 && page->table->by != BY_IRQ
            ? "Timeline"
            : heading_subject(page);

    text = text_join(arena, *label ? label : NULL, ", ", text);
    text = window ? arena_printf(arena, "%s (%s)", text, window) : text;
    fputs(page->is_first ? "" : "\n", page->stream);
    if (setting && !fits_one_line(text_join(arena, text, ": ", setting), page)) {
        lines_write_paragraph(arena_printf(arena, "%s:", text), TONE_PLAIN, page->stream);
        text = NULL;
    }
    lines_write_paragraph(setting ? text_join(arena, text, ": ", setting) : text, TONE_PLAIN,
                          page->stream);
}

static void write_window(struct compact *compact, const struct page *page)
{
    const struct turned_table turned = tree_grid_suits(page->table)
                                           ? (struct turned_table){.grid = tree_grid_build(page)}
                                           : turned_build(page, TURNED_WHOLE);

    write_heading(page);
    lines_write_grid(&turned.grid, page->stream);
    remarks_add(&compact->remarks, page, &turned, NULL);
    remarks_write_footnotes(&compact->remarks, page->stream);
}

static void write_interval(struct compact *compact, const struct page *page)
{
    const struct turned_table turned = turned_build(page, TURNED_INTERVAL);

    if (!compact->label)
        write_heading(page);
    compact_timeline_add(&compact->timeline, page, &turned);
    remarks_add(&compact->remarks, page, &turned,
                compact_timeline_describe_end(&compact->timeline, page));
}

void compact_write_table(const struct page *page)
{
    *page->state = *page->state ?: must_have(calloc(1, sizeof(struct compact)));

    struct compact *const compact = *page->state;

    if (!continues_part(compact, page))
        end_part(compact, page->stream);
    (page->type == REPORT_INTERVAL ? write_interval : write_window)(compact, page);
    join_part(compact, page);
}

void compact_flush(void *state, FILE *stream)
{
    compact_timeline_flush(&((struct compact *)state)->timeline, stream);
}

void compact_finish(void *state, FILE *stream)
{
    end_part(state, stream);
    free(state);
}
