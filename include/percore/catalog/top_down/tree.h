/* Makes the top-down tree of a machine. A group lasts as long as the catalog that made it. */
#pragma once

#include "percore/group/tree.h"

struct catalog;

/* Returns the nodes that some core type has, down to a level. Deep ones need vendors' files. */
const struct group *catalog_top_down(struct catalog *catalog, uint32_t level, struct error *error);

/* Tells how to get a deeper tree, if a vendor's file is missing that could give one. Else NULL. */
const char *catalog_top_down_hint(struct catalog *catalog);

/*
 * catalog_find_group knows no machine, so its TMA has only the four roots. For that group, this
 * returns the machine's tree down to a level. It returns any other group as it is.
 */
const struct group *catalog_fit_group(struct catalog *catalog, const struct group *group,
                                      uint32_t level, struct error *error);
