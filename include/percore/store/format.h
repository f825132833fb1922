/* Defines a store, which is an open file of measurements, and the formats that fill it. */
#pragma once

#include <regex.h>

#include "percore/base/index.h"
#include "percore/base/sysfs.h"
#include "percore/base/text.h"
#include "percore/metric/table.h"
#include "percore/snapshot/history.h"

enum {
    STORE_TEXT_LIMIT_BYTES = 1 << 30, /* a recording is never read whole, so it has no limit */
};

/*
 * One measurement in a file. For a time before its span, the history gives the oldest snapshot. A
 * log may have very many runs, so a run's schemas last only until two other runs have been read.
 */
struct run {
    const char *label; /* the label of its schemas, unless --label names a recording */
    const struct history *history;
    /* This is the history before -g and --metric apply. It may be NULL until store_regroup. */
    const struct history *with_own_groups;
};

/* The tables of one run, as percore's JSON holds them. */
struct stored_run {
    const char *label;
    enum report_type type;
    struct table **tables; /* at least one */
    size_t table_count;
    bool repeats_runs; /* It holds the means of the runs before it. */
};

/* Zeroed settings show a recording as it is. What they point to must outlive the store. */
struct store_settings {
    const struct store_format *const *text_formats; /* ended by NULL; NULL for recordings only */
    const char *label_pattern;                      /* --label */
    struct name_list group_names;  /* -g: the file's own groups, or others bound to its events */
    const struct group *custom;    /* from -e and --metric */
    uint32_t level;                /* --level, or 0 */
    struct name_list metric_names; /* -M */
    const char *events_dir;
    bool accepts_tables;     /* JSON gives only its stored runs, until store_make_runs is called. */
    uint64_t from_ns, to_ns; /* a window, between the nearest snapshots; to_ns 0 is the end */
    const char *from_time_of_day, *to_time_of_day; /* Each takes the place of its time; or NULL. */
};

static inline bool store_has_window(const struct store_settings *settings)
{
    return settings->from_ns || settings->to_ns || settings->from_time_of_day ||
           settings->to_time_of_day;
}

static inline bool store_has_groups(const struct store_settings *settings)
{
    return settings->group_names.count || settings->custom || settings->metric_names.count;
}

struct store_input {
    int fd; /* a file that pread works on, open until the store is closed */
    uint64_t size_bytes;
    char *text; /* all of a text file and a final NUL; it may hold other NULs too */
};

struct store {
    struct arena arena;
    const char *name; /* for messages: the path, or "standard input" */
    struct store_settings settings;
    struct store_input input;
    regex_t *label_regex;              /* NULL without --label */
    const struct history **recordings; /* one for each run; NULL for a text file */
    size_t recording_count;
    const struct store_format *format; /* NULL for a recording */
    struct run *runs; /* in the file's order; at least one, but see accepts_tables */
    size_t run_count;
    struct stored_run *stored_runs;
    size_t stored_run_count;
    struct name_index named_groups;     /* the groups of -g that the file does not have */
    const struct group *vendor_metrics; /* the group of -M, once it is made */
    struct unpacked_run *unpacked_runs; /* the runs of a text file that have a history now */
};

/* Describes another tool's text output. Each format has a row in src/import/formats.c. */
struct store_format {
    const char *name; /* for people, such as "perf stat" */
    bool (*recognise)(const struct store_input *input);
    /*
     * Adds the file's runs with store_add_packed_run. It may change the text, and must copy what it
     * keeps. The store puts the file's name before an error, which may start with "line N: ".
     */
    bool (*read)(struct store *store, const struct store_input *input, struct error *error);
    /* Builds the history of a packed run in the arena. */
    const struct history *(*unpack)(const struct store *store, struct arena *arena,
                                    const void *packed);
    /* If this is set, `read` adds stored runs, and this adds the runs that are made of them. */
    bool (*make_runs)(struct store *store, struct error *error);
};

/* Matches --label in a text. Returns the first capture, or else the whole match, or else NULL. */
const char *store_match_label(const struct store *store, struct arena *arena, const char *text);
