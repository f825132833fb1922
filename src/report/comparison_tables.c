#include "comparison_tables.h"

#include <math.h>

#include "footnotes.h"
#include "percore/metric/comparison.h"
#include "style.h"

enum {
    MOST_PAIRED_INPUTS = 3,
    MOST_STEPS = 10,
};

#define CHANGE_TITLES "Base", "Value", "Change [%]", "95 % interval", "Verdict"

/* One grid, with what its footnotes will say. */
struct section {
    struct grid grid;
    struct short_list estimated, left_out; /* The names of rows. */
    bool has_unknown_noise, has_single_run;
};

static struct grid start_grid(const struct page *page, const char *const *titles, size_t count,
                              size_t label_count)
{
    struct grid grid = {.arena = page->arena, .column_count = count, .label_count = label_count};

    grid_add_row(&grid, "");
    for (size_t i = 0; i < count; i++)
        grid_add_text(&grid, titles[i]);
    return grid;
}

static void write_section(const struct page *page, const char *heading,
                          const struct section *section)
{
    struct arena *const arena = page->arena;
    struct name_list notes = {0};

    if (section->has_unknown_noise)
        *ARENA_PUSH(arena, notes.names, notes.count) =
            section->has_single_run
                ? "With one run, noise is unknown; it takes two or more of each input."
                : "Noise is unknown for a row that only one run has, or whose spread the file does "
                  "not give.";
    /* The values of keys are estimates for other reasons too. */
    footnote_add(arena, &notes,
                 page->comparison->inputs[0]->keys.count ? "~ Estimated" : FOOTNOTE_ESTIMATED,
                 short_list_text(arena, section->estimated));
    footnote_add(arena, &notes, "Left out, as only one side has a Total",
                 short_list_text(arena, section->left_out));
    style_write_heading(page, heading);
    style_write_grid(page, &section->grid, notes);
}

static const char *title_of(struct arena *arena, const struct summary_row *row)
{
    return *row->unit ? arena_printf(arena, "%s [%s]", row->name, row->unit) : row->name;
}

static const char *count_runs(struct arena *arena, const struct summary *summary)
{
    return summary->run_count == RUN_COUNT_UNKNOWN ? "several"
                                                   : arena_printf(arena, "%u", summary->run_count);
}

static const char *describe_input(struct arena *arena, const struct summary *summary)
{
    return arena_printf(arena, "%s (%s run%s)", summary->label, count_runs(arena, summary),
                        summary->run_count == 1 ? "" : "s");
}

/* Large means are rounded, as their fraction says nothing. */
static void add_mean(struct grid *grid, struct moments moments)
{
    const double mean = moments_mean(moments);

    grid_add_number(grid, fabs(mean) < 1e6 ? mean : round(mean));
}

static void start_change(struct section *section, const struct change *change)
{
    if (change_is_estimate(change))
        short_list_add(section->grid.arena, &section->estimated, change->row->name);
    grid_add_row(&section->grid, change_is_estimate(change) ? "~" : "");
    grid_add_text(&section->grid, title_of(section->grid.arena, change->row));
}

static void colour_last_cell(struct grid *grid, const struct change *change)
{
    static const enum tone tones[DIRECTION_COUNT] = {
        [DIRECTION_HIGHER] = TONE_HIGHER, [DIRECTION_LOWER] = TONE_LOWER};

    grid_last_cell(grid)->tone = tones[change->direction];
}

static void add_change(struct grid *grid, const struct change *change)
{
    const double percent = 100 * change->fraction.value;
    const double low = 100 * change->fraction.low, high = 100 * change->fraction.high;

    add_mean(grid, change->base);
    add_mean(grid, change->other);
    grid_add_number_text(grid, isnan(percent) ? NULL : arena_printf(grid->arena, "%+.2f", percent));
    colour_last_cell(grid, change);
    grid_add_number_text(grid, isnan(low) || isnan(high)
                                   ? NULL
                                   : arena_printf(grid->arena, "%+.2f to %+.2f", low, high));
    grid_add_text(grid, direction_names[change->direction]);
    colour_last_cell(grid, change);
}

static void write_pair(const struct page *page, size_t input)
{
    static const char *const titles[] = {"Event or metric", CHANGE_TITLES};
    const struct summary *const base = page->comparison->inputs[0];
    const struct summary *const other = page->comparison->inputs[input];
    struct section section = {.grid = start_grid(page, titles, COUNT_OF(titles), 1)};

    section.has_single_run = base->run_count == 1 || other->run_count == 1;
    for (size_t row = 0; row < page->comparison->row_count; row++) {
        const struct change change = comparison_change(page->comparison, input, row);

        if (change_has_values(&change)) {
            section.has_unknown_noise |= change.direction == DIRECTION_UNKNOWN;
            start_change(&section, &change);
            add_change(&section.grid, &change);
        } else if (change.base.count > 0 || change.other.count > 0) {
            short_list_add(page->arena, &section.left_out, change.row->name);
        }
    }
    write_section(page,
                  arena_printf(page->arena, "%s against %s", describe_input(page->arena, other),
                               describe_input(page->arena, base)),
                  &section);
}

