/* `percore list groups` prints each group, and how much of it can be measured here. */
#pragma once

#include "listing.h"

bool list_groups(const struct listing *listing, struct error *error);
