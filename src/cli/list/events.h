/* `percore list events` prints the events' names, meanings, encodings and origins. */
#pragma once

#include "listing.h"

/* Finds the events that mention the listing's text: first the catalog's, then percore's own. */
bool list_find_events(const struct listing *listing, struct event_matches *matches,
                      struct error *error);

bool list_events(const struct listing *listing, struct error *error);
