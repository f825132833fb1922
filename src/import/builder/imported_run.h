/* Defines the data of one run of another tool. The functions of run_builder.h fill it in. */
#pragma once

#include "import/text/reader.h"
#include "series.h"

/* A column of percore's tables: a CPU, or what the file has instead, such as a socket or thread. */
struct import_column {
    uint32_t socket, die, core, node, type; /* The importer may set these. */
    uint32_t is_unmeasured; /* And this, for a CPU that only shares a core or package. */

    size_t index;     /* in the run's list of columns */
    const char *name; /* NULL for a CPU */
    uint32_t number;  /* of the CPU; a column with a name gets a made-up CPU */
};

enum event_role {
    EVENT_SHOWN,    /* a count that has a row in the table of events */
    EVENT_HIDDEN,   /* a count that only formulas use */
    EVENT_PRESENCE, /* It is watched while a CPU is online. Without one, all CPUs always are. */
    EVENT_IMPORTED, /* a metric that the other tool has computed */
};

/* Anything of which the file has values. The importer may set the fields before the blank line. */
struct import_event {
    const char *unit;
    enum domain domain;
    enum aggregation aggregation;
    bool level;         /* Over several intervals, the values are averaged instead of summed. */
    bool omits_zeros;   /* The tool prints no line for an interval in which it counted 0. */
    bool needs_kernel;  /* It was counted in user mode only, so a series of zeros means "denied". */
    bool is_of_machine; /* It is of all tasks, although the run is of a task or cgroup. */
    double scale;       /* converts the values to the unit */
    double spread;      /* between repeated runs, as in a table's cell */

    const char *name, *counter;
    enum event_role role;
    int decimals;
    struct series **series; /* by column; NULL where the event has no sample */
    size_t series_count;
    struct formula input; /* stands for the event in bound formulas */
};

struct import_metric {
    const char *name;
    const struct formula *formula;
    bool is_evidence; /* Findings are drawn from it, and no table shows it. */
};

struct import_group {
    const char *name, *summary, *help;
    struct import_event **events;
    size_t event_count;
    struct name_index by_key; /* finds an event by its name, or by its role, name and counter */
    struct import_metric *metrics;
    size_t metric_count;
};

/* The importer may set the fields before the blank line. Texts must last until the run ends. */
struct run_builder {
    const char *label, *host, *cpu_name;
    const char *command; /* words separated by spaces; or NULL */
    const char *target;  /* NULL for all tasks */
    enum scope scope;
    enum mode mode;
    double start_unix_s;
    const struct mpi_rank *rank; /* or NULL */
    enum by finest;              /* what a column is */
    bool supports_by[BY_COUNT];  /* how columns can be merged, besides BY_ALL */
    struct name_list core_types; /* the names of the columns' types, for BY_TYPE */
    uint32_t run_count;          /* The values are means of this many runs. */
    double time_spread;
    uint64_t watched_ns; /* how long the latest interval was measured; 0 means all of it */

    struct import *import;
    struct arena arena;
    struct import_column **columns;
    size_t column_count;
    size_t number_limit; /* is above the number of every column */
    struct name_index columns_by_name;
    struct import_column *total; /* or NULL */
    struct import_group *groups;
    struct import_group *group; /* gets the events and metrics that are added */
    size_t group_count, event_count, series_count;
    uint64_t start_ns; /* of the first interval */
    uint64_t *ends_ns; /* of the intervals; 0 where unknown */
    size_t interval_count;
};
