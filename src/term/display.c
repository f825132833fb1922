#include "display.h"

#include <curses.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    TRUE_COLOURS = 1 << 24,
    NAMED_COLOURS = 8,
};

/* Where the terminal's cursor is and how it writes; NULL if that is not known. */
struct writer {
    FILE *stream;
    const struct canvas_cell *position;
    const char *look;
};

/* A capability with its numbers filled in, less the delays that terminals of paper needed. */
static const char *sequence(struct arena *arena, const char *name, int first, int second)
{
    const char *const format = tigetstr(name);
    const char *const text = format && strchr(format, '%') ? tiparm(format, first, second) : format;
    char *const copy = arena_strdup(arena, text ? text : "");

    for (char *delay; (delay = strstr(copy, "$<")) && strchr(delay, '>');)
        memmove(delay, strchr(delay, '>') + 1, strlen(strchr(delay, '>')));
    return copy;
}

static int colour_count(void)
{
    const char *const claim = getenv("COLORTERM");
    const bool claimed = claim && (strcmp(claim, "truecolor") == 0 || strcmp(claim, "24bit") == 0);

    return claimed && tigetnum("colors") >= 256 ? TRUE_COLOURS : tigetnum("colors");
}

static const char *colour_sequence(struct arena *arena, int32_t colour, bool background)
{
    if (colour == COLOUR_DEFAULT)
        return "";
    if (colour_count() >= TRUE_COLOURS && colour >= NAMED_COLOURS)
        return arena_printf(arena, "\033[%d;2;%d;%d;%dm", background ? 48 : 38, colour >> 16,
                            colour >> 8 & 0xff, colour & 0xff);
    return sequence(arena, background ? "setab" : "setaf", colour, 0);
}

static const char *make_look(struct display *display, struct canvas_cell cell)
{
    static const char *const attributes[] = {"bold", "dim", "smul", "rev"}; /* as enum attribute */
    const struct style style =
        theme_resolve(display->theme, cell.role, cell.backdrop, colour_count());
    struct arena *const arena = &display->arena;
    const char *look = arena_printf(arena, "%s%s%s", display->plain,
                                    colour_sequence(arena, style.foreground, false),
                                    colour_sequence(arena, style.background, true));

    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (style.attributes & 1U << i)
            look = arena_printf(arena, "%s%s", look, sequence(arena, attributes[i], 0, 0));
    return look;
}

static void send_character(wchar_t character, FILE *stream)
{
    char bytes[MB_LEN_MAX];

    if (character < 0x80) {
        putc_unlocked(character ? (int)character : ' ', stream);
        return;
    }

    const int length = wctomb(bytes, character);

    for (int i = 0; i < length; i++)
        putc_unlocked(bytes[i], stream);
}

static void send_move(struct display *display, const struct writer *writer, int x, int y)
{
    struct arena *const arena = &display->arena;

    if (!display->line_moves[y])
        display->line_moves[y] = sequence(arena, "cup", y, 0);
    if (!display->column_moves[x])
        display->column_moves[x] = sequence(arena, "hpa", x, 0);
    if (!*display->column_moves[x]) { /* the terminal moves only to a line and column at once */
        struct arena scratch = {0};

        fputs_unlocked(sequence(&scratch, "cup", y, x), writer->stream);
        arena_free(&scratch);
        return;
    }
    if (!writer->position)
        fputs_unlocked(display->line_moves[y], writer->stream);
    fputs_unlocked(display->column_moves[x], writer->stream);
}

static void send_cell(struct display *display, struct writer *writer, const struct canvas *canvas,
                      int index)
{
    const struct canvas_cell *const cell = &canvas->cells[index];
    const char **const look = &display->looks[cell->role][cell->backdrop];

    if (writer->position != cell)
        send_move(display, writer, index % canvas->width, index / canvas->width);
    if (!*look)
        *look = make_look(display, *cell);
    if (*look != writer->look)
        fputs_unlocked(*look, writer->stream);
    send_character((wchar_t)cell->character, writer->stream);
    writer->look = *look;
    writer->position = cell + 1;
}

void display_forget(struct display *display)
{
    arena_free(&display->arena);
    memset(display, 0, sizeof(*display));
}

static void start_anew(struct display *display, const struct canvas *canvas,
                       const struct theme *theme)
{
    const size_t count = (size_t)canvas->width * (size_t)canvas->height;

    display_forget(display);
    display->theme = theme;
    display->plain = sequence(&display->arena, "sgr0", 0, 0);
    display->width = canvas->width;
    display->height = canvas->height;
    display->line_moves = ARENA_NEW(&display->arena, const char *, (size_t)canvas->height);
    display->column_moves = ARENA_NEW(&display->arena, const char *, (size_t)canvas->width);
    display->shown = ARENA_NEW(&display->arena, struct canvas_cell, count);
    memset(display->shown, 0xff, count * sizeof(*display->shown)); /* unlike any cell */
    /* On some terminals a character in the last cell scrolls the screen. */
    display->last_cell = (int)count - 1 - (tigetflag("am") > 0 && tigetflag("xenl") <= 0);
}

void display_show(struct display *display, const struct canvas *canvas, const struct theme *theme,
                  FILE *stream)
{
    const size_t line_bytes = (size_t)canvas->width * sizeof(*canvas->cells);
    struct writer writer = {.stream = stream};

    if (theme != display->theme || canvas->width != display->width ||
        canvas->height != display->height)
        start_anew(display, canvas, theme);
    for (int start = 0; start <= display->last_cell; start += canvas->width) {
        if (memcmp(canvas->cells + start, display->shown + start, line_bytes) == 0)
            continue;
        writer.position = NULL;
        for (int i = start; i < start + canvas->width && i <= display->last_cell; i++)
            if (memcmp(&canvas->cells[i], &display->shown[i], sizeof(*canvas->cells)) != 0 &&
                canvas->cells[i].character != WIDE_TAIL)
                send_cell(display, &writer, canvas, i);
        memcpy(display->shown + start, canvas->cells + start, line_bytes);
    }
    if (writer.look)
        fputs_unlocked(display->plain, writer.stream);
    fflush(writer.stream);
}
