/* The formats that store_open knows. */
#pragma once

#include "percore/store/store.h"

extern const struct store_format recording_format;

/* In the order in which they are tried, and ended by NULL. */
extern const struct store_format *const store_formats[];

bool store_compile_label(struct store *store, struct error *error);

/* Narrows each run to the window and the groups of the store's settings. */
bool store_select(struct store *store, struct error *error);
