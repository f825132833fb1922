#include "event_names.h"

#include <inttypes.h>
#include <string.h>

#include "catalog/lookup/names.h"
#include "percore/base/number.h"
#include "percore/catalog/metrics/event_names.h"

struct event_parts {
    const char *pmu, *name, *terms, *mode; /* Only the name is never NULL. */
};

/* Multiplexed groups count the generic cycles anyway, so an equal event would waste a counter. */
static const char *const renamed[][2] = {
    {"CPU_CLK_UNHALTED.THREAD", "cycles"},
    {"CPU_CLK_UNHALTED.CORE", "cycles"},
    {"ls_not_halted_cyc", "cycles"},
    {"CPU_CYCLES", "cycles"},
    {"INST_RETIRED.ANY", "instructions"},
    {"CPU_CLK_UNHALTED.REF_TSC", "ref-cycles"},
    {"TOPDOWN.SLOTS", "slots"},
    {"PERF_METRICS.RETIRING", "topdown-retiring"},
    {"PERF_METRICS.BAD_SPECULATION", "topdown-bad-spec"},
    {"PERF_METRICS.FRONTEND_BOUND", "topdown-fe-bound"},
    {"PERF_METRICS.BACKEND_BOUND", "topdown-be-bound"},
    {"PERF_METRICS.HEAVY_OPERATIONS", "topdown-heavy-ops"},
    {"PERF_METRICS.BRANCH_MISPREDICTS", "topdown-br-mispredict"},
    {"PERF_METRICS.FETCH_LATENCY", "topdown-fetch-lat"},
    {"PERF_METRICS.MEMORY_BOUND", "topdown-mem-bound"},
};

/* Intel's suffixes that end in a number. */
static const struct {
    const char *start, *term;
    unsigned shift;
} suffixes[] = {
    {"c", "cmask", 0},         {"e", "edge", 0},          {"eq", "eq", 0},
    {"i", "inv", 0},           {"u", "umask", 0},         {"ocr_msr_val=", "offcore_rsp", 0},
    {"opc=", "filter_opc", 0}, {"tid=", "filter_tid", 0}, {"filter1=", "config1", 32},
};

const char *vendor_event_generic_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (strcasecmp(name, renamed[i][0]) == 0)
            return renamed[i][1];
    return name;
}

static bool is_uncore(const char *name)
{
    return strncasecmp(name, "UNC_", strlen("UNC_")) == 0;
}

static const char *join_parts(const struct event_naming *naming, struct event_parts parts)
{
    struct arena *const arena = naming->arena;
    const char *const mode = parts.mode ?: "";

    if (!parts.terms)
        parts.name = vendor_event_generic_name(parts.name);
    if (!parts.pmu && !is_uncore(parts.name))
        parts.pmu = naming->own_pmu;
    if (parts.pmu)
        return arena_printf(arena, "%s/%s%s%s/%s", parts.pmu, parts.name, parts.terms ? "," : "",
                            parts.terms ?: "", mode);
    if (parts.terms)
        return arena_printf(arena, "%s/%s/%s", parts.name, parts.terms, mode);
    return arena_printf(arena, "%s%s%s", parts.name, *mode ? ":" : "", mode);
}

const char *event_name_from_linux(const struct event_naming *naming, const char *text)
{
    char *rest = arena_strdup(naming->arena, text);
    struct event_parts parts = {.name = strsep(&rest, strchr(text, '@') ? "@" : ":")};

    if (strchr(text, '@')) {
        char *terms = strsep(&rest, "@");

        /* An event's name may stand in the place of the PMU, whose name never has a capital. */
        if (strcmp(parts.name, text_lower(naming->arena, parts.name)) == 0 &&
            !strchr(parts.name, '.')) {
            parts.pmu = parts.name;
            parts.name = strsep(&terms, ",");
        }
        parts.terms = terms;
    }
    parts.mode = rest;
    if (rest && strcmp(rest, "R") == 0)
        return arena_printf(naming->arena, "%s:retire_latency", parts.name);
    return join_parts(naming, parts);
}

const struct encoding *event_encoding(const struct event_naming *naming, const char *name)
{
    struct encoding_sum sum;
    const struct query query = {naming->catalog, naming->core_type, .sum = &sum,
                                .error = &(struct error){0}};

    return !naming->catalog->is_elsewhere && name_resolve(query, name, true) == LOOKUP_FOUND
               ? &sum.terms[0].encoding
               : NULL;
}

static const char *term_of_suffix(struct arena *arena, const char *name, const char *suffix)
{
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        /* A server's uncore calls the counter mask a threshold. */
        const bool is_threshold = !i && is_uncore(name) && !text_starts_with(name, "UNC_ARB");
        uint64_t value;

        if (text_starts_with(suffix, suffixes[i].start) &&
            number_parse(suffix + strlen(suffixes[i].start), &value))
            return arena_printf(arena, value < 10 ? "%s=%" PRIu64 : "%s=%#" PRIx64,
                                is_threshold ? "thresh" : suffixes[i].term,
                                value << suffixes[i].shift);
    }
    return NULL;
}

const char *event_name_from_perfmon(const struct event_naming *naming, const char *text)
{
    char *rest = arena_strdup(naming->arena, text);
    struct event_parts parts = {.name = strsep(&rest, ":")};

    while (rest) {
        const char *const suffix = strsep(&rest, ":");
        const char *const term = term_of_suffix(naming->arena, parts.name, suffix);
        const struct encoding *const boxes =
            strcmp(suffix, "one_unit") == 0 ? event_encoding(naming, parts.name) : NULL;

        if (term)
            parts.terms = text_join(naming->arena, parts.terms, ",", term);
        else if (boxes)
            parts.pmu = boxes->pmus[0]->name;
        else if (strcasecmp(suffix, "SUP") == 0 || strcasecmp(suffix, "USER") == 0)
            parts.mode = strcasecmp(suffix, "SUP") == 0 ? "k" : "u";
        else if (strcmp(suffix, "perf_metrics") != 0)
            return text;
    }
    return join_parts(naming, parts);
}
