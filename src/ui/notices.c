#include "notices.h"

#include <sys/param.h>

#include "percore/base/text.h"
#include "ui/actions/display.h"
#include "ui/views/view.h"

enum {
    MOST_LINES = 3, /* for one notice */
    NOTICE_INDENT = 3,
    NOTICE_LIMIT = 15,
};

struct notice {
    enum role role;
    const char *mark, *text;
    int lines;
};

/* Says what the group cannot measure. The binder's text for that does not cover a formula without
 * a value, such as 0/0, so the rows that are hidden for that reason are named before it. */
static const char *missing_text(struct ui *ui)
{
    const struct table *const table = ui->shown.measured;
    const char *const explained = table->group->missing;
    const char *names = NULL;

    for (size_t i = 0; i < table->row_count[ui->selection.kind]; i++) {
        const struct row *const row = &table->rows[ui->selection.kind][i];
        const enum absence absence = row->stats[STAT_TOTAL].absence;

        if (ui->shown.states[i].hidden && (!explained || absence == ABSENT_UNDEFINED))
            names =
                text_join(&ui->canvas.arena, names, ", ",
                          canvas_printf(&ui->canvas, "%s (%s)", row->name, absence_names[absence]));
    }
    if (!names)
        return explained;
    return canvas_printf(&ui->canvas, "Not shown: %s%s%s", names, explained ? ". " : "",
                         explained ?: "");
}

static void add_notice(struct canvas *canvas, struct notice_list *list, enum role role,
                       const char *mark, const char *text)
{
    const int lines = canvas_count_lines(canvas, text, canvas->width - NOTICE_INDENT);
    struct notice *const notice = ARENA_PUSH(&canvas->arena, list->items, list->count);

    *notice = (struct notice){role, mark, text, MIN(lines, MOST_LINES)};
    list->least_lines += role == ROLE_FAINT ? 1 : notice->lines;
    list->most_lines += notice->lines;
}

struct notice_list notices_list(struct ui *ui)
{
    struct canvas *const canvas = &ui->canvas;
    const struct table *const table = ui->shown.measured;
    const char *const missing = ui->selection.view->shows_table ? missing_text(ui) : NULL;
    struct notice_list list = {0};

    if (*ui->message)
        add_notice(canvas, &list, ui->message_role, canvas->glyphs->cursor, ui->message);
    for (size_t i = 0; i < table->finding_count && list.count < NOTICE_LIMIT; i++)
        add_notice(canvas, &list, ROLE_WARNING, canvas->glyphs->finding, table->findings[i].text);
    if (missing)
        add_notice(canvas, &list, ROLE_FAINT, "!", missing);
    return list;
}

/* Each notice gets one line before any gets more, but the message gets all that it needs. */
void notices_draw(struct ui *ui, const struct notice_list *list, struct rect rect)
{
    ui_on_click(ui, rect, act_notices, 0);
    for (size_t i = 0; i < list->count && rect.height > 0; i++) {
        const struct notice *const notice = &list->items[i];
        const int others = notice->text == ui->message ? 0 : (int)(list->count - i - 1);
        struct rect lines = rect_take_top(&rect, clamp(rect.height - others, 1, notice->lines));
        struct pen pen = pen_at(&ui->canvas, rect_take_left(&lines, NOTICE_INDENT), 0);

        pen_skip(&pen, 1);
        pen_whole(&pen, notice->role == ROLE_FAINT ? ROLE_KEY : notice->role, notice->mark);
        if (rect.height == 0 && others > 0) {
            pen = pen_at(&ui->canvas, lines, 0);
            pen_right(&pen, ROLE_KEY, canvas_printf(&ui->canvas, " ! for %d more ", others));
            lines.width = pen_room(&pen);
        }
        canvas_paragraph(&ui->canvas, &lines, notice->role, notice->text);
    }
}
