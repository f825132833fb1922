/* Binds groups to the events that a file has, which it finds under any of their names. */
#pragma once

#include "percore/bind/resolver.h"

/* Returns a resolver that knows the events of a schema's groups. */
struct resolver store_resolver(struct arena *arena, const struct schema *schema);

/*
 * Gives the schema's own binding of a group, or else binds the group to the schema's events. Events
 * that the file lacks are bound as absent; with `required`, that may fail as bind_require does.
 */
bool store_bind_group(struct arena *arena, const struct schema *schema, const struct group *group,
                      bool required, struct bound_group *bound, struct error *error);

/* Returns the name by which an event is best known, such as "cycles" for "cpu-cycles". */
const char *store_usual_name(const char *name);
