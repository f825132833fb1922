/* Lists every source. A quantity is looked up by its name in this list. */
#pragma once

#include "percore/source/source.h"

extern const struct source *const sources[];
extern const size_t source_count;
