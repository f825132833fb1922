/* How a live run counts marked regions. */
#pragma once

#include <stdbool.h>

struct region_settings {
    /*
     * Only the sums of the whole run are shown, and only those of regions. So the regions get the
     * counters first, and a program may take back what it has counted.
     */
    bool is_read_at_end;
    /* Each group is counted alone, with its uncore events, and regions are named "TAG-GROUP". */
    bool as_likwid;
    bool lacks_kernel_mode; /* percore may count the kernel, but the command may not. */
};
