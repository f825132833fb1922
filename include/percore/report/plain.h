/* The CSV and JSON formats together. */
#pragma once

#include "percore/report/csv.h"
#include "percore/report/json.h"
