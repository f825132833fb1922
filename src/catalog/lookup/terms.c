#include "terms.h"

#include <inttypes.h>
#include <string.h>

#include "percore/base/number.h"

static const char *const config_names[] = {"config", "config1", "config2"};

/* The bits of one config word that a term fills, from its value's low bits up. */
struct format_field {
    size_t word;
    uint64_t mask;
};

bool term_next(char **text, struct event_term *term)
{
    while (*text) {
        char *value = strsep(text, ",");

        term->name = text_trim(strsep(&value, "="));
        term->value = value ? text_trim(value) : NULL;
        if (*term->name || value)
            return true;
    }
    return false;
}

/* Turns "0-7,32-35", which has the syntax of a CPU list, into a mask. Returns 0 if malformed. */
static uint64_t parse_bits(const char *ranges)
{
    struct cpuset bits;

    return cpuset_parse(ranges, &bits) && cpuset_next(&bits, 64) == CPU_LIMIT ? bits.words[0] : 0;
}

/* The mask is 0 if the PMU has no such term. */
static struct format_field field_read(const struct pmu *pmu, const char *name)
{
    struct arena scratch = {0};
    /* A vendor's list may hold any name, which must not lead out of the folder. */
    char *ranges = strchr(name, '/')
                       ? NULL
                       : sysfs_text(&scratch, PMU_DIRECTORY "/%s/format/%s", pmu->name, name);
    const char *const word = ranges ? strsep(&ranges, ":") : name;
    struct format_field field = {0};

    for (size_t i = 0; i < COUNT_OF(config_names); i++)
        if (strcmp(word, config_names[i]) == 0)
            field = (struct format_field){i, ranges ? parse_bits(ranges) : UINT64_MAX};
    arena_free(&scratch);
    return field;
}

bool term_is_known(const struct pmu *pmu, const char *name)
{
    return field_read(pmu, name).mask != 0;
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
    const struct format_field field = field_read(encoding->pmus[0], name);
    uint64_t placed = 0;
    uint64_t rest = value;

    if (!field.mask)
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

bool term_apply(struct encoding *encoding, const struct event_term *term, struct error *error)
{
    uint64_t value = 1;

    /* These are perf's own terms, which do not change what is counted. */
    if (term->value && (strcmp(term->name, "name") == 0 || strcmp(term->name, "period") == 0))
        return true;
    if (term->value && !number_parse(term->value, &value))
        return error_set(error, STATUS_BAD_INPUT, "the value of %s, '%s', is not a number",
                         term->name, term->value);
    return term_set(encoding, term->name, value, error);
}
