/* The table of options: their spellings, their subcommands, what they set and their help. */
#pragma once

#include "options.h"

/* Says how an option's value is parsed and stored, and how a shell completes it. */
enum option_kind {
    /* These set the member of struct options whose offset is the spec's `detail`. */
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_FILE,
    OPTION_FOLDER,
    OPTION_THEME,
    OPTION_SORT,
    OPTION_TEXT_LIST,
    OPTION_TIME,
    OPTION_MASK,
    /* For these, `detail` is the enum scope or enum mode that the option chooses. */
    OPTION_SCOPE,
    OPTION_MODE,
    /* Each of these belongs to one option. */
    OPTION_PIDS,
    OPTION_CGROUP,
    OPTION_GROUP,
    OPTION_EVENTS,
    OPTION_METRIC,
    OPTION_VENDOR_METRICS,
    OPTION_LEVEL,
    OPTION_COMMAND,
    OPTION_RUN_COUNT,
    OPTION_WARMUP_COUNT,
    OPTION_LIMIT,
    OPTION_FROM,
    OPTION_TO,
    OPTION_BY,
    OPTION_TOP,
    OPTION_FREQUENCY,
    OPTION_FORMAT,
    OPTION_EACH_CPU,
    OPTION_TIMELINE_MS,
    OPTION_SEPARATOR,
};

/* An option has several rows if its help differs between subcommands. */
struct option_spec {
    const char *short_name, *long_name; /* such as "-e" and "--event"; either may be NULL */
    const char *argument; /* the value's name in the help; NULL if there is no value */
    uint32_t subcommands;
    enum option_kind kind;
    size_t detail;
    const char *help;    /* It may have several lines. */
    const char *heading; /* If set, a section of the help starts at this row. */
};

extern const struct option_spec option_specs[];
extern const size_t option_spec_count;

#define EACH_OPTION(spec)                                 \
    for (const struct option_spec *(spec) = option_specs; \
         (spec) < option_specs + option_spec_count; (spec)++)

/* Returns the name by which messages call an option. */
static inline const char *option_spelling(const struct option_spec *spec)
{
    return spec->short_name ?: spec->long_name;
}

/* Returns the row that an option has for any of these subcommands, or NULL. */
const struct option_spec *option_find(const char *spelling, uint32_t subcommands);

/* Checks an option's value and stores it. */
bool option_apply(struct options *options, const struct option_spec *spec, const char *value,
                  struct error *error);

/* These parse values that --likwid takes too: a length of time, and the mask of -s. */
bool option_parse_time(struct arena *arena, const char *value, uint64_t *time_ns,
                       struct error *error);
bool option_parse_mask(const char *value, uint64_t *mask, struct error *error);
