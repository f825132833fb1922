#include "function_label.h"

#include <math.h>
#include <sys/param.h>

#include "ui/widgets/fields.h"
#include "ui/widgets/plot.h"

enum {
    SHARE_WIDTH = 6,
    MARGIN_WIDTH = 5,
    NARROWEST_LABEL = 30,
    WIDEST_LABEL = 104,
    FILE_FROM_WIDTH = 40,
    WIDEST_FILE = 22,
    LONGEST_BAR = 12,
};

struct label_parts {
    struct rect name, file, bar, share, margin;
};

int function_label_width(int list_width)
{
    return clamp(list_width * 5 / 8, NARROWEST_LABEL, WIDEST_LABEL);
}

static struct label_parts split(struct rect label)
{
    const int width = label.width;
    struct label_parts parts = {0};

    if (width >= NARROWEST_LABEL) {
        parts.margin = rect_take_right(&label, MARGIN_WIDTH);
        parts.share = rect_take_right(&label, SHARE_WIDTH);
        parts.bar = rect_take_right(&label, MIN(width / 8, LONGEST_BAR));
    }
    if (width >= FILE_FROM_WIDTH) {
        rect_take_right(&label, 1);
        parts.file = rect_take_right(&label, MIN(width / 5, WIDEST_FILE));
    }
    rect_take_right(&label, width >= NARROWEST_LABEL);
    parts.name = label;
    return parts;
}

struct rect function_label_name(struct rect label)
{
    return split(label).name;
}

/* What the shares are of is named if it is not the CPU time. */
void function_label_draw_headings(struct ui *ui, struct rect label, const struct shown_keys *keys)
{
    const struct label_parts parts = split(label);
    const struct row *const row = keys->shares.row;
    const bool is_of_time = row == &keys->shown.measured->rows[ROW_METRIC][0];
    const int line = MAX(0, label.height - 2);
    const struct rect title = {parts.bar.x, label.y, parts.bar.width + parts.share.width,
                               label.height};
    struct pen pen = pen_at(&ui->canvas, parts.file, line);

    pen_text(&pen, ROLE_HEADING, "File");
    draw_right(&ui->canvas, title, line, ROLE_HEADING,
               is_of_time ? "Share %" : canvas_printf(&ui->canvas, "%% %s", row->label.title));
    draw_right(&ui->canvas, parts.margin, line, ROLE_HEADING, "+-");
}

void function_label_draw(struct ui *ui, struct rect label, const struct shown_keys *keys,
                         const struct key_line *line)
{
    struct canvas *const canvas = &ui->canvas;
    const struct label_parts parts = split(label);
    const struct key_share share = line->column == NO_COLUMN ? (struct key_share){NAN, NAN}
                                                             : keys->shares.of_column[line->column];
    struct pen pen = pen_at(canvas, parts.file, 0);

    if (line->key->function)
        pen_text(&pen, ROLE_FAINT, function_file_name(line->key->function));
    if (isnan(share.percent))
        return;

    const enum role role = line->key->function ? role_of_heat(share.percent / 100) : ROLE_FAINT;

    draw_bar(canvas, parts.bar, share.percent / 100, role);
    draw_right(canvas, parts.share, 0, role, canvas_printf(canvas, "%.1f", share.percent));
    if (!isnan(share.margin))
        draw_right(canvas, parts.margin, 0, ROLE_FAINT,
                   canvas_printf(canvas, "%.*f", share.margin < 9.95, share.margin));
}
