#include "html.h"

#include <stdlib.h>
#include <string.h>

#include "markup.h"
#include "parts.h"
#include "percore/base/index.h"
#include "percore/metric/comparison.h"
#include "report/compact/compact.h"
#include "report/comparison_tables.h"
#include "report/footnotes.h"
#include "timeline_part.h"

enum {
    STORED_BUCKET_LIMIT = 256,
    FEWEST_BUCKETS = 2, /* One bucket says no more than a table. */
};

/* Tables of single intervals, as a file of JSON may hold, are gathered in a timeline per group. */
struct gathered_intervals {
    struct arena arena;
    struct name_index by_group, findings;
    struct timeline **timelines;
    size_t timeline_count;
    uint64_t from_ns; /* of the last table */
};

static void begin_page(const struct page *page)
{
    if (page->is_first)
        *page->written_bytes += markup_write_head(page->stream);
}

static void write_part(const struct page *page, json_t *part)
{
    *page->written_bytes += markup_write_part(part, page->stream);
}

/* Some viewers of attachments run no scripts. They get the text of the compact format. */
static void write_fallback(const struct page *page, void (*writer)(const struct page *))
{
    struct page plain = *page;
    char *text = NULL;
    size_t length = 0;
    void *state = NULL;

    plain.stream = must_have(open_memstream(&text, &length));
    plain.style = &compact_style;
    plain.state = &state;
    writer(&plain);
    if (state)
        compact_finish(state, plain.stream);
    fclose(plain.stream);
    *page->written_bytes += markup_write_fallback(must_have(text), page->stream);
    free(text);
}

static void write_timeline(const struct timeline_content *timeline, FILE *stream,
                           size_t *written_bytes)
{
    if (timeline->bucket_count >= FEWEST_BUCKETS)
        *written_bytes += markup_write_part(part_of_timeline(timeline), stream);
}

void html_finish(void *state, FILE *stream)
{
    struct gathered_intervals *const gathered = state;

    for (size_t i = 0; i < gathered->timeline_count; i++) {
        write_timeline(timeline_end(gathered->timelines[i], NULL, STORED_BUCKET_LIMIT), stream,
                       &(size_t){0});
        timeline_free(gathered->timelines[i]);
    }
    arena_free(&gathered->arena);
    free(gathered);
}

static bool has_new_finding(struct gathered_intervals *gathered, const struct table *table)
{
    struct arena scratch = {0};
    bool has_new = false;

    for (size_t i = 0; i < table->finding_count; i++) {
        void **const seen = name_index_slot(&gathered->arena, &gathered->findings,
                                            finding_identity(&scratch, &table->findings[i]));

        has_new |= !*seen;
        *seen = gathered;
    }
    arena_free(&scratch);
    return has_new;
}

/* Returns whether the page needs the table itself: for what was measured, or for a finding. */
static bool gather(struct gathered_intervals *gathered, const struct table *table)
{
    void **const timeline =
        name_index_slot(&gathered->arena, &gathered->by_group, table->group->group->name);
    const bool is_first = !*timeline;

    if (is_first)
        *timeline = *ARENA_PUSH(&gathered->arena, gathered->timelines, gathered->timeline_count) =
            timeline_new((table->to_ns - table->from_ns) / 2, STORED_BUCKET_LIMIT);
    timeline_add_table(*timeline, table);
    gathered->from_ns = table->from_ns;
    return has_new_finding(gathered, table) || is_first;
}

void html_write_table(const struct page *page)
{
    const struct gathered_intervals *const gathered = *page->state;

    begin_page(page);
    if (gathered && (page->type != REPORT_INTERVAL || page->table->from_ns < gathered->from_ns)) {
        html_finish(*page->state, page->stream); /* Another run begins. */
        *page->state = NULL;
    }
    if (page->type == REPORT_INTERVAL) {
        *page->state = *page->state ?: must_have(calloc(1, sizeof(*gathered)));
        if (!gather(*page->state, page->table))
            return;
    }
    write_part(page, part_of_table(page));
    if (page->type != REPORT_RUN)
        write_fallback(page, compact_write_table);
}

void html_write_comparison(const struct page *page)
{
    begin_page(page);
    for (size_t input = 1; input < page->comparison->input_count; input++)
        write_part(page, part_of_comparison(page, input));
    write_fallback(page, comparison_tables_write);
}

void html_write_timeline(const struct page *page)
{
    begin_page(page);
    write_timeline(page->timeline, page->stream, page->written_bytes);
}

void html_write_list(const struct page *page)
{
    begin_page(page);
    write_part(page, part_of_list(page));
}
