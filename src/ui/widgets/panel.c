#include "panel.h"

#include <sys/param.h>

struct panel panel_open(struct canvas *canvas, struct rect rect, bool framed)
{
    const struct rect border = framed ? rect_inset(rect, 2, 0) : (struct rect){0};

    return (struct panel){
        .rect = rect,
        .inside = framed ? rect_inset(rect, rect.width > 80 ? 2 : 1, 1) : rect,
        .top = pen_at(canvas, border, 0),
        .bottom = pen_at(canvas, border, border.height - 1),
        .framed = framed,
    };
}

void panel_close(struct panel *panel, enum role border)
{
    if (panel->framed)
        canvas_frame(panel->top.canvas, panel->rect, border);
}

void border_text(struct pen *pen, enum role role, const char *text)
{
    if (pen_room(pen) < 6)
        return;
    pen_text(pen, role, canvas_printf(pen->canvas, " %s ", text));
    pen_skip(pen, 1);
}

void border_text_right(struct pen *pen, enum role role, const char *text)
{
    if (pen_right(pen, role, canvas_printf(pen->canvas, " %s ", text)) && pen_room(pen))
        pen->end--;
}

void panel_range(struct panel *panel, const char *things, int first, int visible, int count)
{
    if (visible > 0 && visible < count)
        border_text_right(&panel->bottom, ROLE_KEY,
                          canvas_printf(panel->bottom.canvas, "%s %d-%d of %d", things, first + 1,
                                        MIN(first + visible, count), count));
}

void panel_explain(struct panel *panel, const char *text)
{
    struct canvas *const canvas = panel->top.canvas;
    struct rect rect = panel->inside;

    rect = rect_inset(rect, (rect.width - canvas_text_width(canvas, text)) / 2, 0);
    rect_take_top(&rect, (rect.height - canvas_count_lines(canvas, text, rect.width)) / 2);
    canvas_paragraph(canvas, &rect, ROLE_FAINT, text);
}
