/* Holds what the command line asked for, and describes a subcommand. */
#pragma once

#include "percore/metric/limit.h"
#include "percore/monitor/monitor.h"
#include "percore/report/report.h"
#include "percore/store/store.h"

/* Each subcommand is a bit, so that an option can name all the subcommands that take it. */
enum subcommand_bit {
    FOR_LIVE = 1 << 0,
    FOR_STAT = 1 << 1,
    FOR_LIST = 1 << 2,
    FOR_DOCTOR = 1 << 3,
    FOR_RECORD = 1 << 4,
    FOR_REPORT = 1 << 5,
    FOR_VIEW = 1 << 6,
    FOR_COMPARE = 1 << 7,
    FOR_HELP = 1 << 8,
};

#define FOR_SHOWING (FOR_LIVE | FOR_STAT)
#define FOR_MEASURING (FOR_SHOWING | FOR_RECORD)
#define FOR_RUNNING (FOR_MEASURING | FOR_COMPARE)
#define FOR_FILES (FOR_REPORT | FOR_VIEW)
#define FOR_ALL UINT32_MAX
#define FOR_ALL_BUT_HELP (FOR_ALL - FOR_HELP)

struct options {
    struct arena *arena;
    struct monitor_settings monitor; /* measuring_prepare adds the groups and the command */
    struct store_settings store;     /* input_file_open adds the groups */
    struct name_list group_names;
    struct group *custom; /* from -e and --metric; or NULL */
    enum by by;
    uint32_t top;       /* valid if top_named; 0 keeps all keys */
    const char *sort;   /* the row that orders keys; or NULL */
    const char *region; /* --region; or NULL */
    bool merges;        /* report makes one table of its files */
    bool by_named, top_named;
    bool no_tasks;
    bool timeline;
    uint32_t run_count, warmup_count; /* 0 if not given */
    struct name_list run_commands;
    struct limit_list limits;
    const char *live_option;    /* the last option given that does not apply to files; or NULL */
    bool baseline_had_no_shell; /* Then a plain command of --run gets none either. */
    bool format_named;
    enum format format;
    const char *output; /* -o; NULL for standard output */
    bool only_records;  /* no tables are printed, so a recording may take standard output */
    const char *sysroot;
    const char *theme;
    const char *capture;
    bool as_root;
    bool help, version;
    char **operands;   /* what follows the options, ended by NULL */
    bool after_dashes; /* the operands follow "--" */
};

enum {
    EXAMPLE_COUNT = 3
};

struct example {
    const char *arguments; /* what follows "percore" */
    const char *purpose;
};

struct subcommand {
    const char *name;
    enum subcommand_bit bit;
    const char *usage;
    const char *purpose;
    /* Returns false on percore's own errors. Otherwise `*status`, which starts at 0, may get the
     * exit status of the command or of --fail-if. */
    bool (*run)(struct options *options, int *status, struct error *error);
    struct example examples[EXAMPLE_COUNT];
};
