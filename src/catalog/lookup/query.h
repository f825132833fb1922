/* What each provider of event names works with: the query, and the PMUs that an answer names. */
#pragma once

#include "percore/base/index.h"
#include "percore/base/sysfs.h"
#include "percore/base/text.h"
#include "percore/catalog/lookup/encoding.h"

struct catalog {
    struct arena arena;
    const struct machine *machine;
    const char *events_dir;
    const struct name_provider *const *providers; /* in the order of asking, ended by NULL */
    struct pmu_list pmus;
    const char *missing_module;
    /* These are indexed by core type, and are NULL until a name needs them. */
    const struct event_table *tables[CORE_TYPE_LIMIT], *likwid_tables[CORE_TYPE_LIMIT];
    struct vendor_list *vendor_lists[CORE_TYPE_LIMIT];
    struct metric_list *metric_lists[CORE_TYPE_LIMIT];
    const struct group *top_down_roots; /* NULL until they are needed */
    struct name_index vendor_files;     /* the entries of each file that has been read */
    struct name_index sysfs_events;     /* the name_list of each PMU that has been asked */
    bool is_elsewhere; /* The machine is that of a recording, so sysfs tells nothing about it. */
    struct name_index warned;      /* the events whose warning has been printed */
    struct name_index core_events; /* the encoding_term of each that a table has asked for */
};

/* Asks what a name means on one core type. The answer goes into `sum`, or else into `error`. */
struct query {
    struct catalog *catalog;
    size_t core_type;
    const char *name;  /* without mode and terms */
    const char *terms; /* the TERMS of "NAME/TERMS/", or "" */
    struct encoding_sum *sum;
    struct error *error;
};

enum lookup {
    LOOKUP_UNKNOWN, /* The next provider may know the name. */
    LOOKUP_FOUND,
    LOOKUP_FAILED,
};

static inline enum lookup lookup_from(bool found)
{
    return found ? LOOKUP_FOUND : LOOKUP_FAILED;
}

/* The entry's texts last only for the visit. */
typedef void event_visitor(const struct event_entry *entry, void *context);

/* One place where event names are defined, such as sysfs or libpfm4. */
struct name_provider {
    enum lookup (*find)(const struct query *query);
    /* Visits the names that suit the query's core type. It may be NULL. */
    bool (*each)(const struct query *query, event_visitor *visit, void *context);
    bool costly; /* It reads large files or loads a library. */
};

/* One PMU, or all boxes of an uncore unit. A box is a numbered PMU such as uncore_imc_3. */
struct pmu_unit {
    const char *name;
    const struct pmu **pmus;
    size_t count;
};

/* "uncore_imc" and "imc" give every uncore_imc_N. The count is 0 if there is no such PMU. */
struct pmu_unit unit_find(struct catalog *catalog, const char *name);
struct pmu_unit unit_of_pmu(struct catalog *catalog, const struct pmu *pmu);
/* Returns "uncore_imc" for uncore_imc_3. */
const char *unit_name(struct arena *arena, const struct pmu *pmu);
/* Whether Linux has a PMU of this name on some machines. */
bool unit_is_well_known(const char *name);

/* These fail as unmeasurable if the PMU is missing or belongs to another core type. */
bool unit_require(const struct query *query, const char *name, struct pmu_unit *unit);
bool unit_require_core(const struct query *query, struct pmu_unit *unit);

/* What a kind of core in Intel's hybrids is called. All other machines' cores count as P-cores. */
struct core_role {
    const char *pmu;
    const char *intel_name;    /* in mapfile.csv */
    const char *table_keyword; /* in the built-in tables */
};

const struct core_role *core_role_of(const struct core_type *type);

/* Unlike a core type's key, this has an Arm core's revision, on which the errata depend. */
const char *catalog_exact_key(struct catalog *catalog, size_t core_type);

/* Returns the PMU of the query's core type, or NULL. */
const struct pmu *query_core_pmu(const struct query *query);
/* Answers with one event of this unit, and returns its encoding for the caller to fill in. */
struct encoding *query_answer(const struct query *query, const struct pmu_unit *unit);
/* Fails because this machine cannot count the event. `advice` may be NULL. */
bool query_fail(const struct query *query, const char *cause, const char *advice);
