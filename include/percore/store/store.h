/* Files of measurements: our recordings and other tools' output, recognised by their content. */
#pragma once

#include <regex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "percore/base/index.h"
#include "percore/base/sysfs.h"
#include "percore/bind/bind.h"
#include "percore/snapshot/history.h"

enum {
    STORE_TEXT_LIMIT_BYTES = 1 << 30, /* a recording is never read whole, so it has no limit */
};

/*
 * A labelled history. A time before its span gives the oldest snapshot. A log may have very many
 * runs, so a run's schemas last only until two other runs have been read, or see store_regroup.
 */
struct run {
    const char *label; /* the same as its schemas', unless --label names a recording */
    const struct history *history;
    /* The same, but for -g and --metric. It may be NULL before store_regroup. */
    const struct history *with_own_groups;
};

/* Zeroed shows a file as it is. What it points to must outlive the store. */
struct store_settings {
    /* The formats to try after that of recordings, ended by NULL; NULL to read recordings alone. */
    const struct store_format *const *text_formats;
    const char *label_pattern;    /* --label */
    struct name_list group_names; /* -g: the file's own groups, else ours, bound to its events */
    const struct group *custom;   /* from -e and --metric */
    uint64_t from_ns, to_ns;      /* a window, between the nearest snapshots; to_ns 0 is the end */
};

struct store {
    struct arena arena;
    const char *name; /* for messages: the path, or "standard input" */
    struct store_settings settings;
    regex_t *label_regex; /* NULL without --label */
    const struct store_format *format;
    struct run *runs; /* at least one, in the file's order */
    size_t run_count;
    void *state;                        /* the format's own */
    struct name_index named_groups;     /* those of -g that are not the file's */
    struct unpacked_run *unpacked_runs; /* the packed ones that are unpacked now */
};

/* The path "-" is standard input. Warnings are notes, which may also come from later reads. */
struct store *store_open(const char *path, const struct store_settings *settings,
                         struct error *error);

/* As store_open, but it takes over a descriptor. */
struct store *store_open_fd(int fd, const char *name, const struct store_settings *settings,
                            struct error *error);

/* Whether the path is a plain file that starts as a recording does. */
bool store_is_recording(const char *path);

/* Accepts NULL. Histories and schemas die with the store. */
void store_close(struct store *store);

/*
 * The run with one group in each schema: the file's own of that name, else bound to its events.
 * From then on, all schemas of the run last as long as the store.
 */
const struct history *store_regroup(struct store *store, const struct run *run,
                                    const struct group *group);

/* Fails if at that time the run has nothing for the group, or not all for a custom one. */
bool store_has_events(struct store *store, const struct run *run, const struct group *group,
                      uint64_t time_ns, struct error *error);

/* ---- For formats. Each has a row in src/import/formats.c. ---- */

struct store_input {
    int fd; /* a file that pread works on, unpacked until the store is closed */
    uint64_t size_bytes;
    /*
     * NULL for a recording. Else all of the file, with a NUL after it and perhaps within it.
     * `read` may change it, and must copy what it keeps.
     */
    char *text;
};

struct store_format {
    const char *name; /* for people, such as "perf stat" */

    bool (*recognise)(const struct store_input *input);
    /* Adds runs. An error that starts with "line N: " gets the file's name put in front. */
    bool (*read)(struct store *store, const struct store_input *input, struct error *error);
    /* For a format whose runs are packed: makes the history of one, in the arena. */
    const struct history *(*unpack)(const struct store *store, struct arena *arena,
                                    const void *packed);
    /* For -g and --metric; NULL means store_resolve. The resolver's context is the schema. */
    event_resolver *resolve;
    /* Frees what is not in the arena, also after `read` has failed. May be NULL. */
    void (*close)(struct store *store);
};

/* Returns the new run, which is valid until the next is added. The label is copied. */
struct run *store_add_run(struct store *store, const char *label, const struct history *history);

/* Adds a run that is unpacked only while it is read. Neither argument is copied. */
void store_add_packed_run(struct store *store, const char *label, const void *packed);

/* The first capture of --label in a text, or else all that it matches; or NULL. */
const char *store_match_label(const struct store *store, struct arena *arena, const char *text);

/* Binds groups to the events that a schema already has. `resolve` may be NULL, as above. */
struct resolver store_resolver(struct arena *arena, const struct schema *schema,
                               event_resolver *resolve);

/*
 * Finds an event among those of the schema's groups, hidden ones too, in any letter case and under
 * any of perf's names for it. One that is not there is bound as absent.
 */
event_resolver store_resolve;

/* The name by which an event is best known, such as "cycles" for "cpu-cycles"; else its own. */
const char *store_usual_name(const char *name);
