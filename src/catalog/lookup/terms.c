/* Terms such as "umask=0x41", placed in a config as a PMU's format/ folder says. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"
#include "query.h"

static const char *const config_names[] = {"config", "config1", "config2"};

/* The bits of one config word that a term fills, from its value's low bits up. */
struct format_field {
    size_t word;
    uint64_t mask;
};

struct term_list terms_split(struct arena *arena, const char *text)
{
    struct term_list list = {0};

    for (char *rest = arena_strdup(arena, text); rest;) {
        char *value = strsep(&rest, ",");
        const char *const name = text_trim(strsep(&value, "="));

        if (*name || value)
            *ARENA_PUSH(arena, list.items, list.count) =
                (struct event_term){name, value ? text_trim(value) : NULL};
    }
    return list;
}

/* "0-7,32-35". Gives 0 if it is malformed. */
static uint64_t parse_bits(const char *ranges)
{
    struct cpuset bits;

    return cpuset_parse(ranges, &bits) && cpuset_next(&bits, 64) == CPU_LIMIT ? bits.words[0] : 0;
}

static bool field_read(const struct pmu *pmu, const char *name, struct format_field *field)
{
    struct arena scratch = {0};
    /* A vendor's list may hold any name, which must not lead out of the folder. */
    char *ranges = strchr(name, '/')
                       ? NULL
                       : sysfs_text(&scratch, PMU_DIRECTORY "/%s/format/%s", pmu->name, name);
    const char *const word = ranges ? strsep(&ranges, ":") : name;

    *field = (struct format_field){0};
    for (size_t i = 0; i < COUNT_OF(config_names); i++)
        if (strcmp(word, config_names[i]) == 0)
            *field = (struct format_field){i, ranges ? parse_bits(ranges) : UINT64_MAX};
    arena_free(&scratch);
    return field->mask != 0;
}

bool term_is_known(const struct pmu *pmu, const char *name)
{
    struct format_field field;

    return field_read(pmu, name, &field);
}

static bool fail_unknown(const struct pmu *pmu, const char *name, struct error *error)
{
    struct arena scratch = {0};
    const struct name_list known = sysfs_list(&scratch, PMU_DIRECTORY "/%s/format", pmu->name);
    struct suggestion suggestion = {.wanted = name};

    for (size_t i = 0; i < known.count; i++)
        suggestion_offer(&suggestion, known.names[i]);
    suggestion_offer(&suggestion, config_names[0]);
    suggestion_fail(&suggestion, arena_printf(&scratch, "%s term", unit_name(&scratch, pmu)),
                    error);
    arena_free(&scratch);
    return false;
}

bool term_set(struct encoding *encoding, const char *name, uint64_t value, struct error *error)
{
    struct format_field field;
    uint64_t placed = 0;
    uint64_t rest = value;

    if (!field_read(encoding->pmus[0], name, &field))
        return fail_unknown(encoding->pmus[0], name, error);
    for (unsigned bit = 0; bit < 64; bit++) {
        if (field.mask >> bit & 1) {
            placed |= (rest & 1) << bit;
            rest >>= 1;
        }
    }
    if (rest)
        return error_set(error, STATUS_BAD_INPUT, "%s=%#" PRIx64 " does not fit its %d bits", name,
                         value, __builtin_popcountll(field.mask));
    encoding->config[field.word] = (encoding->config[field.word] & ~field.mask) | placed;
    return true;
}

static bool apply_term(struct encoding *encoding, const struct event_term *term,
                       struct error *error)
{
    uint64_t value = 1;

    /* perf's own terms, which do not change what is counted. */
    if (term->value && (strcmp(term->name, "name") == 0 || strcmp(term->name, "period") == 0))
        return true;
    if (term->value && !number_parse(term->value, &value))
        return error_set(error, STATUS_BAD_INPUT, "the value of %s, '%s', is not a number",
                         term->name, term->value);
    return term_set(encoding, term->name, value, error);
}

bool terms_apply(struct encoding *encoding, const char *text, struct error *error)
{
    struct arena scratch = {0};
    const struct term_list terms = terms_split(&scratch, text);
    bool applied = true;

    for (size_t i = 0; applied && i < terms.count; i++)
        applied = apply_term(encoding, &terms.items[i], error);
    arena_free(&scratch);
    return applied;
}
