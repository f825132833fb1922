#include "percore/term/canvas.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"

_Static_assert(ROLE_COUNT <= 1 << ROLE_BITS, "a cell must hold any role");

#define BITS(value, count) ((uint32_t)(value) & ((1U << (count)) - 1))

void canvas_begin(struct canvas *canvas, int width, int height)
{
    const size_t bytes = (size_t)width * (size_t)height * sizeof(*canvas->cells);

    if (width != canvas->width || height != canvas->height)
        canvas->cells = must_have(realloc(canvas->cells, bytes));
    memset(canvas->cells, 0, bytes);
    canvas->width = width;
    canvas->height = height;
    canvas->collisions = 0;
    arena_free(&canvas->arena);
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->cells);
    arena_free(&canvas->arena);
}

/* Returns NULL, and counts a collision, for a position outside the canvas. */
static struct canvas_cell *cell_at(struct canvas *canvas, int x, int y)
{
    if (x >= 0 && x < canvas->width && y >= 0 && y < canvas->height)
        return &canvas->cells[y * canvas->width + x];
    canvas->collisions++;
    return NULL;
}

void canvas_put(struct canvas *canvas, int x, int y, enum role role, wchar_t character)
{
    struct canvas_cell *const cell = cell_at(canvas, x, y);

    if (!cell)
        return;
    canvas->collisions += cell->character != 0;
    *cell =
        (struct canvas_cell){BITS(character >> CHARACTER_BITS ? '?' : character, CHARACTER_BITS),
                             BITS(role, ROLE_BITS), cell->backdrop};
}

void canvas_fill(struct canvas *canvas, struct rect rect, enum role role, wchar_t character)
{
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x++)
            canvas_put(canvas, x, y, role, character);
}

void canvas_shade(struct canvas *canvas, struct rect rect, enum role backdrop)
{
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width && cell_at(canvas, x, y); x++)
            cell_at(canvas, x, y)->backdrop = BITS(backdrop, ROLE_BITS);
}

bool canvas_is_blank(const struct canvas *canvas, struct rect rect)
{
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x++)
            if (canvas->cells[y * canvas->width + x].character)
                return false;
    return true;
}

void canvas_make_way(struct canvas *canvas, struct rect rect)
{
    for (int i = 0; i < canvas->width * canvas->height; i++)
        canvas->cells[i] = (struct canvas_cell){canvas->cells[i].character, ROLE_BORDER, ROLE_TEXT};
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        struct canvas_cell *const line = &canvas->cells[(ptrdiff_t)y * canvas->width];
        int from = rect.x, to = rect.x + rect.width;

        /* Also erase any word or number that the edge cuts, as its rest would look whole. */
        while (from > 0 && line[from - 1].character && line[from - 1].character != ' ' &&
               (line[from - 1].character < 0x80 || line[from].character == WIDE_TAIL))
            from--;
        while (to < canvas->width && line[to].character && line[to].character != ' ' &&
               line[to].character < 0x80)
            to++;
        memset(line + from, 0, (size_t)(to - from) * sizeof(*line));
    }
}

static void put_if_blank(struct canvas *canvas, int x, int y, enum role role, enum frame_part part)
{
    if (!canvas->cells[y * canvas->width + x].character)
        canvas_put(canvas, x, y, role, canvas->glyphs->frame[part]);
}

void canvas_frame(struct canvas *canvas, struct rect rect, enum role role)
{
    const int right = rect.x + rect.width - 1, bottom = rect.y + rect.height - 1;

    put_if_blank(canvas, rect.x, rect.y, role, FRAME_TOP_LEFT);
    put_if_blank(canvas, right, rect.y, role, FRAME_TOP_RIGHT);
    put_if_blank(canvas, rect.x, bottom, role, FRAME_BOTTOM_LEFT);
    put_if_blank(canvas, right, bottom, role, FRAME_BOTTOM_RIGHT);
    for (int x = rect.x + 1; x < right; x++) {
        put_if_blank(canvas, x, rect.y, role, FRAME_ACROSS);
        put_if_blank(canvas, x, bottom, role, FRAME_ACROSS);
    }
    for (int y = rect.y + 1; y < bottom; y++) {
        put_if_blank(canvas, rect.x, y, role, FRAME_DOWN);
        put_if_blank(canvas, right, y, role, FRAME_DOWN);
    }
}

