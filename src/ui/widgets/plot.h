/* Draws values as bars, and their past as sparklines over an axis of time. */
#pragma once

#include "ui/model/state.h"

/* The points of the trend that one plot shows. They may begin before the oldest point. */
struct plot {
    size_t row;
    int first, count;
    struct scale scale, heat_scale; /* for heights, and for colours */
};

/* Chooses the points and the scale for a plot that has room for `places` points. The plot ends with
 * the newest point, unless that would put the playhead out of sight. */
struct plot plot_open(struct ui *ui, const struct shown_row *row, int places);

void draw_bar(struct canvas *canvas, struct rect rect, double fraction, enum role role);

/* Draws the past of one slot in one line, with the glyphs of `ramp` from low to high. */
void draw_sparkline(struct ui *ui, struct rect rect, const struct plot *plot, const wchar_t *ramp,
                    size_t slot);

/* Draws times in the line below `rect`, and makes a click in the plot go to its time. */
void draw_time_axis(struct ui *ui, struct rect rect, const struct plot *plot);
