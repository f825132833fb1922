/* Includes all that the catalog knows about LIKWID. */
#pragma once

#include "percore/catalog/catalog.h"
#include "percore/catalog/likwid/counters.h"
#include "percore/catalog/likwid/groups.h"
#include "percore/catalog/likwid/names.h"
