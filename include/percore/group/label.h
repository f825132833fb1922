/* Knows what is particular to some titles and units of metrics. */
#pragma once

#include <stdbool.h>

/* Returns whether a unit has a natural scale of 0 to 100, as percent and Celsius do. */
bool unit_is_bounded(const char *unit);

/* Returns a title in fewer characters, for a heading of one line or of several; or else itself. */
const char *short_title(const char *title, bool in_one_line);
