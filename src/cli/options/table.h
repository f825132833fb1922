/* Every option: its spellings, who takes it, what it sets and its line of help. */
#pragma once

#include "options.h"

struct option_spec;

typedef bool option_setter(struct options *options, const struct option_spec *spec,
                           const char *value, struct error *error);

struct option_spec {
    char letter;          /* or 0 */
    const char *name;     /* or NULL */
    const char *argument; /* NULL if it takes none */
    uint64_t subcommands;
    option_setter *set;
    size_t detail; /* the field that it sets, or the scope or mode that it means */
    const char *help;
};

extern const struct option_spec option_specs[];
extern const size_t option_spec_count;

#define EACH_OPTION(spec)                                 \
    for (const struct option_spec *(spec) = option_specs; \
         (spec) < option_specs + option_spec_count; (spec)++)
