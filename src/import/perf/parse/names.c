#include "names.h"
#include "percore/store/resolve.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MODIFIERS "ukhIGHpPSDWebRX"

const char *const perf_intel_pmus[] = {"cpu_core", "cpu_atom", "cpu_lowpower", NULL};
const char *const perf_intel_types[] = {"P", "E", "E2"};

/* Moves past a prefix and a number, if both are there. */
static bool take_id(const char **text, const char *prefix, uint32_t *id)
{
    if (strncasecmp(*text, prefix, strlen(prefix)) != 0)
        return false;

    const char *const digits = *text + strlen(prefix);
    const size_t length = strspn(digits, DIGITS);
    /* perf prints -1 if Linux does not know the die or socket. Then there is only one. */
    const bool is_unknown = *prefix != 'C' && text_starts_with(digits, "-1");

    if (!is_unknown && (!length || length > NUMBER_ID_DIGITS))
        return false;
    *id = is_unknown ? 0 : (uint32_t)strtoul(digits, NULL, 10);
    *text = digits + (is_unknown ? strlen("-1") : length);
    return true;
}

enum perf_column_kind perf_parse_column(const char *name, struct import_column *ids)
{
    const char *const dash = strrchr(name, '-'), *rest = name;
    struct import_column unused;
    uint32_t id;

    ids = ids ?: &unused;
    if (!*name)
        return COLUMN_ALL;
    if (take_id(&rest, "CPU", &ids->number) && !*rest)
        return COLUMN_CPU;
    if (rest == name && take_id(&rest, "N", &ids->node) && !*rest)
        return COLUMN_NODE;
    if (rest == name && take_id(&rest, "S", &ids->socket)) {
        if (!*rest)
            return COLUMN_SOCKET;
        take_id(&rest, "-D", &ids->die);
        if (take_id(&rest, "-C", &ids->core) && !*rest)
            return COLUMN_CORE;
        if (!take_id(&rest, "-CLS", &id) && take_id(&rest, "-L", &id))
            take_id(&rest, "-ID", &id);
        if (!*rest)
            return COLUMN_PART;
    }
    return dash && dash > name && number_read_id(dash + 1, &id) ? COLUMN_THREAD : COLUMN_UNKNOWN;
}

bool perf_column_has_size(enum perf_column_kind kind)
{
    return kind >= COLUMN_CORE && kind <= COLUMN_PART;
}

static bool is_pmu_of_a_type(const char *pmu)
{
    for (const char *const *it = perf_intel_pmus; *it; it++)
        if (strcmp(pmu, *it) == 0)
            return true;
    return fnmatch("armv[89]_*", pmu, 0) == 0 || fnmatch("apple_*_pmu", pmu, 0) == 0;
}

/* Cuts ":u" and the like from a name. A tracepoint has a colon too, but other letters after it. */
static const char *cut_modifiers(char *name)
{
    char *const colon = strrchr(name, ':');

    if (!colon || colon[1 + strspn(colon + 1, MODIFIERS)])
        return "";
    *colon = '\0';
    return colon + 1;
}

/* Cuts the PMU from "NAME [PMU]" or "GROUP (PMU)". Returns NULL for any other name. */
static const char *cut_pmu(char *name)
{
    char *const space = strchr(name, ' ');

    if (!space || (space[1] != '[' && space[1] != '('))
        return NULL;
    *space = space[2 + strcspn(space + 2, "])")] = '\0';
    return space + 2;
}

struct perf_name perf_parse_name(const char *name)
{
    static const char *const clocks[] = {"task-clock", "cpu-clock", "duration_time", "user_time",
                                         "system_time"};
    struct perf_name parsed = {0};
    char copy[IMPORT_NAME_LIMIT_BYTES + 1], *event = copy;

    snprintf(copy, sizeof(copy), "%s", name);

    const char *pmu = cut_pmu(copy);
    const char *modifiers = cut_modifiers(copy);
    char *const opening = strchr(copy, '/'), *const closing = strrchr(copy, '/');

    if (opening != closing) {
        *opening = *closing = '\0';
        event = opening + 1;
        modifiers = *modifiers ? modifiers : closing[1] ? closing + 1 : cut_modifiers(event);
        pmu = copy;
    }
    if (pmu && is_pmu_of_a_type(pmu))
        snprintf(parsed.core_pmu, sizeof(parsed.core_pmu), "%.63s", pmu);

    const bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');
    const bool is_of_core =
        !pmu || *parsed.core_pmu || strcmp(pmu, "cpu") == 0 || strcmp(pmu, "software") == 0;
    /* A count of only the guests or the hypervisor must not meet other counts in a ratio. */
    const bool is_partial = (strchr(modifiers, 'G') && !strchr(modifiers, 'H')) ||
                            (strchr(modifiers, 'h') && !user && !kernel);

    parsed.mode = user == kernel ? MODE_ALL : user ? MODE_USER : MODE_KERNEL;
    parsed.is_clock = IS_ONE_OF(event, clocks);
    if (is_of_core && !is_partial && !strpbrk(event, "=,") && strlen(event) < sizeof(parsed.plain))
        snprintf(parsed.plain, sizeof(parsed.plain), "%s", store_usual_name(event));
    return parsed;
}

bool perf_is_well_known(const char *word)
{
    static const char *const names[] = {
        "cycles",           "instructions",    "branches",        "branch-misses",
        "cache-references", "cache-misses",    "ref-cycles",      "page-faults",
        "context-switches", "cpu-migrations",  "L1-dcache-loads", "L1-dcache-load-misses",
        "LLC-loads",        "LLC-load-misses", "dTLB-loads",      "dTLB-load-misses",
    };
    const struct perf_name parsed = perf_parse_name(word);

    return parsed.is_clock || IS_ONE_OF(parsed.plain, names);
}

bool perf_is_unit(const char *word)
{
    static const char *const units[] = {"msec",  "ns",    "us",  "Joules",
                                        "Watts", "Bytes", "MiB", "MB"};

    return IS_ONE_OF(word, units);
}

bool perf_may_be_event(const char *word)
{
    const char *const blank = strpbrk(word, BLANKS);

    while (*word && !isalpha((unsigned char)*word))
        word++;
    return *word && (!blank || (text_starts_with(blank, " [") && !strchr(blank + 1, ' ')));
}
