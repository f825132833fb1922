#include "layout.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/index.h"
#include "percore/base/text.h"
#include "percore/group/label.h"

#define CUT_MARK ".."
#define PUNCTUATION "_.-:/,"

enum {
    LEAST_TASK_NAME_WIDTH = 16,
    LEAST_NAME_WIDTH = 32,
    MOST_TITLE_LINES = 3,
};

enum title_form {
    TITLE_IN_ONE_LINE,
    TITLE_IN_WORDS,
    TITLE_IN_SHORT_WORDS, /* They may also end at punctuation. */
};

/* The first of these that needs the fewest blocks is taken. */
static const struct squeeze {
    enum title_form titles;
    uint8_t gap;
    bool keeps_room; /* Columns get their likely width, and not only what is left over. */
    bool cuts_names;
} squeezes[] = {
    {TITLE_IN_ONE_LINE, 2, true, false},    {TITLE_IN_WORDS, 2, true, false},
    {TITLE_IN_SHORT_WORDS, 2, true, false}, {TITLE_IN_SHORT_WORDS, 1, false, false},
    {TITLE_IN_SHORT_WORDS, 1, false, true},
};

void column_need_add(struct column_need *need, const struct grid *grid, size_t column)
{
    for (size_t row = 1; row < grid->row_count; row++) {
        const struct grid_cell *const cell = &grid->rows[row].cells[column];

        need->width = MAX(need->width, text_width(cell->text));
        need->has_numbers |= cell->is_number || cell->is_measured;
    }
}

const char *layout_cut_name(struct arena *arena, const char *name, size_t width)
{
    size_t rest_width = text_width(name), head_width = 0;
    const char *tail = name;

    if (rest_width <= width)
        return name;
    while (head_width + 1 < (width - strlen(CUT_MARK)) / 2)
        head_width += (size_t)text_next(&tail).cells;

    const int head_bytes = (int)(tail - name);

    for (rest_width -= head_width; head_width + strlen(CUT_MARK) + rest_width > width;)
        rest_width -= (size_t)text_next(&tail).cells;
    return arena_printf(arena, "%.*s" CUT_MARK "%s", head_bytes, name, tail);
}

/* Whether two different names of a column would look alike if they were cut to a width. */
static bool cut_names_collide(const struct grid *grid, size_t column, size_t width)
{
    struct arena arena = {0};
    struct name_index wholes = {0};
    bool collide = false;

    for (size_t row = 1; row < grid->row_count && !collide; row++) {
        const char *const name = grid->rows[row].cells[column].text;
        void **const whole = name_index_slot(&arena, &wholes, layout_cut_name(&arena, name, width));

        collide = *whole && strcmp(*whole, name) != 0;
        *whole = (void *)name;
    }
    arena_free(&arena);
    return collide;
}

/* Returns the least width at which names stay apart, which may be more than a line. */
static size_t least_name_width(const struct grid *grid, size_t column, size_t line_width)
{
    size_t width = MIN(grid->has_task_names ? LEAST_TASK_NAME_WIDTH : LEAST_NAME_WIDTH,
                       MAX(line_width / 2, LEAST_TASK_NAME_WIDTH));

    /* The steps grow, so that very long names take few. */
    while (cut_names_collide(grid, column, width))
        width += 1 + width / LEAST_NAME_WIDTH;
    return width;
}

static struct name_list fold(struct arena *arena, const char *title, size_t width,
                             const char *breaks)
{
    struct name_list lines = {0};

    while (*title)
        *ARENA_PUSH(arena, lines.names, lines.count) = text_take_line(arena, &title, width, breaks);
    return lines;
}

static size_t widest(struct name_list lines, size_t width)
{
    for (size_t i = 0; i < lines.count; i++)
        width = MAX(width, text_width(lines.names[i]));
    return width;
}

/* Sets a column's title, and widens the column for it. */
static void lay_title(struct arena *arena, struct laid_column *column, const char *title,
                      enum title_form form)
{
    const char *const unit = form == TITLE_IN_ONE_LINE ? NULL : strstr(title, " [");
    const char *const breaks = form == TITLE_IN_SHORT_WORDS ? PUNCTUATION : "";
    const char *name = unit ? arena_strndup(arena, title, (size_t)(unit - title)) : title;

    if (form == TITLE_IN_SHORT_WORDS)
        name = short_title(name, false);
    column->unit = arena_strdup(arena, unit ? unit + 1 : "");
    column->width =
        MAX(column->width, text_width(form == TITLE_IN_ONE_LINE ? title : column->unit));
    column->width = widest(fold(arena, name, 0, breaks), column->width);
    column->width = MAX(column->width, text_width(name) / MOST_TITLE_LINES);
    while ((column->title_lines = fold(arena, name, column->width, breaks)).count >
           MOST_TITLE_LINES)
        column->width++;
}

