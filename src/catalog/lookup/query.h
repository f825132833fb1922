/* What the files of the catalog share. */
#pragma once

#include "percore/base/folder.h"
#include "percore/catalog/catalog.h"

struct catalog {
    struct arena arena;
    const struct machine *machine;
    const char *events_dir;
    struct pmu_list pmus;
    /* All by core type, and NULL until a name needs them. */
    const struct event_table **tables, **likwid_tables;
    const struct vendor_list **vendor_lists;
    struct name_list warned; /* the events whose warning has been printed */
};

/* The question that every source of names answers, and its answer. */
struct query {
    struct catalog *catalog;
    size_t core_type;
    const char *name;  /* without mode and terms */
    const char *terms; /* those of "NAME/TERMS/", or "" */
    struct encoding_sum *sum;
    struct error *error;
};

enum lookup {
    LOOKUP_UNKNOWN, /* the next source may know the name */
    LOOKUP_FOUND,
    LOOKUP_FAILED,
};

struct name_provider {
    const char *origin;
    enum lookup (*find)(const struct query *query);
    /* Visits the names that suit the query's core type. May be NULL. */
    bool (*each)(const struct query *query, event_visitor *visit, void *context);
    bool costly; /* it reads large files or loads a library */
};

extern const struct name_provider generic_names, raw_names, portable_names, sysfs_names,
    tracepoint_names, vendor_names, builtin_vendor_names, pfm_names, likwid_names,
    likwid_guessed_names;

/* Encodes a name as the user wrote it, with its terms and mode. */
enum lookup name_resolve(struct query query, const char *name, bool costly_too);

/* As catalog_encode, from the sources that cost nothing; an unknown name is unmeasurable. */
bool encode_builtin(const struct query *query, const char *name);

/* Applies LIKWID's counter options, such as "EDGEDETECT:THRESHOLD=0x4". */
bool likwid_options_apply(struct arena *arena, const char *text, struct encoding *encoding,
                          struct error *error);

/* pmus.c */

/* A kind of core in Intel's hybrids. The cores of all other machines count as big. */
struct core_role {
    const char *pmu;
    const char *intel_name; /* in mapfile.csv */
    const char *table_key;
};

const struct core_role *core_role_of(const struct core_type *type);

/* One PMU, or all boxes of an uncore unit. */
struct pmu_unit {
    const char *name;
    const struct pmu **pmus;
    size_t count;
};

/* "uncore_imc" and "imc" give every uncore_imc_N. The count is 0 if there is none. */
struct pmu_unit unit_find(struct catalog *catalog, const char *name);
struct pmu_unit unit_of_pmu(struct catalog *catalog, const struct pmu *pmu);
/* "uncore_imc" for uncore_imc_3. */
const char *unit_name(struct arena *arena, const struct pmu *pmu);
/* Whether Linux has a PMU of this name on some machines. */
bool unit_is_well_known(const char *name);

/* These fail as unmeasurable if the PMU is missing or belongs to another core type. */
bool unit_require(const struct query *query, const char *name, struct pmu_unit *unit);
bool unit_require_core(const struct query *query, struct pmu_unit *unit);

/* The PMU of the query's core type, or NULL. */
const struct pmu *query_core_pmu(const struct query *query);
/* Makes the answer one event of this unit, with a config of zeros. */
struct encoding *query_answer(const struct query *query, const struct pmu_unit *unit);

static inline enum lookup lookup_from(bool found)
{
    return found ? LOOKUP_FOUND : LOOKUP_FAILED;
}

/* terms.c */

struct term_list {
    struct event_term {
        const char *name;
        const char *value; /* NULL for a bare name */
    } * items;
    size_t count;
};

/* Splits "event=0x3c,any". */
struct term_list terms_split(struct arena *arena, const char *text);
bool term_is_known(const struct pmu *pmu, const char *name);
/* Puts the value where the PMU's format says, in place of what was there. */
bool term_set(struct encoding *encoding, const char *name, uint64_t value, struct error *error);
bool terms_apply(struct encoding *encoding, const char *text, struct error *error);

/* sysfs_events.c */

/* Answers with an event of the unit's events/ folder. */
enum lookup sysfs_event_find(const struct query *query, const struct pmu_unit *unit,
                             const char *name);
/* Fails as unmeasurable if Linux has an event of this name on other machines. */
enum lookup sysfs_event_missing(const struct query *query, const char *unit, const char *name);
void sysfs_event_suggest(const struct pmu *pmu, struct suggestion *suggestion);
/* Fails as unmeasurable for one of Arm's common events that the core lacks. */
bool sysfs_event_check_arm(const struct query *query, const struct encoding *encoding);

/* tracepoints.c */

/* Offers the tracepoints of the name's system. */
void tracepoint_suggest(const char *name, struct suggestion *suggestion);
/* How to get at tracefs, if it is out of reach and the name looks like a tracepoint's; or NULL. */
const char *tracepoint_hint(const char *name);

/* Fails because this machine cannot count the event. `advice` may be NULL. */
bool query_fail(const struct query *query, const char *cause, const char *advice);
