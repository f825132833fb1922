#include "remarks.h"

#include <math.h>
#include <string.h>

#include "lines.h"
#include "percore/base/text.h"
#include "percore/base/tty.h"
#include "report/footnotes.h"

/* A timeline may never end, so it keeps only so many. */
enum {
    MOST_FOOTNOTES = 32,
    MOST_FINDINGS = 100,
    END_BYTES = 32,
};

/* A finding with the sentence of the first interval in which it held. */
struct seen_finding {
    const char *identity; /* It stays the same while the figures in the sentence change. */
    const char *text;
    char first_end[END_BYTES], last_end[END_BYTES]; /* of intervals */
    uint64_t last_ns;
    size_t interval_count; /* 0 outside a timeline */
};

static void add_footnotes(struct remarks *remarks, struct name_list lines)
{
    struct name_list *const known = &remarks->footnotes;

    for (size_t i = 0; i < lines.count && known->count < MOST_FOOTNOTES; i++) {
        size_t twin = 0;

        while (twin < known->count && strcmp(known->names[twin], lines.names[i]) != 0)
            twin++;
        if (twin == known->count)
            *ARENA_PUSH(&remarks->arena, known->names, known->count) =
                arena_strdup(&remarks->arena, lines.names[i]);
    }
}

/* Whether the user has just read why some rows cannot be measured, and they are all that lack. */
static bool was_told_of_absent_rows(const struct page *page, enum row_kind kind)
{
    const struct table *const table = page->table;

    for (size_t i = 0; i < table->row_count[kind]; i++)
        if (!row_has_value(&table->rows[kind][i]) &&
            absence_may_end(table->rows[kind][i].stats[STAT_TOTAL].absence))
            return false;
    return table->group->missing && tty_width(page->stream) && tty_width(stderr);
}

static struct name_list append_rows(struct remarks *remarks, struct name_list lines,
                                    const struct page *page, enum row_kind kind)
{
    remarks->most_uncounted = fmax(remarks->most_uncounted, 1 - least_coverage(page->table, kind));
    lines = footnotes_append_meanings(page->arena, lines, page->table, kind);
    if (page->type != REPORT_INTERVAL && !was_told_of_absent_rows(page, kind))
        footnote_add(page->arena, &lines, "Left out",
                     list_absent_rows(page->arena, page->table, kind));
    return lines;
}

static void add_signs(struct remarks *remarks, const struct table *table, const struct grid *grid)
{
    for (const struct grid_row *row = grid->rows; row < grid->rows + grid->row_count; row++) {
        for (const struct grid_cell *cell = row->cells; cell < row->cells + row->filled; cell++) {
            remarks->has_estimates |= cell->is_estimate;
            if (cell->absence && *absence_signs[cell->absence])
                remarks->absence_meanings[cell->absence] = absence_meaning(table, cell->absence);
        }
    }
}

static struct seen_finding *find_or_add(struct remarks *remarks, const struct page *page,
                                        const struct finding *finding)
{
    struct arena *const arena = &remarks->arena;
    const char *const identity =
        page->type == REPORT_INTERVAL ? finding_identity(page->arena, finding) : finding->text;

    for (size_t i = 0; i < remarks->finding_count; i++)
        if (strcmp(remarks->findings[i].identity, identity) == 0)
            return &remarks->findings[i];
    if (page->type == REPORT_INTERVAL && remarks->finding_count == MOST_FINDINGS)
        return NULL;

    struct seen_finding *const seen = ARENA_PUSH(arena, remarks->findings, remarks->finding_count);

    *seen = (struct seen_finding){arena_strdup(arena, identity),
                                  .text = arena_strdup(arena, finding->text)};
    return seen;
}

static void add_finding(struct remarks *remarks, const struct page *page,
                        const struct finding *finding, const char *end)
{
    struct seen_finding *const seen = find_or_add(remarks, page, finding);

    remarks->has_more_findings |= !seen;
    /* Each group of an interval has the finding. */
    if (!seen || !end || (seen->interval_count && seen->last_ns == page->table->to_ns))
        return;
    if (!seen->interval_count++)
        snprintf(seen->first_end, END_BYTES, "%s", end);
    snprintf(seen->last_end, END_BYTES, "%s", end);
    seen->last_ns = page->table->to_ns;
}

void remarks_add(struct remarks *remarks, const struct page *page,
                 const struct turned_table *turned, const char *end)
{
    struct name_list lines = turned->notes;

    if (turned->shows_events)
        lines = append_rows(remarks, lines, page, ROW_EVENT);
    lines = append_rows(remarks, lines, page, ROW_METRIC);
    /* These have figures, which would be those of an interval that they do not name. */
    if (page->type != REPORT_INTERVAL)
        lines = footnotes_append_key_notes(page->arena, lines, page->table);
    add_footnotes(remarks, lines);
    add_signs(remarks, page->table, &turned->grid);
    for (size_t i = 0; i < page->table->finding_count; i++)
        add_finding(remarks, page, &page->table->findings[i], end);
}

/* Returns a text such as "~ estimated; off: the CPU was offline", or NULL. */
static const char *legend_of(struct remarks *remarks)
{
    struct arena *const arena = &remarks->arena;
    const char *legend = remarks->has_estimates ? "~ estimated" : NULL;

    if (legend && remarks->most_uncounted > 0)
        legend = arena_printf(arena, "%s, counted for at least %g %% of the time", legend,
                              100 * (1 - remarks->most_uncounted));
    for (enum absence absence = 0; absence < ABSENCE_COUNT; absence++)
        if (remarks->absence_meanings[absence])
            legend = text_join(arena, legend, "; ",
                               arena_printf(arena, "%s %s", absence_signs[absence],
                                            remarks->absence_meanings[absence]));
    return legend;
}

void remarks_write_footnotes(struct remarks *remarks, FILE *stream)
{
    const char *const legend = legend_of(remarks);

    if (legend)
        lines_write_paragraph(legend, TONE_PLAIN, stream);
    for (size_t i = 0; i < remarks->footnotes.count; i++)
        lines_write_paragraph(remarks->footnotes.names[i], TONE_PLAIN, stream);
    *remarks = (struct remarks){remarks->arena, .findings = remarks->findings,
                                .finding_count = remarks->finding_count,
                                .has_more_findings = remarks->has_more_findings};
}

static const char *describe_when(struct arena *arena, const struct seen_finding *seen)
{
    const char *const first = arena_printf(arena, " at %s", seen->first_end);

    if (seen->interval_count <= 1)
        return seen->interval_count ? first : "";
    return arena_printf(arena, "%s, and in %zu more interval%s up to %s", first,
                        seen->interval_count - 1, seen->interval_count > 2 ? "s" : "",
                        seen->last_end);
}

void remarks_write_findings(struct remarks *remarks, FILE *stream)
{
    struct arena *const arena = &remarks->arena;

    for (size_t i = 0; i < remarks->finding_count; i++)
        lines_write_paragraph(arena_printf(arena, "Finding%s: %s",
                                           describe_when(arena, &remarks->findings[i]),
                                           remarks->findings[i].text),
                              TONE_FINDING, stream);
    if (remarks->has_more_findings)
        lines_write_paragraph("There were more findings; --format json has those of each interval.",
                              TONE_FINDING, stream);
    arena_free(arena);
    *remarks = (struct remarks){0};
}
