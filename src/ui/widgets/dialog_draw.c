#include "dialog_draw.h"

#include <sys/param.h>

#include "layout.h"
#include "panel.h"

enum {
    PROMPT_WIDTH = 72,
    QUESTION_WIDTH = 60,
    PAGER_WIDTH = 94,
    LIST_WIDTH = 110,
    LIST_LINES = 20,
    BORDER_WIDTH = 4,
    FRAMED_WIDTH = 30,
    FRAMED_HEIGHT = 8,
};

/* Returns the width of a box's content. A tiny screen has no room for a border, and gives all. */
static int content_width(const struct canvas *canvas, int wanted)
{
    const bool framed = canvas->width >= FRAMED_WIDTH && canvas->height >= FRAMED_HEIGHT;

    return framed ? MIN(wanted, canvas->width - 2 * BORDER_WIDTH) : canvas->width;
}

/* Clears a box for `lines` of content. Nothing that lies behind the box reacts to clicks. */
static struct panel open_box(struct ui *ui, int width, int lines, bool at_top)
{
    struct canvas *const canvas = &ui->canvas;
    const bool framed = width < canvas->width;
    struct rect box = {0, 0, canvas->width, canvas->height};

    if (framed) {
        box.width = width + BORDER_WIDTH;
        box.height = MIN(lines + 2, canvas->height - 2);
        box.x = (canvas->width - box.width) / 2;
        box.y = MAX(1, (canvas->height - box.height) / (at_top ? 3 : 2));
    }
    canvas_make_way(canvas, box);
    ui->click_targets = NULL;
    ui->click_target_count = 0;

    struct panel panel = panel_open(canvas, box, framed);

    panel.inside = framed ? rect_inset(box, BORDER_WIDTH / 2, 1) : box;
    border_text(&panel.top, ROLE_TITLE, ui->dialog.title);
    return panel;
}

/* Widens the column of names to hold an entry's name, but not beyond `limit`. */
static int widen_names(struct ui *ui, const struct dialog_entry *entry, int width, int limit)
{
    return entry->description ? clamp(canvas_text_width(&ui->canvas, entry->name) + 2, width, limit)
                              : width;
}

/* Breaks the entries into lines of the pager, with a blank line before each heading. */
static size_t wrap_entries(struct ui *ui, int names, int width, struct dialog_entry **lines)
{
    struct arena *const arena = &ui->canvas.arena;
    size_t count = 0;

    for (size_t i = 0; i < ui->dialog.entry_count; i++) {
        const char *name = ui->dialog.entries[i].name, *text = ui->dialog.entries[i].description;

        if (!text && count)
            *ARENA_PUSH(arena, *lines, count) = (struct dialog_entry){"", .description = ""};
        if (!text || canvas_text_width(&ui->canvas, name) >= names) {
            *ARENA_PUSH(arena, *lines, count) =
                (struct dialog_entry){name, .description = text ? "" : NULL};
            name = "";
        }
        for (; text && *text; name = "")
            *ARENA_PUSH(arena, *lines, count) = (struct dialog_entry){
                name, .description = canvas_wrap(&ui->canvas, &text, width - names)};
    }
    return count;
}

static void draw_pager(struct ui *ui)
{
    struct dialog *const dialog = &ui->dialog;
    const int width = content_width(&ui->canvas, PAGER_WIDTH);
    struct dialog_entry *lines = NULL;
    int names = 0;

    for (size_t i = 0; i < dialog->entry_count; i++)
        names = widen_names(ui, &dialog->entries[i], names, width / 3);

    const int count = (int)wrap_entries(ui, names, width, &lines);
    struct panel panel = open_box(ui, width, count, false);

    dialog->page = panel.inside.height;
    dialog->first = clamp(dialog->first, 0, count - dialog->page);
    for (int i = 0; lines && i < dialog->page && dialog->first + i < count; i++) {
        const struct dialog_entry *const line = &lines[dialog->first + i];
        struct pen pen = pen_at(&ui->canvas, panel.inside, i);

        pen_text(&pen, line->description ? ROLE_KEY : ROLE_TITLE, line->name);
        if (line->description && *line->description) {
            pen.x = panel.inside.x + names;
            pen_text(&pen, ROLE_TEXT, line->description);
        }
    }
    panel_range(&panel, "lines", dialog->first, dialog->page, count);
    border_text(&panel.bottom, ROLE_FAINT,
                count > dialog->page ? "arrows scroll, Esc closes" : "Esc closes");
    panel_close(&panel, ROLE_HEADING);
}

static void accept_match(struct ui *ui, int match)
{
    ui->dialog.cursor = match;
    ui_press_in_dialog(ui, PRESS_ENTER);
}