/* Adds "+3.20 +-1.10 higher", or only the change if its noise is unknown. */
static void add_short_change(struct grid *grid, const struct change *change)
{
    const struct estimate *const fraction = &change->fraction;

    if (isnan(fraction->value))
        grid_add_text(grid, change_has_values(change) ? "from 0" : "-");
    else if (isnan(fraction->high))
        grid_add_number_text(grid, arena_printf(grid->arena, "%+.2f", 100 * fraction->value));
    else
        grid_add_number_text(grid,
                             arena_printf(grid->arena, "%+.2f +-%.2f %6s", 100 * fraction->value,
                                          100 * (fraction->high - fraction->value),
                                          direction_names[change->direction]));
    colour_last_cell(grid, change);
}

/* Whether any input of a series can be compared with the first in a row. Notes it for footnotes. */
static bool survey_row(const struct page *page, struct section *section,
                       const struct summary_row *row)
{
    struct summary *const *const inputs = page->comparison->inputs;
    bool is_anywhere = false, is_compared = false, has_estimate = false;

    for (size_t input = 0; input < page->comparison->input_count; input++) {
        const struct change change = change_of_totals(inputs[0], inputs[input], row);

        is_anywhere |= change.other.count > 0;
        is_compared |= input && change_has_values(&change);
        has_estimate |= change_is_estimate(&change);
    }
    if (is_compared && has_estimate)
        short_list_add(page->arena, &section->estimated, row->name);
    if (!is_compared && is_anywhere)
        short_list_add(page->arena, &section->left_out, row->name);
    return is_compared;
}

/* In a series, each input is a row of the grid, and each event or metric is a column. */
static void write_series(const struct page *page)
{
    const struct comparison *const comparison = page->comparison;
    const char **const titles = ARENA_NEW(page->arena, const char *, comparison->row_count + 2);
    size_t *const shown = ARENA_NEW(page->arena, size_t, comparison->row_count);
    size_t shown_count = 0;
    struct section section = {0};
    struct grid *const grid = &section.grid;

    titles[0] = "Input";
    titles[1] = "Runs";
    for (size_t row = 0; row < comparison->row_count; row++) {
        if (survey_row(page, &section, comparison->rows[row])) {
            titles[2 + shown_count] = title_of(page->arena, comparison->rows[row]);
            shown[shown_count++] = row;
        }
    }
    *grid = start_grid(page, titles, 2 + shown_count, 2);
    for (size_t input = 0; input < comparison->input_count; input++) {
        grid_add_row(grid, "");
        grid_add_text(grid, comparison->inputs[input]->label);
        grid_add_number_text(grid, count_runs(page->arena, comparison->inputs[input]));
        section.has_single_run |= comparison->inputs[input]->run_count == 1;
        for (size_t i = 0; i < shown_count; i++) {
            const struct change change = comparison_change(comparison, input, shown[i]);

            section.has_unknown_noise |=
                change_has_values(&change) && change.direction == DIRECTION_UNKNOWN;
            if (change_is_estimate(&change))
                grid->rows[grid->row_count - 1].mark = "~";
            if (input)
                add_short_change(grid, &change);
            else
                add_mean(grid, change.base);
        }
    }
    write_section(page, "The first input, then each change from it in % with its 95 % interval",
                  &section);
}

static void write_steps(const struct page *page)
{
    static const char *const titles[] = {"Event or metric", "From", "To", CHANGE_TITLES};
    const struct comparison *const comparison = page->comparison;
    struct section section = {.grid = start_grid(page, titles, COUNT_OF(titles), 1)};

    for (size_t i = 0; i < comparison->step_count && i < MOST_STEPS; i++) {
        const struct series_step *const step = &comparison->steps[i];

        start_change(&section, &step->change);
        grid_add_text(&section.grid, comparison->inputs[step->input - 1]->label);
        grid_add_text(&section.grid, comparison->inputs[step->input]->label);
        add_change(&section.grid, &step->change);
    }
    write_section(page, "The largest steps from one input to the next", &section);
}

void comparison_tables_write(const struct page *page)
{
    if (page->comparison->input_count > MOST_PAIRED_INPUTS)
        write_series(page);
    else
        for (size_t input = 1; input < page->comparison->input_count; input++)
            write_pair(page, input);
    if (page->comparison->step_count)
        write_steps(page);
}
