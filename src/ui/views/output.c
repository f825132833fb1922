#include "output.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"

#define POLL_PERIOD_NS (100 * NS_PER_MS)

enum {
    LINE_BYTES = 4096, /* a longer line is shown as several */
    TAB_WIDTH = 8,
    INDENT_STEP = 8,
    BLOCK_BYTES = 65536,
    ESCAPE = 0x1b,
};

static size_t read_at(const struct output_state *output, char *buffer, off_t from, off_t bytes)
{
    bytes = MIN(bytes, output->kept.end - from);
    return bytes > 0 ? scrollback_read(output->scrollback, from, buffer, (size_t)bytes) : 0;
}

/* Reads the line at an offset. Returns its length with the newline, or 0 at the end. */
static size_t read_line(const struct output_state *output, off_t offset, char *buffer)
{
    const size_t length = read_at(output, buffer, offset, LINE_BYTES);
    const char *const end = length ? memchr(buffer, '\n', length) : NULL;

    return end ? (size_t)(end - buffer) + 1 : length;
}

/* Goes back by `count` line starts from an offset, and returns the offset of the last of them. */
static off_t lines_back(const struct output_state *output, off_t offset, int count)
{
    char buffer[LINE_BYTES];

    for (; count > 0 && offset > output->kept.start; count--) {
        const off_t from = MAX(output->kept.start, offset - LINE_BYTES);
        const char *end = memrchr(buffer, '\n', read_at(output, buffer, from, offset - 1 - from));

        offset = end ? from + (end - buffer) + 1 : from;
    }
    return offset;
}

/* Drops colours and other CSI sequences, and expands tabs. As on a terminal, a carriage return
 * starts the line anew. */
static const char *plain_text(struct arena *arena, const char *bytes, size_t length)
{
    char *const text = arena_alloc(arena, length + 1, TAB_WIDTH);
    size_t used = 0;

    while (length > 0 && (bytes[length - 1] == '\n' || bytes[length - 1] == '\r'))
        length--;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == ESCAPE && i + 1 < length && bytes[i + 1] == '[') {
            for (i += 2; i < length && bytes[i] >= ' ' && bytes[i] < '@';)
                i++;
        } else if (bytes[i] == '\r') {
            used = 0;
        } else if (bytes[i] == '\t') {
            do
                text[used++] = ' ';
            while (used % TAB_WIDTH);
        } else {
            text[used++] = (char)(bytes[i] ? bytes[i] : '?');
        }
    }
    text[used] = '\0';
    return text_printable(arena, text);
}

static void draw_line(struct ui *ui, struct pen *pen, const char *text)
{
    const char *const search = ui->output.search;

    for (int skipped = 0; skipped < ui->output.indent && *text; skipped++)
        do
            text++;
        while ((*text & 0xc0) == 0x80);
    for (const char *found; *search && (found = strstr(text, search));
         text = found + strlen(search)) {
        pen_text(pen, ROLE_TEXT, arena_strndup(&ui->canvas.arena, text, (size_t)(found - text)));
        pen_text(pen, ROLE_FOCUS, search);
    }
    pen_text(pen, ROLE_TEXT, text);
}

/* Notes what the scrollback holds now. Returns true if it has grown. */
static bool look_at_scrollback(struct ui *ui)
{
    struct output_state *const output = &ui->output;
    const off_t earlier = output->kept.end;

    output->scrollback = session_scrollback(&ui->session);
    if (output->scrollback)
        output->kept = scrollback_span(output->scrollback);
    output->top = MAX(output->top, output->kept.start);
    return output->kept.end != earlier;
}

static const char *why_empty(const struct ui *ui)
{
    if (ui->output.scrollback)
        return "Nothing yet.";
    return session_schema(&ui->session)->command
               ? "The command's output is redirected."
               : "There is no command. Start one with: percore -- COMMAND";
}

