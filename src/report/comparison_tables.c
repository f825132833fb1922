/* A comparison for people: a table for each pair or, for many inputs, one of the series. */
#include <math.h>

#include "percore/base/sysfs.h"
#include "percore/base/text.h"
#include "style.h"
#include "writers.h"

enum {
    MOST_PAIRED_INPUTS = 3,
    MOST_STEPS = 10,
    MOST_NAMES = 8,
};

#define LEFT_OUT "Left out, as only one side has a Total"
#define ESTIMATED "~ Estimated, as counted for only part of the time"

struct section {
    struct arena *arena;
    const struct comparison *comparison;
    const struct style *style;
    FILE *stream;
    struct name_list notes; /* for under the next grid */
};

/* The names of the rows of which something is to be said. */
struct short_list {
    const char *names;
    size_t count;
};

static void write_line(const struct section *section, const char *start, const char *text,
                       const char *end)
{
    fputs(start, section->stream);
    section->style->write_text(text_printable(section->arena, text), section->stream);
    fputs(end, section->stream);
}

static void write_section(struct section *section, const char *heading, const struct grid *grid)
{
    const struct style *const style = section->style;

    write_line(section, style->heading_start, heading, style->heading_end);
    style->write_grid(grid, section->stream);
    fputs(section->notes.count ? style->footnotes_start : "", section->stream);
    for (size_t i = 0; i < section->notes.count; i++)
        write_line(section, style->item_start, section->notes.names[i], "\n");
    fputc('\n', section->stream);
    section->notes = (struct name_list){0};
}

static void add_note(struct section *section, const char *text)
{
    *ARENA_PUSH(section->arena, section->notes.names, section->notes.count) = text;
}

static void mention(const struct section *section, struct short_list *mention, const char *name)
{
    if (mention->count++ < MOST_NAMES)
        mention->names = text_join(section->arena, mention->names, ", ", name);
}

static void note_rows(struct section *section, const char *what, const struct short_list *rows)
{
    const char *const rest =
        rows->count > MOST_NAMES
            ? arena_printf(section->arena, " and %zu more", rows->count - MOST_NAMES)
            : "";

    if (rows->count)
        add_note(section, arena_printf(section->arena, "%s: %s%s", what, rows->names, rest));
}

static const char *mark_of(const struct change *change)
{
    return change_is_estimate(change) ? "~" : "";
}

static void note_unknown_noise(struct section *section, bool has_single_run)
{
    add_note(section, has_single_run
                          ? "With one run, noise is unknown; it takes two or more of each input."
                          : "Noise is unknown for a row that only one run has, or whose spread the "
                            "file does not give.");
}

static struct grid start_grid(const struct section *section, const char *const *titles,
                              size_t count, size_t label_count)
{
    struct grid grid = {.arena = section->arena, .column_count = count, .label_count = label_count};

    grid_add_row(&grid, "");
    for (size_t i = 0; i < count; i++)
        grid_add_text(&grid, titles[i]);
    return grid;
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

/* Large counts are rounded: the fraction of their mean says nothing. */
static void add_mean(struct grid *grid, struct moments moments)
{
    if (moments.count > 0)
        grid_add_number(grid, fabs(moments.mean) < 1e6 ? moments.mean : round(moments.mean));
    else
        grid_add_text(grid, "-");
}

static void add_change(struct grid *grid, const struct change *change)
{
    const struct estimate *const fraction = &change->fraction;

    add_mean(grid, change->base);
    add_mean(grid, change->other);
    if (isnan(fraction->value))
        grid_add_text(grid, "-");
    else
        grid_add_number_text(grid, arena_printf(grid->arena, "%+.2f", 100 * fraction->value));
    if (isnan(fraction->low) || isnan(fraction->high))
        grid_add_text(grid, "-");
    else
        grid_add_number_text(grid, arena_printf(grid->arena, "%+.2f to %+.2f", 100 * fraction->low,
                                                100 * fraction->high));
    grid_add_text(grid, direction_names[change->direction]);
}

#define CHANGE_TITLES "Base", "Value", "Change [%]", "95 % interval", "Verdict"

static void write_pair(struct section *section, size_t input)
{
    static const char *const titles[] = {"Event or metric", CHANGE_TITLES};
    const struct comparison *const comparison = section->comparison;
    const struct summary *const base = comparison->inputs[0];
    const struct summary *const other = comparison->inputs[input];
    struct grid grid = start_grid(section, titles, COUNT_OF(titles), 1);
    struct short_list left_out = {0}, estimated = {0};
    bool has_unknown = false;

    for (size_t row = 0; row < comparison->row_count; row++) {
        const struct change found = comparison_change(comparison, input, row), *const change =
                                                                                   &found;

        if (!change_has_values(change)) {
            if (change->base.count > 0 || change->other.count > 0)
                mention(section, &left_out, change->row->name);
            continue;
        }
        has_unknown |= change->direction == DIRECTION_UNKNOWN;
        if (change_is_estimate(change))
            mention(section, &estimated, change->row->name);
        grid_add_row(&grid, mark_of(change));
        grid_add_text(&grid, title_of(section->arena, change->row));
        add_change(&grid, change);
    }
    if (has_unknown)
        note_unknown_noise(section, base->run_count == 1 || other->run_count == 1);
    note_rows(section, ESTIMATED, &estimated);
    note_rows(section, LEFT_OUT, &left_out);
    write_section(section,
                  arena_printf(section->arena, "%s against %s",
                               describe_input(section->arena, other),
                               describe_input(section->arena, base)),
                  &grid);
}

/* "+3.20 +-1.10 higher", or only the change where its noise is unknown. */
static void add_short_change(struct grid *grid, const struct change *change)
{
    const struct estimate *const fraction = &change->fraction;

    if (!change_has_values(change))
        grid_add_text(grid, "-");
    else if (isnan(fraction->value))
        grid_add_text(grid, "from 0");
    else if (isnan(fraction->high))
        grid_add_number_text(grid, arena_printf(grid->arena, "%+.2f", 100 * fraction->value));
    else
        grid_add_number_text(grid,
                             arena_printf(grid->arena, "%+.2f +-%.2f %6s", 100 * fraction->value,
                                          100 * (fraction->high - fraction->value),
                                          direction_names[change->direction]));
}

/* What a row has, over all inputs. */
struct row_survey {
    bool is_anywhere, is_compared, has_estimate;
};

static struct row_survey survey_row(const struct comparison *comparison, size_t row)
{
    struct row_survey survey = {0};

    for (size_t input = 0; input < comparison->input_count; input++) {
        const struct change change = comparison_sides(comparison, input, row);

        survey.is_anywhere |= change.other.count > 0;
        survey.is_compared |= input && change_has_values(&change);
        survey.has_estimate |= change_is_estimate(&change);
    }
    return survey;
}

static const char *mark_of_input(const struct comparison *comparison, size_t input,
                                 const size_t *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct change change = comparison_sides(comparison, input, rows[i]);

        if (change_is_estimate(&change))
            return mark_of(&change);
    }
    return "";
}

