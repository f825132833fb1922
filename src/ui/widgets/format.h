/* Formats numbers and times for the screen. The texts last for one frame. */
#pragma once

#include "percore/metric/table.h"
#include "percore/term/canvas.h"
#include "ui/model/scale.h"

/* Takes at most NUMBER_WIDTH - 1 cells, plus a minus sign. Values of one scale get the same
 * decimals, so that they line up. A value that is too large or too small gets an SI prefix. */
const char *format_value(struct canvas *canvas, double value, struct scale scale);

/* Takes at most NUMBER_WIDTH cells for the value, with "~" if it is an estimate, or for a short
 * sign that tells why the value is absent. */
const char *format_cell(struct canvas *canvas, const struct cell *cell, struct scale scale,
                        bool with_sign);

bool cell_is_estimate(const struct cell *cell);

/* Formats a time of the run, as in "12.5 s", "13:07" or "1:03:07". */
const char *format_time(struct canvas *canvas, uint64_t time_ns);

/* Adds enough decimals to tell apart samples that are `step_ns` apart, as in "0.013 s". */
const char *format_sample_time(struct canvas *canvas, uint64_t time_ns, uint64_t step_ns);

/* Formats a length of time to three digits, as in "100 ms" or "2.5 s". */
const char *format_duration(struct canvas *canvas, uint64_t length_ns);
