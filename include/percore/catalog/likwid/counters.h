/* Interprets LIKWID's counters: MBOX2C1:INVERT is on the box uncore_imc_2, and has an option. */
#pragma once

#include "percore/catalog/lookup/encoding.h"

struct catalog;

/* Returns the catalog's name for an event, which may depend on the box that its counter names. */
const char *likwid_name_on_box(struct catalog *catalog, const struct group_event *event,
                               size_t core_type);

/* Narrows an encoding to the box that the event's counter names, if it names one. */
bool likwid_narrow_to_box(struct catalog *catalog, const struct group_event *event,
                          struct encoding *encoding, struct error *error);

/* Applies counter options, such as "EDGEDETECT:THRESHOLD=0x4". */
bool likwid_options_apply(struct arena *arena, const char *text, struct encoding *encoding,
                          struct error *error);

/* Returns how the names of a PMU's counters start, such as "MBOX2" or "PMC", or NULL. */
const char *likwid_counter_of(struct arena *arena, const struct machine *machine,
                              const struct pmu *pmu);
