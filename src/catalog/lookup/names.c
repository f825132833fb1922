#include "names.h"

#include <string.h>

#include "sysfs.h"
#include "terms.h"

enum {
    LONGEST_NAME = 1024,
    /* Linux's pseudo-encodings of Intel's top-down events: slots, and up to eight metrics. */
    TOPDOWN_SLOTS = 0x0400,
    TOPDOWN_METRIC = 0x8000,
    TOPDOWN_METRIC_MASK = 0xf8ff,
};

/* A name is "HEAD", "HEAD:MODE", "HEAD/TERMS/" or "HEAD/TERMS/MODE". */
struct parsed_name {
    char *head;
    char *terms; /* NULL without slashes */
    bool user, kernel;
};

static bool parse_mode(const char *letters, struct parsed_name *parsed)
{
    if (!*letters || letters[strspn(letters, "uk")])
        return false;
    parsed->user |= strchr(letters, 'u') != NULL;
    parsed->kernel |= strchr(letters, 'k') != NULL;
    return true;
}

static bool parse_name(struct arena *arena, const char *name, struct parsed_name *parsed,
                       struct error *error)
{
    char *rest = text_trim(arena_strdup(arena, name));

    *parsed = (struct parsed_name){0};
    for (char *colon; (colon = strrchr(rest, ':')) && parse_mode(colon + 1, parsed);)
        *colon = '\0';
    parsed->head = strsep(&rest, "/");
    parsed->terms = strsep(&rest, "/");
    if (strlen(name) > LONGEST_NAME)
        return error_set(error, STATUS_BAD_INPUT, "it is longer than %d bytes", LONGEST_NAME);
    if (parsed->terms && !rest)
        return error_set(error, STATUS_BAD_INPUT, "its closing '/' is missing");
    if (rest && *rest && !parse_mode(rest, parsed))
        return error_set(error, STATUS_BAD_INPUT, "only u, k or uk may follow the closing '/'");
    return true;
}

static enum lookup ask_providers(const struct query *query, bool costly_too)
{
    enum lookup result = LOOKUP_UNKNOWN;

    for (size_t i = 0; result == LOOKUP_UNKNOWN && query->catalog->providers[i]; i++)
        if (costly_too || !query->catalog->providers[i]->costly)
            result = query->catalog->providers[i]->find(query);
    return result;
}

static bool apply_user_terms(const struct query *query)
{
    struct encoding *const encoding = &query->sum->terms[0].encoding;
    char *terms = arena_strdup(&query->catalog->arena, query->terms);

    if (*terms && (query->sum->count > 1 || encoding->type != encoding->pmus[0]->type))
        return error_set(query->error, STATUS_BAD_INPUT,
                         "%s is not one event code, so it takes no terms", query->name);
    for (struct event_term term; term_next(&terms, &term);)
        if (!term_apply(encoding, &term, query->error))
            return false;
    return true;
}

/* Narrows an event that was found by its name alone to the PMU that the user named. */
static bool narrow_to(const struct query *query, const struct pmu_unit *unit)
{
    struct encoding *const encoding = &query->sum->terms[0].encoding;

    for (size_t i = 0; query->sum->count == 1 && i < encoding->pmu_count; i++) {
        if (encoding->pmus[i] != unit->pmus[0])
            continue;
        if (encoding->type == encoding->pmus[0]->type)
            encoding->type = unit->pmus[0]->type;
        encoding->pmus = unit->pmus;
        encoding->pmu_count = unit->count;
        return true;
    }
    return error_set(query->error, STATUS_BAD_INPUT, "%s is no event of %s", query->name,
                     unit->name);
}

/* Finds the NAME of "PMU/NAME/", first in the PMU's events/ folder and then anywhere. */
static enum lookup find_in_unit(const struct query *query, const struct pmu_unit *unit,
                                bool costly_too)
{
    enum lookup result = sysfs_event_find(query, unit, query->name);

    if (result == LOOKUP_UNKNOWN)
        result = sysfs_event_missing(query, unit->pmus[0]);
    if (result != LOOKUP_UNKNOWN)
        return result;
    result = ask_providers(query, costly_too);
    if (result == LOOKUP_UNKNOWN)
        return lookup_from(sysfs_event_fail_unknown(query, unit->pmus[0]));
    return lookup_from(result == LOOKUP_FOUND && narrow_to(query, unit));
}

/* Finds "PMU/TERMS/", where the first term may be the name of an event. */
static enum lookup find_by_pmu(struct query *query, bool costly_too)
{
    const char *const comma = strchrnul(query->terms, ',');
    const char *const first = text_trim(
        arena_strndup(&query->catalog->arena, query->terms, (size_t)(comma - query->terms)));
    struct pmu_unit unit;

    if (!*first)
        return lookup_from(error_set(query->error, STATUS_BAD_INPUT, "it names no event"));
    if (!unit_require(query, query->name, &unit))
        return LOOKUP_FAILED;
    if (strchr(first, '=') || term_is_known(unit.pmus[0], first)) {
        query_answer(query, &unit);
        return LOOKUP_FOUND;
    }
    query->name = first;
    query->terms = comma + (*comma == ',');
    return find_in_unit(query, &unit, costly_too);
}

/* Intel's top-down metric events count only in a perf group that `slots` leads. */
static void attach_leader(struct arena *arena, struct encoding *encoding)
{
    const struct pmu *const pmu = encoding->pmus[0];

    if (pmu->kind != PMU_CORE || encoding->type != pmu->type ||
        (encoding->config[0] & TOPDOWN_METRIC_MASK) != TOPDOWN_METRIC ||
        !sysfs_exists(PMU_DIRECTORY "/%s/events/slots", pmu->name))
        return;

    struct encoding *const leader = ARENA_COPY(arena, encoding, 1);

    leader->config[0] = TOPDOWN_SLOTS;
    leader->leader = NULL;
    encoding->leader = leader;
}

enum lookup name_resolve(struct query query, const char *name, bool costly_too)
{
    struct parsed_name parsed;

    if (!parse_name(&query.catalog->arena, name, &parsed, query.error))
        return LOOKUP_FAILED;
    query.name = parsed.head;
    query.terms = parsed.terms ? parsed.terms : "";

    const bool names_pmu = parsed.terms && (unit_is_well_known(parsed.head) ||
                                            unit_find(query.catalog, parsed.head).count);
    const enum lookup result =
        names_pmu ? find_by_pmu(&query, costly_too) : ask_providers(&query, costly_too);

    if (result != LOOKUP_FOUND)
        return result;
    if (!apply_user_terms(&query))
        return LOOKUP_FAILED;
    for (size_t i = 0; i < query.sum->count; i++) {
        struct encoding *const encoding = &query.sum->terms[i].encoding;

        if (!sysfs_event_check_arm(&query, encoding))
            return LOOKUP_FAILED;
        if (parsed.user || parsed.kernel) {
            encoding->has_mode = true;
            encoding->mode = !parsed.kernel ? MODE_USER : !parsed.user ? MODE_KERNEL : MODE_ALL;
        }
        attach_leader(&query.catalog->arena, encoding);
    }
    return LOOKUP_FOUND;
}

bool names_visit(const struct query *query, event_visitor *visit, void *context)
{
    for (const struct name_provider *const *it = query->catalog->providers; *it; it++)
        if ((*it)->each && !(*it)->each(query, visit, context))
            return false;
    return true;
}
