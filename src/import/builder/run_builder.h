/* One run of another tool, gathered value by value and then made into a history. */
#pragma once

#include "import/text/reader.h"
#include "percore/base/index.h"
#include "percore/metric/imported.h"
#include "series.h"

#define IMPORT_LONGEST_S 1e9

enum {
    IMPORT_EVENT_LIMIT = 16384,         /* in a run */
    IMPORT_GROUP_LIMIT = 256,           /* in a run */
    IMPORT_PLACE_LIMIT = CPU_LIMIT - 1, /* one more holds the Totals */
    IMPORT_NAME_LIMIT_BYTES = 1024,
    IMPORT_FIELD_LIMIT = 1 << 20, /* in a line; the rest is not looked at */
    IMPORT_CELL_LIMIT = 1 << 23,  /* events times columns, in a run */
};

/* A column: a CPU, or what a file has in place of CPUs. */
struct import_column {
    size_t index;
    const char *name; /* NULL for a CPU */
    uint32_t number;  /* of the CPU, or of its stand-in */
    uint32_t socket, die, core, node, type;
};

enum event_role {
    EVENT_SHOWN,
    EVENT_HIDDEN,   /* only for formulas */
    EVENT_IMPORTED, /* a metric whose values the file gives */
};

/* The importer may set the fields up to `spread`. */
struct import_event {
    const char *counter, *unit;
    enum domain domain;
    enum aggregation aggregation;
    bool level;        /* over several intervals it is averaged, not summed */
    bool omits_zeros;  /* so it was watched in intervals without a value too */
    bool needs_kernel; /* and was counted without it, so all zeros are no measurement */
    double scale;      /* from the values that are put, to the unit */
    double spread;     /* as in a table's cell */

    const char *name;
    enum event_role role;
    int decimals;
    struct series **tracks; /* by place; NULL where it has no value */
    size_t track_count;
    struct formula input;
};

struct import_metric {
    const char *name;
    const struct formula *formula;
    bool is_evidence; /* for findings, not for tables */
};

struct import_group {
    const char *name, *summary, *help;
    struct import_event **events;
    size_t event_count;
    struct name_index by_key;
    struct import_metric *metrics;
    size_t metric_count;
};

/* The importer may set the fields up to `time_spread`. Texts must last until draft_finish. */
struct run_builder {
    const char *label, *host, *cpu_name;
    const char *command; /* words parted by spaces; or NULL */
    const char *target;  /* NULL for all tasks */
    enum scope scope;
    enum mode mode;
    double start_unix_s;
    enum by finest;
    bool supports_by[BY_COUNT];  /* besides the finest and BY_ALL */
    struct name_list core_types; /* the names of the places' types, if BY_TYPE is known */
    uint32_t run_count;
    double time_spread;

    struct import *import;
    struct arena arena;
    struct import_column **places;
    size_t place_count;
    size_t number_limit; /* above that of any place */
    struct name_index places_by_name;
    struct import_column *total; /* or NULL */
    struct import_group *groups;
    size_t group_count, event_count, track_count;
    size_t group;        /* that events and metrics are added to */
    uint64_t start_ns;   /* of the first interval */
    uint64_t watched_ns; /* the importer may set it, for the samples of the latest interval */
    uint64_t *ends_ns;   /* of the intervals; 0 where unknown */
    size_t interval_count;
};

/* The input `time` of bound formulas. */
extern const struct formula draft_time;

/* Its label is that of --label, if a line has matched; else this one. */
struct run_builder *run_builder_new(struct import *import, const char *label);

/* Adds the run to the store, unless it has no event, and frees the draft. Accepts NULL. */
void run_builder_finish(struct run_builder *draft);
void run_builder_free(struct run_builder *draft);

/* As draft_finish if all went well; else it only frees the draft, and fails. */
bool run_builder_finish_if(struct run_builder *draft, bool went_well);

/* Those that can fail do so on a limit, and set the import's error. Names are copied. */

/* A run has either CPUs or places with names. Each is added at its first use. */
struct import_column *run_builder_cpu(struct run_builder *draft, unsigned cpu);
struct import_column *run_builder_column(struct run_builder *draft, const char *name);

/* Where the Totals of given metrics are put. */
struct import_column *run_builder_total(struct run_builder *draft);

/* Turns to a group, and adds it if it is new. */
bool run_builder_use_group(struct run_builder *draft, const char *name);
bool run_builder_has_group(const struct run_builder *draft, const char *name);

/* Starts an interval. If one end is 0, or is not after the one before, the run has no times. */
void run_builder_add_interval(struct run_builder *draft, double end_s);

/* The same for the first, of a log whose start may be cut off. A length of NaN is not known. */
void run_builder_add_first_interval(struct run_builder *draft, double end_s, double length_s);

void run_builder_set_end(struct run_builder *draft, size_t interval, double end_s);

/* Finds or adds an event of the group. One with a counter is told from others of its name by it. */
struct import_event *run_builder_event(struct run_builder *draft, enum event_role role,
                                       const char *name, const char *counter);

/* As draft_event, but one that has its value in that place already is "NAME#2" and so on. */
struct import_event *run_builder_next_event(struct run_builder *draft, enum event_role role,
                                            const char *name, const struct import_column *place);

/* The first of that name, of any role; or NULL. */
struct import_event *run_builder_find(const struct run_builder *draft, const char *name);

/* Whether the event has had a sample there, in any interval. */
bool run_builder_has_track(const struct import_event *event, const struct import_column *place);

/* In the latest interval; or NULL. */
struct import_sample *run_builder_sample(const struct run_builder *draft,
                                         const struct import_event *event,
                                         const struct import_column *place);

/* Gives an event a value in the latest interval, with full coverage. It must have none yet. */
struct import_sample *run_builder_put(struct run_builder *draft, struct import_event *event,
                                      const struct import_column *place,
                                      struct parsed_number figure);

/* The formula with the group's events in place of its names; NULL if one of them is not there. */
const struct formula *run_builder_bind(struct run_builder *draft, const struct formula *formula);

/* A bound formula's value in one place and the latest interval. `time` has none. */
double run_builder_evaluate(const struct run_builder *draft, const struct formula *bound,
                            const struct import_column *place);

/* Adds a metric, if its events are there. */
void run_builder_derive(struct run_builder *draft, const char *name, const char *formula);
void run_builder_add_metric(struct run_builder *draft, const char *name,
                            const struct formula *bound);

/* As draft_derive, for one of the metrics that findings are drawn from. */
void run_builder_add_evidence(struct run_builder *draft, const char *name, const char *formula);

/* percore's own group of the same name as the draft's; or NULL. */
const struct group *run_builder_built_in_group(struct run_builder *draft);
