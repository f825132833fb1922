/* Puts terms such as "umask=0x41" into an event's config, as the PMU's format/ folder says. */
#pragma once

#include "query.h"

struct event_term {
    const char *name;
    const char *value; /* NULL for a bare name */
};

/* Cuts the next term off a text such as "event=0x3c,any". Returns false at the end. */
bool term_next(char **text, struct event_term *term);
bool term_is_known(const struct pmu *pmu, const char *name);

/* These overwrite the bits that the term has in the config. */
bool term_set(struct encoding *encoding, const char *name, uint64_t value, struct error *error);
bool term_apply(struct encoding *encoding, const struct event_term *term, struct error *error);
