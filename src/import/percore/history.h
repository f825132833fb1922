/* Turns the tables of percore's JSON into histories, for other folds, groups and windows. */
#pragma once

#include "percore/store/format.h"

/* Serves as `make_runs` in struct store_format. */
bool stored_tables_make_runs(struct store *store, struct error *error);
