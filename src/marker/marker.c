/* percore's own interface, for C and for Fortran. */
#include "percore/marker.h"

#include <string.h>

#include "fortran.h"
#include "regions.h"

/* Fortran needs no module for these: `call percore_region_begin("solve")`. */
EXPORTED void percore_region_begin_(const char *name, int length);
EXPORTED void percore_region_end_(const char *name, int length);

EXPORTED void percore_region_begin(const char *name)
{
    if (!is_outside_percore() && name)
        percore_regions_act(REGION_BEGIN, name, strlen(name));
}

EXPORTED void percore_region_end(const char *name)
{
    if (!is_outside_percore() && name)
        percore_regions_act(REGION_END, name, strlen(name));
}

void percore_region_begin_(const char *name, int length)
{
    if (!is_outside_percore())
        percore_regions_act(REGION_BEGIN, name, fortran_length(name, length));
}

void percore_region_end_(const char *name, int length)
{
    if (!is_outside_percore())
        percore_regions_act(REGION_END, name, fortran_length(name, length));
}
