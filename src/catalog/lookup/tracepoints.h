/* Provides the names of the tracepoints that tracefs lists, and matches wildcards against them. */
#pragma once

#include "query.h"

extern const struct name_provider tracepoint_names;

/* Offers the tracepoints of the SYSTEM in a name "SYSTEM:EVENT". */
void tracepoint_suggest(const char *name, struct suggestion *suggestion);
/* Tells how to mount tracefs if it is missing and the name looks like a tracepoint, or NULL. */
const char *tracepoint_hint(const char *name);

/* Whether a name is "SYSTEM:EVENT", perhaps with modifiers, and has a '*', '?' or '['. */
bool tracepoint_is_pattern(const char *name);

/* Whether a tracepoint's name matches a pattern. Their modifiers count if the pattern has any. */
bool tracepoint_matches(const char *pattern, const char *name);

/* Lists the matches in tracefs, sorted, each with the pattern's modifiers. Fails without tracefs.
 */
bool tracepoint_find_matches(struct arena *arena, const char *pattern, struct name_list *matches,
                             struct error *error);

/* Sorts names, and drops those that repeat. */
void tracepoint_sort(struct name_list *list);