static void write_series(struct section *section)
{
    const struct comparison *const comparison = section->comparison;
    const char **const titles = ARENA_NEW(section->arena, const char *, comparison->row_count + 2);
    size_t *const shown = ARENA_NEW(section->arena, size_t, comparison->row_count);
    size_t shown_count = 0;
    struct short_list left_out = {0}, estimated = {0};
    bool has_unknown = false, has_single_run = false;

    titles[0] = "Input";
    titles[1] = "Runs";
    for (size_t row = 0; row < comparison->row_count; row++) {
        const struct row_survey survey = survey_row(comparison, row);

        if (survey.is_compared) {
            titles[2 + shown_count] = title_of(section->arena, comparison->rows[row]);
            shown[shown_count++] = row;
            if (survey.has_estimate)
                mention(section, &estimated, comparison->rows[row]->name);
        } else if (survey.is_anywhere) {
            mention(section, &left_out, comparison->rows[row]->name);
        }
    }

    struct grid grid = start_grid(section, titles, 2 + shown_count, 2);

    for (size_t input = 0; input < comparison->input_count; input++) {
        grid_add_row(&grid, mark_of_input(comparison, input, shown, shown_count));
        grid_add_text(&grid, comparison->inputs[input]->label);
        grid_add_number_text(&grid, count_runs(section->arena, comparison->inputs[input]));
        has_single_run |= comparison->inputs[input]->run_count == 1;
        for (size_t i = 0; i < shown_count; i++) {
            const struct change found = comparison_change(comparison, input, shown[i]),
                                *const change = &found;

            has_unknown |= change_has_values(change) && change->direction == DIRECTION_UNKNOWN;
            if (input)
                add_short_change(&grid, change);
            else
                add_mean(&grid, change->base);
        }
    }
    if (has_unknown)
        note_unknown_noise(section, has_single_run);
    note_rows(section, ESTIMATED, &estimated);
    note_rows(section, LEFT_OUT, &left_out);
    write_section(section, "The first input, then each change from it in % with its 95 % interval",
                  &grid);
}

static void write_steps(struct section *section)
{
    static const char *const titles[] = {"Event or metric", "From", "To", CHANGE_TITLES};
    const struct comparison *const comparison = section->comparison;
    struct grid grid = start_grid(section, titles, COUNT_OF(titles), 1);
    struct short_list estimated = {0};

    for (size_t i = 0; i < comparison->step_count && i < MOST_STEPS; i++) {
        const struct series_step *const step = &comparison->steps[i];

        if (change_is_estimate(&step->change))
            mention(section, &estimated, step->change.row->name);
        grid_add_row(&grid, mark_of(&step->change));
        grid_add_text(&grid, title_of(section->arena, step->change.row));
        grid_add_text(&grid, comparison->inputs[step->input - 1]->label);
        grid_add_text(&grid, comparison->inputs[step->input]->label);
        add_change(&grid, &step->change);
    }
    note_rows(section, ESTIMATED, &estimated);
    write_section(section, "The largest steps from one input to the next", &grid);
}

void write_comparison_tables(struct arena *arena, const struct comparison *comparison,
                             const struct report *report)
{
    struct section section = {arena, comparison,
                              report->format == FORMAT_MARKDOWN ? &markdown_style : &box_style,
                              .stream = report->stream};

    if (comparison->input_count > MOST_PAIRED_INPUTS)
        write_series(&section);
    else
        for (size_t input = 1; input < comparison->input_count; input++)
            write_pair(&section, input);
    if (comparison->step_count)
        write_steps(&section);
}