struct pen pen_at(struct canvas *canvas, struct rect rect, int line)
{
    const bool inside = line >= 0 && line < rect.height;

    return (struct pen){canvas, rect.x, rect.y + line, rect.x + (inside ? rect.width : 0)};
}

int pen_room(const struct pen *pen)
{
    return pen->end - pen->x;
}

void pen_skip(struct pen *pen, int cells)
{
    pen->x = MIN(pen->x + cells, pen->end);
}

/* Steps over a character. Outside a UTF-8 locale, only ASCII can be shown. */
static struct text_character next_character(const struct canvas *canvas, const char **text)
{
    const struct text_character character = text_next(text);

    return character.code < 0x80 || canvas->glyphs->unicode
               ? character
               : (struct text_character){.code = '?', .cells = 1};
}

/* Returns the end of as much text as fits in `*width` cells, and sets `*width` to its width. */
static const char *fit(const struct canvas *canvas, const char *text, int *width)
{
    int used = 0;

    for (const char *next = text; *text; text = next) {
        const int cells = next_character(canvas, &next).cells;

        if (used + cells > *width)
            break;
        used += cells;
    }
    *width = used;
    return text;
}

int canvas_text_width(struct canvas *canvas, const char *text)
{
    int width = INT_MAX;

    fit(canvas, text, &width);
    return width;
}

static void draw(struct pen *pen, enum role role, const char *text, const char *end)
{
    while (text < end) {
        const struct text_character character = next_character(pen->canvas, &text);

        for (int i = 0; i < character.cells; i++)
            canvas_put(pen->canvas, pen->x++, pen->y, role, i ? WIDE_TAIL : character.code);
    }
}

bool pen_whole(struct pen *pen, enum role role, const char *text)
{
    int width = pen_room(pen);
    const char *const end = fit(pen->canvas, text, &width);

    if (!*end)
        draw(pen, role, text, end);
    return !*end;
}

static const char *before_number(const char *text, const char *end)
{
    while (end > text && *end != ' ' && strchr("0123456789.", end[-1]))
        end--;
    return end;
}

void pen_text(struct pen *pen, enum role role, const char *text)
{
    int width = pen_room(pen) - 1;

    if (pen_whole(pen, role, text) || width < 0)
        return;
    draw(pen, role, text, before_number(text, fit(pen->canvas, text, &width)));
    canvas_put(pen->canvas, pen->x, pen->y, role, pen->canvas->glyphs->ellipsis);
    pen->end = ++pen->x;
}

bool pen_right(struct pen *pen, enum role role, const char *text)
{
    struct pen tail = *pen;

    tail.x = pen->end - canvas_text_width(pen->canvas, text);
    if (tail.x < pen->x)
        return false;
    pen->end = tail.x;
    return pen_whole(&tail, role, text);
}

static bool breaks_before(const char *position)
{
    return *position == ' ' || (strchr("_.:-/,", position[-1]) && !strchr("0123456789", *position));
}

const char *canvas_wrap(struct canvas *canvas, const char **text, int width)
{
    const char *const start = *text;

    width = MAX(width, 2); /* Even a wide character must fit on a line. */

    const char *const limit = fit(canvas, start, &width);
    const char *end = *limit ? memrchr(start, ' ', (size_t)(limit - start) + 1) : limit;

    if (!end || end == start)
        for (end = limit; end > start && !breaks_before(end);)
            end--;
    if (end == start)
        end = limit;
    *text = end + strspn(end, " ");
    return *end ? arena_strndup(&canvas->arena, start, (size_t)(end - start)) : start;
}

int canvas_count_lines(struct canvas *canvas, const char *text, int width)
{
    int count = 0;

    for (; *text; count++)
        canvas_wrap(canvas, &text, width);
    return count;
}

void canvas_paragraph(struct canvas *canvas, struct rect *rect, enum role role, const char *text)
{
    while (*text && rect->height > 0) {
        struct pen pen = pen_at(canvas, rect_take_top(rect, 1), 0);

        pen_text(&pen, role, rect->height ? canvas_wrap(canvas, &text, rect->width) : text);
    }
}