static void draw_question(struct ui *ui)
{
    static const char *const answers[] = {" y Yes ", " n No "};
    const int width = content_width(&ui->canvas, QUESTION_WIDTH);
    struct panel panel =
        open_box(ui, width, canvas_count_lines(&ui->canvas, ui->dialog.hint, width) + 2, true);
    struct pen pen =
        pen_at(&ui->canvas, rect_take_bottom(&panel.inside, panel.inside.height > 1), 0);

    canvas_paragraph(&ui->canvas, &panel.inside, ROLE_TEXT, ui->dialog.hint);
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        const int x = pen.x;

        pen_whole(&pen, ROLE_FOCUS, answers[i]);
        ui_on_click(ui, (struct rect){x, pen.y, pen.x - x, 1}, ui_press_in_dialog, answers[i][1]);
        pen_skip(&pen, 2);
    }
    panel_close(&panel, ROLE_WARNING);
}

/* Draws the typed text, scrolled sideways so that the caret is in sight. */
static void draw_input(struct ui *ui, struct rect line)
{
    const struct dialog *const dialog = &ui->dialog;
    struct canvas *const canvas = &ui->canvas;
    const char *before = arena_strndup(&canvas->arena, dialog->text, dialog->caret);
    struct pen pen = pen_at(canvas, line, 0);

    canvas_shade(canvas, line, ROLE_STRIP);
    pen_whole(&pen, ROLE_KEY, "> ");
    while (*before &&
           ((*before & 0xc0) == 0x80 || canvas_text_width(canvas, before) >= pen_room(&pen)))
        before++;
    pen_whole(&pen, ROLE_TITLE, before);
    canvas_shade(canvas, (struct rect){pen.x, pen.y, pen_room(&pen) > 0, line.height}, ROLE_FOCUS);
    pen_text(&pen, *dialog->text ? ROLE_TITLE : ROLE_FAINT,
             *dialog->text ? dialog->text + dialog->caret : dialog->fallback);
}

static void draw_matches(struct ui *ui, struct rect area)
{
    struct dialog *const dialog = &ui->dialog;
    int names = 0;

    dialog->page = area.height;
    dialog->first = scroll_to_show(dialog->first, dialog->cursor, area.height, dialog->match_count);

    const int end = MIN(dialog->first + area.height, dialog->match_count);

    for (int i = dialog->first; i < end; i++)
        names = widen_names(ui, dialog->matches[i], names, area.width * 2 / 3);
    for (int i = dialog->first; i < end; i++) {
        struct rect line = rect_take_top(&area, 1);
        const bool at_cursor = i == dialog->cursor;
        const char *const obstacle = dialog->matches[i]->obstacle;

        canvas_shade(&ui->canvas, line, at_cursor ? ROLE_CURSOR : ROLE_TEXT);
        ui_on_click(ui, line, accept_match, i);

        struct pen name = pen_at(&ui->canvas, rect_take_left(&line, names + 2), 0);
        struct pen description = pen_at(&ui->canvas, line, 0);

        pen_whole(&name, ROLE_KEY, at_cursor ? ui->canvas.glyphs->cursor : " ");
        pen_skip(&name, 1);
        pen_text(&name,
                 at_cursor  ? ROLE_TITLE
                 : obstacle ? ROLE_FAINT
                            : ROLE_TEXT,
                 dialog->matches[i]->name);
        if (obstacle) {
            struct pen why = description;

            why.x = MAX(why.x + pen_room(&why) / 3,
                        why.end - 4 - canvas_text_width(&ui->canvas, obstacle));
            description.end = why.x;
            pen_text(&why, ROLE_WARNING,
                     canvas_printf(&ui->canvas, "  %s %s", ui->canvas.glyphs->refused, obstacle));
        }
        pen_text(&description, at_cursor ? ROLE_TEXT : ROLE_FAINT, dialog->matches[i]->description);
    }
}

static void draw_prompt(struct ui *ui)
{
    const struct dialog *const dialog = &ui->dialog;
    const bool failed = *dialog->error.text;
    const char *const remark = failed ? dialog->error.text : dialog->hint;
    const int list_lines = dialog->fill ? LIST_LINES : MIN((int)dialog->entry_count, LIST_LINES);
    const int width = content_width(&ui->canvas, list_lines ? LIST_WIDTH : PROMPT_WIDTH);
    const int remark_lines = canvas_count_lines(&ui->canvas, remark, width);
    struct panel panel = open_box(ui, width, 1 + remark_lines + list_lines, true);

    draw_input(ui, rect_take_top(&panel.inside, 1));

    struct rect below = rect_take_bottom(
        &panel.inside, panel.framed || failed || !dialog->entry_count ? remark_lines : 0);

    canvas_paragraph(&ui->canvas, &below, failed ? ROLE_ERROR : ROLE_FAINT, remark);
    draw_matches(ui, panel.inside);
    panel_range(&panel, "matches", dialog->first, panel.inside.height, dialog->match_count);
    border_text(&panel.bottom, ROLE_FAINT, "Enter accepts, Esc cancels");
    panel_close(&panel, ROLE_HEADING);
}

void dialog_draw(struct ui *ui)
{
    if (ui->dialog.kind == DIALOG_PROMPT)
        draw_prompt(ui);
    else if (ui->dialog.kind == DIALOG_QUESTION)
        draw_question(ui);
    else if (ui->dialog.kind == DIALOG_PAGER)
        draw_pager(ui);
}