static void draw(struct ui *ui, struct panel *panel)
{
    struct output_state *const output = &ui->output;
    char buffer[LINE_BYTES];

    look_at_scrollback(ui);
    border_text(&panel->top, ROLE_TITLE, "The command's output");
    if (output->kept.start)
        border_text(&panel->top, ROLE_WARNING,
                    canvas_printf(&ui->canvas, "its last %d MiB", SCROLLBACK_LIMIT_BYTES >> 20));
    if (!output->kept.end) {
        panel_explain(panel, why_empty(ui));
        return;
    }
    ui->page = panel->inside.height;

    const off_t last_page = lines_back(output, output->kept.end, ui->page);

    output->scrolled = output->scrolled && output->top < last_page;
    if (!output->scrolled)
        output->top = last_page;

    off_t offset = output->top;

    for (int line = 0; line < ui->page; line++) {
        const size_t length = read_line(output, offset, buffer);
        struct pen pen = pen_at(&ui->canvas, panel->inside, line);

        draw_line(ui, &pen, plain_text(&ui->canvas.arena, buffer, length));
        offset += (off_t)length;
    }
    border_text_right(&panel->top, output->scrolled ? ROLE_WARNING : ROLE_FAINT,
                      output->scrolled
                          ? canvas_printf(&ui->canvas, "at %.0f %%; End follows",
                                          100 * (double)offset / (double)output->kept.end)
                          : "following");
}

static void move(struct ui *ui, enum motion motion, int steps)
{
    struct output_state *const output = &ui->output;
    char buffer[LINE_BYTES];

    if (motion == MOTION_ACROSS) {
        output->indent = clamp(output->indent + steps * INDENT_STEP, 0, LINE_BYTES);
        return;
    }
    output->scrolled = true;
    if (steps == ALL_THE_WAY || steps == -ALL_THE_WAY) {
        output->top = steps > 0 ? output->kept.end : output->kept.start;
        return;
    }
    steps *= motion == MOTION_PAGE ? ui->page : 1;
    output->top = lines_back(output, output->top, -steps);
    for (; steps > 0; steps--)
        output->top += (off_t)read_line(output, output->top, buffer);
}

static uint64_t work(struct ui *ui, UNUSED uint64_t deadline_ns, bool *changed)
{
    *changed |= look_at_scrollback(ui);
    return ui->output.scrollback ? clock_now_ns() + POLL_PERIOD_NS : UINT64_MAX;
}

/* Returns where a text next occurs, or -1. The blocks overlap, so that no match is split. */
static off_t search_from(const struct output_state *output, off_t from, const char *text)
{
    char block[BLOCK_BYTES];

    for (; from < output->kept.end; from += BLOCK_BYTES - DIALOG_TEXT_BYTES) {
        const char *const found =
            memmem(block, read_at(output, block, from, BLOCK_BYTES), text, strlen(text));

        if (found)
            return from + (found - block);
    }
    return -1;
}

static bool find(struct ui *ui, const char *text, struct error *error)
{
    struct output_state *const output = &ui->output;
    char buffer[LINE_BYTES];
    const off_t next_line = output->top + (off_t)read_line(output, output->top, buffer);
    off_t found = output->scrolled ? search_from(output, next_line, text) : -1;

    if (found < 0)
        found = search_from(output, output->kept.start, text);
    if (found < 0)
        return error_set(error, STATUS_BAD_INPUT, "the output does not hold '%s'", text);
    snprintf(output->search, sizeof(output->search), "%s", text);
    output->top = lines_back(output, found + 1, 1);
    output->scrolled = true;
    return true;
}

void act_output_find(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "Search", "Letter case matters.", ui->output.search,
                find);
}

static void dump(struct ui *ui, struct report *report)
{
    struct scrollback_span span;

    if (ui->output.scrollback) {
        char *const bytes = scrollback_copy(ui->output.scrollback, &span);

        fwrite(bytes, 1, (size_t)(span.end - span.start), report->stream);
        free(bytes);
    }
}

const struct view output_view = {
    .name = "Output",
    .key_sets = KEYS_OUTPUT,
    .draw = draw,
    .move = move,
    .work = work,
    .dump = dump,
    .dump_hint = "The output is written as it came.",
};
