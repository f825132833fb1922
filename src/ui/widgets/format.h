/* Numbers as the screen shows them, and the scales that they are drawn on. */
#pragma once

#include "percore/metric/table.h"
#include "percore/term/canvas.h"

struct scale {
    double low, high;
};

/* Whether the unit has a natural scale of 0 to 100. */
bool unit_is_bounded(const char *unit);

/* From zero, or from `low` if that is negative, to a round number.  */
struct scale scale_from_zero(double low, double high, const char *unit);

/* Just wide enough, in round steps. */
struct scale scale_stretched(double low, double high);

/* From 0 to 1. */
double scale_fraction(struct scale scale, double value);

/*
 * At most NUMBER_WIDTH - 1 cells, and a minus sign. Values of one scale get the same decimals, so
 * that they line up; one that is too large or too small for that gets an SI prefix.
 */
const char *format_value(struct canvas *canvas, double value, struct scale scale);

/* At most NUMBER_WIDTH cells: the value, marked if it is an estimate, or a sign for its absence. */
const char *figure_of_cell(struct canvas *canvas, const struct cell *cell, struct scale scale,
                           bool with_sign);

bool cell_is_estimate(const struct cell *cell);

/* A time of the run: "12.5 s", "3:07" or "1:03:07". */
const char *format_time(struct canvas *canvas, uint64_t time_ns);

/* The same, with enough decimals to tell apart samples that are `step_ns` apart: "0.013 s". */
const char *format_sample_time(struct canvas *canvas, uint64_t time_ns, uint64_t step_ns);

/* A length of time, to three digits: "100 ms", "2.5 s", "3:07". */
const char *format_duration(struct canvas *canvas, uint64_t length_ns);
