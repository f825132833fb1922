/* What stands above the key bar: the last message, findings, and what cannot be measured. */
#include <sys/param.h>

#include "percore/base/text.h"
#include "ui/actions/actions.h"
#include "ui/widgets/widgets.h"

enum {
    LONGEST_NOTICE = 3, /* lines */
    NOTICE_INDENT = 3,
    NOTICE_LIMIT = 16,
};

struct notice {
    enum role role;
    const char *mark, *text;
};

static const struct row *hidden_row(const struct scene *scene, size_t index)
{
    for (size_t i = 0; i < scene->field_count; i++)
        if (scene->fields[i].row == index)
            return NULL;
    return &scene->measured->rows[scene->kind][index];
}

/* The plan explains what cannot be measured, but not a formula that has no value, such as 0/0. */
static const char *missing_text(struct ui *ui)
{
    const struct scene *const scene = &ui->scene;
    const char *const explained = scene->measured->group->missing;
    const char *names = NULL;

    for (size_t i = 0; i < scene->measured->row_count[scene->kind]; i++) {
        const struct row *const row = hidden_row(scene, i);

        if (row && (!explained || row->stats[STAT_TOTAL].absence == ABSENT_UNDEFINED))
            names = text_join(&ui->canvas.arena, names, ", ",
                              canvas_printf(&ui->canvas, "%s (%s)", row->name,
                                            absence_names[row->stats[STAT_TOTAL].absence]));
    }
    if (!names)
        return explained;
    return canvas_printf(&ui->canvas, "Not shown: %s%s%s", names, explained ? ". " : "",
                         explained ? explained : "");
}

static int list_notices(struct ui *ui, struct notice *notices)
{
    const struct table *const table = ui->scene.measured;
    const char *const missing = missing_text(ui);
    int count = 0;

    if (*ui->message)
        notices[count++] =
            (struct notice){ui->message_role, ui->canvas.glyphs->cursor, ui->message};
    for (size_t i = 0; i < table->finding_count && count < NOTICE_LIMIT - 1; i++)
        notices[count++] =
            (struct notice){ROLE_WARNING, ui->canvas.glyphs->finding, table->findings[i].text};
    if (missing && views[ui->view]->shows_table)
        notices[count++] = (struct notice){ROLE_FAINT, "!", missing};
    return count;
}

static int lines_of(struct ui *ui, const struct notice *notice, int width)
{
    return MIN(LONGEST_NOTICE,
               canvas_count_lines(&ui->canvas, notice->text, width - NOTICE_INDENT));
}

void notices_request(struct ui *ui, int width, struct screen_request *request)
{
    struct notice notices[NOTICE_LIMIT];

    for (int i = list_notices(ui, notices) - 1; i >= 0; i--) {
        const int lines = lines_of(ui, &notices[i], width);

        request->notice_lines += notices[i].role == ROLE_FAINT ? 1 : lines;
        request->long_notice_lines += lines;
    }
}

static void click_notices(struct ui *ui, int first, UNUSED int second)
{
    act_notices(ui, first);
}

/* Each gets a line before any gets more, except that a message gets all it needs. */
void notices_draw(struct ui *ui, struct rect rect)
{
    struct notice notices[NOTICE_LIMIT];
    const int count = list_notices(ui, notices);

    ui_on_click(ui, rect, click_notices, 0, 0);
    for (int i = 0; i < count && rect.height > 0; i++) {
        const int others = notices[i].text == ui->message ? 0 : count - i - 1;
        struct rect lines = rect_take_top(
            &rect, clamp(rect.height - others, 1, lines_of(ui, &notices[i], rect.width)));
        struct pen pen = pen_at(&ui->canvas, rect_take_left(&lines, NOTICE_INDENT), 0);

        pen_skip(&pen, 1);
        pen_whole(&pen, notices[i].role == ROLE_FAINT ? ROLE_KEY : notices[i].role,
                  notices[i].mark);
        if (rect.height == 0 && others > 0) {
            pen = pen_at(&ui->canvas, lines, 0);
            pen_right(&pen, ROLE_KEY, canvas_printf(&ui->canvas, " ! for %d more ", others));
            lines.width = pen_room(&pen);
        }
        canvas_paragraph(&ui->canvas, &lines, notices[i].role, notices[i].text);
    }
}

void act_notices(struct ui *ui, UNUSED int argument)
{
    const struct scene *const scene = &ui->scene;
    const struct table *const table = scene->measured;
    struct dialog *const dialog =
        dialog_open(ui, DIALOG_PAGER, "Findings and what is missing", "", NULL);

    for (size_t i = 0; i < table->finding_count; i++)
        dialog_add(dialog, table->findings[i].kind, table->findings[i].text);
    if (table->group->missing)
        dialog_add(dialog, scene->group->name, table->group->missing);
    for (size_t i = 0; i < table->row_count[scene->kind]; i++) {
        const struct row *const row = hidden_row(scene, i);
        const char *const cause =
            row_cause(&ui->scene, i, column_first_cpu(&table->columns[scene->column]));

        if (row)
            dialog_add(dialog, row->name,
                       canvas_printf(&ui->canvas, "%s%s%s",
                                     absence_names[row->stats[STAT_TOTAL].absence],
                                     cause ? ": " : "", cause ? cause : ""));
    }
    if (ui->warning)
        dialog_add(dialog, "Settings", ui->warning);
    if (!dialog->entry_count)
        dialog_add(dialog, "", "There are no findings, and the whole group is being measured.");
}
