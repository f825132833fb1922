#include "percore/group/label.h"

#include <string.h>

#include "percore/base/arena.h"

/* These make the headings of the usual groups no wider than their numbers. */
static const struct {
    const char *title, *in_two_lines, *in_one_line;
} short_titles[] = {
    {"Branch misses", "Branch misses", "BrMiss"},
    {"CPU time", "CPU time", "Time"},
    {"Context switches", "Switch", "Switch"},
    {"Interrupts", "IRQs", "IRQs"},
    {"LLC MPKI", "LLC MPKI", "MPKI"},
    {"Temperature", "Temp", "Temp"},
    {"Waiting", "Wait", "Wait"},
};

const char *short_title(const char *title, bool in_one_line)
{
    for (size_t i = 0; i < COUNT_OF(short_titles); i++)
        if (strcmp(title, short_titles[i].title) == 0)
            return in_one_line ? short_titles[i].in_one_line : short_titles[i].in_two_lines;
    return title;
}

bool unit_is_bounded(const char *unit)
{
    return strcmp(unit, "%") == 0 || strcmp(unit, "C") == 0;
}