/* Marks where the blocks start. A block has at least one column, even if that is too wide. */
static void wrap(struct layout *layout, const struct grid *grid, size_t width)
{
    size_t labels_width = 0, used = 0;

    for (size_t i = 0; i < grid->label_count; i++)
        labels_width += (i ? layout->gap : 0) + layout->columns[i].width;
    for (size_t i = grid->label_count; i < grid->column_count; i++) {
        struct laid_column *const column = &layout->columns[i];

        column->starts_block = !used || (width && used + layout->gap + column->width > width);
        used = (column->starts_block ? labels_width : used) + layout->gap + column->width;
        layout->block_count += column->starts_block;
        layout->overflow_count += width && used > width;
    }
}

static struct layout lay_out(const struct grid *grid, const struct column_need *needs, size_t width,
                             const struct squeeze *squeeze, const size_t *name_widths)
{
    struct layout layout = {ARENA_NEW(grid->arena, struct laid_column, grid->column_count),
                            .line_width = width, .gap = squeeze->gap};

    for (size_t i = 0; i < grid->column_count; i++) {
        struct laid_column *const column = &layout.columns[i];

        column->is_right = needs[i].has_numbers;
        column->width = MAX(needs[i].width, squeeze->keeps_room ? needs[i].likely_width : 0);
        if (name_widths && !column->is_right)
            column->width = MIN(column->width, name_widths[i]);
        lay_title(grid->arena, column, grid->rows[0].cells[i].text, squeeze->titles);
    }
    wrap(&layout, grid, width);
    return layout;
}

static bool is_better(const struct layout *a, const struct layout *b)
{
    return a->overflow_count != b->overflow_count ? a->overflow_count < b->overflow_count
                                                  : a->block_count < b->block_count;
}

/* Cuts the names as far as they may be, and then gives back what causes no further wrapping. */
static struct layout lay_out_cut(const struct grid *grid, const struct column_need *needs,
                                 size_t width, const struct squeeze *squeeze)
{
    size_t *const name_widths = ARENA_NEW(grid->arena, size_t, grid->column_count);

    for (size_t i = 0; i < grid->column_count; i++)
        name_widths[i] = needs[i].has_numbers ? 0 : least_name_width(grid, i, width);

    struct layout best = lay_out(grid, needs, width, squeeze, name_widths);

    for (size_t floor = LEAST_TASK_NAME_WIDTH + 1; floor < width; floor++) {
        for (size_t i = 0; i < grid->column_count; i++)
            name_widths[i] = MAX(name_widths[i], floor);

        const struct layout wider = lay_out(grid, needs, width, squeeze, name_widths);

        if (is_better(&best, &wider))
            break;
        best = wider;
    }
    return best;
}

/* Shares what is left of a single block's line among the columns that are likely to grow. */
static void share_room(struct layout *layout, const struct grid *grid,
                       const struct column_need *needs)
{
    size_t used = (grid->column_count - 1) * layout->gap, before = 0;

    for (size_t i = 0; i < grid->column_count; i++)
        used += layout->columns[i].width;
    while (used != before) {
        before = used;
        for (size_t i = 0; i < grid->column_count && used < layout->line_width; i++) {
            const bool grows = layout->columns[i].width < needs[i].likely_width;

            layout->columns[i].width += grows;
            used += grows;
        }
    }
}

struct layout layout_fit(const struct grid *grid, const struct column_need *needs, size_t width)
{
    struct layout best = lay_out(grid, needs, width, squeezes, NULL);

    for (const struct squeeze *squeeze = squeezes + 1;
         squeeze < squeezes + COUNT_OF(squeezes) && (best.block_count > 1 || best.overflow_count);
         squeeze++) {
        const struct layout next = squeeze->cuts_names ? lay_out_cut(grid, needs, width, squeeze)
                                                       : lay_out(grid, needs, width, squeeze, NULL);

        if (is_better(&next, &best))
            best = next;
    }
    share_room(&best, grid, needs);
    return best;
}

bool layout_holds(const struct layout *layout, const struct grid *grid,
                  const struct column_need *needs)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        const size_t width = layout->columns[i].width;
        const bool may_be_cut = layout->line_width && !needs[i].has_numbers;

        if (needs[i].width > width &&
            !(may_be_cut && width >= least_name_width(grid, i, layout->line_width)))
            return false;
    }
    return true;
}
