/* The command line. */
#pragma once

#include <stdio.h>

#include "percore/metric/limit.h"
#include "percore/monitor/monitor.h"
#include "percore/report/report.h"
#include "percore/store/store.h"

/* As bits, so that an option can name the subcommands that take it. */
enum subcommand_bit {
    FOR_LIVE = 1 << 0,
    FOR_STAT = 1 << 1,
    FOR_LIST = 1 << 2,
    FOR_DOCTOR = 1 << 3,
    FOR_RECORD = 1 << 4,
    FOR_REPORT = 1 << 5,
    FOR_VIEW = 1 << 6,
    FOR_COMPARE = 1 << 7,
};

#define FOR_SHOWING (FOR_LIVE | FOR_STAT)
#define FOR_MEASURING (FOR_SHOWING | FOR_RECORD)
#define FOR_FILES (FOR_REPORT | FOR_VIEW)
#define FOR_ALL UINT32_MAX

struct options {
    struct arena *arena;
    struct monitor_settings monitor; /* without its groups and command */
    struct store_settings store;     /* without its groups */
    struct name_list group_names;
    struct group *custom; /* from -e and --metric; or NULL */
    enum by by;
    bool by_named;
    bool timeline;
    uint32_t run_count, warmup_count; /* 0 if not given */
    struct name_list run_commands;
    struct limit_list limits;
    const char *live_option; /* the last that was given of those that mean nothing to a file */
    bool format_named;
    enum format format;
    const char *output;
    bool only_records; /* so standard output is free for the recording */
    const char *sysroot;
    const char *theme;
    const char *capture;
    bool as_root;
    bool help, version;
    char **operands;   /* what follows the options, ended by NULL */
    bool after_dashes; /* they follow "--" */
};

struct subcommand {
    const char *name;
    enum subcommand_bit bit;
    const char *usage;
    const char *purpose;
    /* Returns the exit status. On a failure of its own it fills in the error. */
    int (*run)(struct options *options, struct error *error);
};

/* argv[0] is passed over. */
bool options_parse(struct options *options, const struct subcommand *subcommand, int argc,
                   char **argv, struct error *error);

/* Values that --likwid takes too: a length of time, and the hexadecimal mask of -s. */
bool options_parse_time(struct arena *arena, const char *value, uint64_t *time_ns,
                        struct error *error);
bool options_parse_mask(const char *value, uint64_t *mask, struct error *error);

/* Expands the % codes of -o, whose extension gives the format unless --format does. */
bool options_settle_output(struct options *options, struct error *error);

struct option_label {
    const char *spelling;
    const char *first_spelling; /* "-e" for "--event" */
    const char *argument;       /* NULL if it takes none */
    const char *help;
};

struct option_labels {
    struct option_label *items;
    size_t count;
};

/* Every spelling of the options that these subcommands take. */
struct option_labels options_labels(struct arena *arena, uint32_t subcommands);

void options_print_help(FILE *stream, uint32_t subcommands);
