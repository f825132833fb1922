/* Provides LIKWID's event names. */
#pragma once

/* The names in the tables of data/likwid, and a guess at the names that those tables lack. */
extern const struct name_provider likwid_names, likwid_guessed_names;

/*
 * If the name is one of LIKWID's events that are registers, returns our events that read the same
 * register, best first and ended by NULL. Returns NULL for any other name.
 */
const char *const *likwid_register_events(const char *name);
