/* Comparisons together with their output. */
#pragma once

#include "percore/metric/comparison.h"
#include "percore/report/report.h"
