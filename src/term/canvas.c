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
    struct canvas_cell *const spare = canvas->earlier_cells;

    canvas->earlier_cells = canvas->cells;
    canvas->cells = spare;
    if (width != canvas->width || height != canvas->height) {
        canvas->cells = must_have(realloc(canvas->cells, bytes));
        canvas->earlier_cells = must_have(realloc(canvas->earlier_cells, bytes));
    }
    memset(canvas->cells, 0, bytes);
    canvas->width = width;
    canvas->height = height;
    canvas->collisions = 0;
    arena_free(&canvas->arena);
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->cells);
    free(canvas->earlier_cells);
    arena_free(&canvas->arena);
}

void canvas_repeat(struct canvas *canvas, struct rect rect)
{
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        const int start = y * canvas->width + rect.x;

        memcpy(canvas->cells + start, canvas->earlier_cells + start,
               (size_t)rect.width * sizeof(*canvas->cells));
    }
}

/* NULL off the edge. */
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

        /* Half of a word or number beside the hole would read as a whole one. */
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

/* Steps over one character of printable text, which is valid UTF-8. Returns the cells it takes. */
static int next_character(const struct canvas *canvas, const char **text, wchar_t *character)
{
    const unsigned char first = (unsigned char)*(*text)++;
    uint32_t code = first & (first >= 0xf0   ? 0x07U
                             : first >= 0xe0 ? 0x0f
                             : first >= 0x80 ? 0x1f
                                             : 0x7f);

    while (first >= 0x80 && (**text & 0xc0) == 0x80)
        code = code << 6 | ((unsigned char)*(*text)++ & 0x3f);
    *character = (wchar_t)(code < 0x80 || canvas->glyphs->unicode ? code : '?');
    return *character < 0x80 ? 1 : MAX(0, wcwidth(*character));
}

/* The length of the glyph that text starts with, if it is ASCII, a dot, a shape or braille. */
static size_t harmless_length(const char *text)
{
    const unsigned char *const bytes = (const unsigned char *)text;

    if (*bytes >= ' ' && *bytes <= '~')
        return 1;
    if (bytes[0] == 0xc2 && bytes[1] == 0xb7)
        return 2;
    return bytes[0] == 0xe2 && bytes[1] >= 0x94 && bytes[1] <= 0xa3 && (bytes[2] & 0xc0) == 0x80
               ? 3
               : 0;
}

/* Nearly all text is our own, which needs no costly look at the locale. */
static const char *printable(struct canvas *canvas, const char *text)
{
    const char *end = text;

    for (size_t length; (length = harmless_length(end));)
        end += length;
    return *end ? text_printable(&canvas->arena, text) : text;
}

/* Where printable text must end to take at most `*width` cells, which becomes what it takes. */
static const char *fit(const struct canvas *canvas, const char *text, int *width)
{
    int used = 0;

    for (const char *next = text; *text; text = next) {
        wchar_t character;
        const int cells = next_character(canvas, &next, &character);

        if (used + cells > *width)
            break;
        used += cells;
    }
    *width = used;
    return text;
}

/* The length of text that is all printable ASCII, as most is; else -1. */
static int plain_length(const char *text)
{
    const char *end = text;

    while (*end >= ' ' && *end <= '~')
        end++;
    return *end ? -1 : (int)(end - text);
}

int canvas_text_width(struct canvas *canvas, const char *text)
{
    int width = INT_MAX;
    const int length = plain_length(text);

    if (length >= 0)
        return length;

    fit(canvas, printable(canvas, text), &width);
    return width;
}

static void draw(struct pen *pen, enum role role, const char *text, const char *end)
{
    while (text < end) {
        wchar_t character;
        const int cells = next_character(pen->canvas, &text, &character);

        for (int i = 0; i < cells; i++)
            canvas_put(pen->canvas, pen->x++, pen->y, role, i ? WIDE_TAIL : character);
    }
}

bool pen_whole(struct pen *pen, enum role role, const char *text)
{
    int width = pen_room(pen);
    const int length = plain_length(text);

    for (int i = 0; i < length && length <= width; i++)
        canvas_put(pen->canvas, pen->x++, pen->y, role, text[i]);
    if (length >= 0)
        return length <= width;
    text = printable(pen->canvas, text);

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
    text = printable(pen->canvas, text);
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
    const int length = plain_length(*text);
    const char *const start = length < 0 ? printable(canvas, *text) : *text;

    width = MAX(width, 2); /* so that even a wide character makes progress */

    const char *const limit = length < 0 ? fit(canvas, start, &width) : start + MIN(length, width);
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
