#include "notices.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"
#include "ui/actions/display.h"
#include "ui/model/breakdown/shown_keys.h"
#include "ui/views/view.h"
#include "ui/widgets/describe.h"

#define MORE_HINT " ! for more "

enum {
    MOST_LINES = 3, /* for one notice */
    NOTICE_INDENT = 3,
    NOTICE_LIMIT = 15,
    MOST_NAMES = 4,
};

struct notice {
    enum role role;
    const char *mark, *text;
    int lines;
};

/* The hidden rows that share a cause. */
struct gap {
    struct availability availability;
    const char **titles;
    size_t count;
};

static struct gap gap_of(struct ui *ui, struct availability availability)
{
    const struct table *const table = ui->shown.measured;
    struct gap gap = {.availability = availability};

    for (size_t i = 0; i < table->row_count[ui->selection.kind]; i++) {
        const char *const cause = row_availability(ui, table, i, ui->shown.cursor_column).cause;

        if (ui->shown.states[i].hidden && cause && strcmp(cause, availability.cause) == 0)
            *ARENA_PUSH(&ui->canvas.arena, gap.titles, gap.count) =
                table->rows[ui->selection.kind][i].label.title;
    }
    return gap;
}

static struct gap widest_gap(struct ui *ui)
{
    const struct table *const table = ui->shown.measured;
    struct gap widest = {0};

    for (size_t i = 0; i < table->row_count[ui->selection.kind]; i++) {
        const struct availability here = row_availability(ui, table, i, ui->shown.cursor_column);

        if (!ui->shown.states[i].hidden || !here.cause ||
            (widest.count && strcmp(here.cause, widest.availability.cause) == 0))
            continue;

        const struct gap gap = gap_of(ui, here);

        if (gap.count > widest.count)
            widest = gap;
    }
    return widest;
}

/* Returns the most telling form that fits: with the advice, and with as many names as can be. */
static const char *gap_text(struct canvas *canvas, const struct gap *gap, int width)
{
    const char *const reasons[] = {availability_text(&canvas->arena, gap->availability),
                                   gap->availability.cause};
    const char *text = NULL;

    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        for (size_t named = MIN(gap->count, MOST_NAMES); named >= MIN(gap->count, 2); named--) {
            const char *names = NULL;

            for (size_t j = 0; j < named; j++)
                names = text_join(&canvas->arena, names, ", ", gap->titles[j]);
            text = named < gap->count ? canvas_printf(canvas, "No %s and %zu more: %s", names,
                                                      gap->count - named, reasons[i])
                                      : canvas_printf(canvas, "No %s: %s", names, reasons[i]);
            if (canvas_text_width(canvas, text) <= width)
                return text;
        }
    }
    return text;
}

/* Says in one line what the group cannot measure; `!` tells all. A row can also be hidden because
 * its formula has no value, as with 0/0. Such rows are named first. */
static const char *missing_text(struct ui *ui)
{
    const struct table *const table = ui->shown.measured;
    const struct gap gap = widest_gap(ui);
    const int width = ui->canvas.width - NOTICE_INDENT - (int)strlen(MORE_HINT);
    const char *const explained =
        gap.count ? gap_text(&ui->canvas, &gap, width) : table->group->missing;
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

static const char *missing_from_keys(struct ui *ui)
{
    const struct table *const table =
        ui->selection.lists_keys ? keys_for_view(ui)->shown.measured : NULL;

    return table && table->by == BY_IRQ ? table->group->missing : NULL;
}

static void add_notice(struct canvas *canvas, struct notice_list *list, enum role role,
                       const char *mark, const char *text)
{
    const int lines = canvas_count_lines(canvas, text, canvas->width - NOTICE_INDENT);
    struct notice *const notice = ARENA_PUSH(&canvas->arena, list->items, list->count);

    *notice = (struct notice){role, mark, text, role == ROLE_FAINT ? 1 : MIN(lines, MOST_LINES)};
    list->line_count += notice->lines;
}

struct notice_list notices_list(struct ui *ui)
{
    struct canvas *const canvas = &ui->canvas;
    const struct table *const table = ui->shown.measured;
    const char *const missing =
        ui->selection.view->shows_table ? missing_text(ui) : missing_from_keys(ui);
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
        } else if (notice->role == ROLE_FAINT && lines.width > 4 * (int)strlen(MORE_HINT)) {
            pen = pen_at(&ui->canvas, lines, 0);
            pen_right(&pen, ROLE_FAINT, MORE_HINT);
            lines.width = pen_room(&pen);
        }
        canvas_paragraph(&ui->canvas, &lines, notice->role, notice->text);
    }
}
