/* What the names in perf stat's output mean. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "count.h"

#define MODIFIERS "ukhIGHpPSDWebRX"

static bool is_among(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

/* Moves past a prefix and a number, if both are there. */
static bool take_id(const char **text, const char *prefix, uint32_t *id)
{
    if (strncasecmp(*text, prefix, strlen(prefix)) != 0)
        return false;

    const char *const digits = *text + strlen(prefix);
    const size_t length = strspn(digits, "0123456789");
    char copy[16];

    /* Where Linux does not know a die or a socket, there is one. */
    if (*prefix != 'C' && text_starts_with(digits, "-1")) {
        *text = digits + strlen("-1");
        return true;
    }
    snprintf(copy, sizeof(copy), "%.*s", (int)length, digits);
    if (!number_read_id(copy, id))
        return false;
    *text = digits + length;
    return true;
}

enum perf_place_kind perf_parse_place(const char *name, struct import_column *place)
{
    const char *const dash = strrchr(name, '-');
    const char *rest = name;
    uint32_t id;

    if (!*name)
        return PLACE_NONE;
    if (take_id(&rest, "CPU", &place->number) && !*rest)
        return PLACE_CPU;
    if (rest == name && take_id(&rest, "N", &place->node) && !*rest)
        return PLACE_NODE;
    if (rest == name && take_id(&rest, "S", &place->socket)) {
        if (!*rest)
            return PLACE_SOCKET;
        take_id(&rest, "-D", &place->die);
        if (take_id(&rest, "-C", &place->core) && !*rest)
            return PLACE_CORE;
        if (!take_id(&rest, "-CLS", &id) && take_id(&rest, "-L", &id))
            take_id(&rest, "-ID", &id);
        if (!*rest)
            return PLACE_PART;
    }
    return dash && dash > name && number_read_id(dash + 1, &id) ? PLACE_THREAD : PLACE_UNKNOWN;
}

bool perf_place_has_size(enum perf_place_kind kind)
{
    return kind >= PLACE_CORE && kind <= PLACE_PART;
}

static enum mode mode_of(const char *modifiers)
{
    const bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');

    return user == kernel ? MODE_ALL : user ? MODE_USER : MODE_KERNEL;
}

/* Cuts ":u" and the like from a name. A tracepoint has a colon too, but not only such letters. */
static const char *cut_modifiers(char *name)
{
    char *const colon = strrchr(name, ':');

    if (!colon || colon[1 + strspn(colon + 1, MODIFIERS)])
        return "";
    *colon = '\0';
    return colon + 1;
}

/* Cuts "NAME [PMU]" or "GROUP (PMU)" in two. */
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
    if (pmu && perf_is_core_pmu(pmu))
        snprintf(parsed.core_pmu, sizeof(parsed.core_pmu), "%.63s", pmu);

    const bool is_of_core =
        !pmu || *parsed.core_pmu || strcmp(pmu, "cpu") == 0 || strcmp(pmu, "software") == 0;

    parsed.mode = mode_of(modifiers);
    parsed.is_clock = is_among(event, clocks, COUNT_OF(clocks));

    /* A count of only guests or the hypervisor must not meet the others in a ratio. */
    const bool is_partial = (strchr(modifiers, 'G') && !strchr(modifiers, 'H')) ||
                            (strchr(modifiers, 'h') && !strpbrk(modifiers, "uk"));

    if (is_of_core && !is_partial && !strpbrk(event, "=,") && strlen(event) < sizeof(parsed.plain))
        snprintf(parsed.plain, sizeof(parsed.plain), "%s", store_usual_name(event));
    return parsed;
}

bool perf_is_well_known(const char *name)
{
    static const char *const names[] = {
        "cycles",           "instructions",    "branches",        "branch-misses",
        "cache-references", "cache-misses",    "ref-cycles",      "page-faults",
        "context-switches", "cpu-migrations",  "L1-dcache-loads", "L1-dcache-load-misses",
        "LLC-loads",        "LLC-load-misses", "dTLB-loads",      "dTLB-load-misses",
    };
    const struct perf_name parsed = perf_parse_name(name);

    return parsed.is_clock || is_among(parsed.plain, names, COUNT_OF(names));
}

bool perf_is_unit(const char *word)
{
    static const char *const units[] = {"msec",  "ns",    "us",  "Joules",
                                        "Watts", "Bytes", "MiB", "MB"};

    return is_among(word, units, COUNT_OF(units));
}

bool perf_may_be_event(const char *word)
{
    bool has_letter = false;

    for (const char *next = word; *next; next++)
        has_letter |= isalpha((unsigned char)*next) != 0;

    const char *const blank = strpbrk(word, " \t");

    return has_letter && (!blank || (text_starts_with(blank, " [") && !strchr(blank + 1, ' ')));
}
