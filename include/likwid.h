/* Programs include LIKWID's markers under either name. percore has no other part of LIKWID. */
#include "likwid-marker.h"
