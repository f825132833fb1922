/* Parts that several views of the table share. */
#pragma once

#include "ui/model/state.h"

/* "CPU 5", "socket0" or "Total". */
const char *slot_title(struct ui *ui, size_t slot);

/* "Clock [MHz]", with a star if it describes the whole machine. */
const char *row_title(struct ui *ui, const struct shown_row *field);

/* What the columns are, in the plural. */
const char *columns_noun(const struct scene *scene);

/* A cell of the table on screen as text, and its colour. */
const char *cell_text(struct ui *ui, const struct shown_row *field, size_t slot);
enum role cell_role(const struct ui *ui, const struct shown_row *field, size_t slot);

/* Why a cell is absent or an estimate; NULL for an exact value. */
const char *cell_remark(struct ui *ui, const struct shown_row *field, size_t column);

/* Why a row's events cannot be counted on a CPU, and the remedy; or NULL. */
const char *row_cause(struct scene *scene, size_t row, uint32_t cpu);

/* Says in the top border what the table is. False, with an explanation, if it has no fields. */
bool describe_table(struct ui *ui, struct panel *panel);

/* Fills what is left of the bottom border with the cursor's remark and the selection. */
void describe_cursor(struct ui *ui, struct panel *panel);

/* The names of the fields in a line, to choose from. */
void draw_field_strip(struct ui *ui, struct rect line);

/* The width that the columns' labels need, and one label with its marks. */
int label_width(struct ui *ui);
void draw_label(struct ui *ui, struct rect rect, size_t slot);

void draw_bar(struct canvas *canvas, struct rect rect, double fraction, enum role role);

/* The scale of `count` points of a field from `first`, stretched if the user asked for that. */
struct scale trend_scale(struct ui *ui, const struct shown_row *field, int first, int count);

/* How many points to draw in so many places: a short past is spread out until it fills them. */
int points_to_show(struct ui *ui, int places);

struct sparkline {
    size_t row;
    int count; /* points */
    struct scale scale, heat_scale;
    const wchar_t *ramp;
};

/* The past of one slot in one line. */
void draw_sparkline(struct ui *ui, struct rect rect, const struct sparkline *trace, size_t slot);

/* Times in the line below a plot of `count` points from `first`. A click in the plot goes there. */
void draw_time_axis(struct ui *ui, struct rect plot, int first, int count);

/* Moves the cursor to a column and a field; -1 leaves either as it is. */
click_handler click_cell;
/* Selects a column, or lets it go. */
click_handler click_label;

void move_field(struct ui *ui, int steps);

/* Down the columns and across the fields. */
void move_in_table(struct ui *ui, enum motion motion, int steps);

/* chart.c and detail.c */
void chart_draw(struct ui *ui, struct panel *panel, const struct shown_row *field);
void detail_draw(struct ui *ui, struct panel *panel);

/* dump.c: the table on screen, each interval in sight, and the listed threads. */
bool dump_table(struct ui *ui, struct report *report, struct error *error);
bool dump_intervals(struct ui *ui, struct report *report, struct error *error);
bool dump_tasks(struct ui *ui, struct report *report, struct error *error);
