/* Lists the vendor's metrics for this CPU. */
#pragma once

#include "listing.h"

bool list_metrics(const struct listing *listing, struct error *error);
