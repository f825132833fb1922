#include "percore/catalog/likwid/counters.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "catalog/lookup/names.h"
#include "catalog/lookup/terms.h"
#include "percore/base/number.h"
#include "percore/catalog/likwid/groups.h"

/* A counter takes its first row that fits the CPU's LIKWID folder and names an existing unit. */
static const struct box_kind {
    const char *counter, *folders, *unit;
    const char *vendor_prefix; /* The vendor's names start with it, but LIKWID's do not. */
} box_kinds[] = {
    {"MBOX", "*", "uncore_imc", "UNC_M_"},
    {"MDEV", "*", "uncore_imc_free_running", ""},
    {"CBOX", "*", "uncore_cbox", "UNC_C_"},
    {"CBOX", "*", "uncore_cha", "UNC_CHA_"},
    {"BBOX", "*", "uncore_ha", "UNC_H_"},
    {"BBOX", "*", "uncore_m2m", "UNC_M2M_"},
    {"QBOX", "@(haswell|broadwell)EP", "uncore_qpi", "UNC_Q_"},
    {"QBOX", "ICX", "uncore_upi", "UNC_UPI_"},
    {"SBOX", "*bridgeEP", "uncore_qpi", "UNC_Q_"},
    {"SBOX", "@(haswell|broadwell)*", "uncore_sbox", "UNC_S_"},
    {"SBOX", "@(skylakeX|CLX)", "uncore_upi", "UNC_UPI_"},
    {"SBOX", "ICX", "uncore_m3upi", "UNC_M3UPI_"},
    {"RBOX", "*EP", "uncore_r3qpi", "UNC_R3_"},
    {"WBOX", "*", "uncore_pcu", "UNC_P_"},
    {"UBOX", "*", "uncore_ubox", "UNC_U_"},
    {"UBOX", "*", "uncore_arb", "UNC_ARB_"},
    {"CPMC", "*", "amd_l3", ""},
    {"DFC", "*", "amd_df", ""},
};

static bool folder_fits(const struct machine *machine, const char *pattern)
{
    const struct likwid_cpu *const cpu = likwid_cpu_of(machine);

    return fnmatch(pattern, cpu ? cpu->folder : "", FNM_EXTMATCH) == 0;
}

static const struct box_kind *kind_of(struct catalog *catalog, const char *counter)
{
    const struct box_kind *lacking = NULL;

    for (const struct box_kind *kind = box_kinds; kind < box_kinds + COUNT_OF(box_kinds); kind++) {
        if (!text_starts_with(counter, kind->counter) ||
            fnmatch("@([0-9]|FIX)*", counter + strlen(kind->counter), FNM_EXTMATCH) != 0 ||
            !folder_fits(catalog->machine, kind->folders))
            continue;
        if (unit_find(catalog, kind->unit).count)
            return kind;
        lacking = lacking ?: kind;
    }
    return lacking;
}

/* Linux gives each of Ice Lake's four memory controllers three channels, but two are in use. */
static bool has_spare_channels(const struct machine *machine, const struct pmu_unit *unit)
{
    return folder_fits(machine, "ICX") && strcmp(unit->name, "uncore_imc") == 0 &&
           unit->count == 12;
}

bool likwid_narrow_to_box(struct catalog *catalog, const struct group_event *event,
                          struct encoding *encoding, struct error *error)
{
    const struct box_kind *const kind = kind_of(catalog, event->counter);
    const char *const number = kind ? event->counter + strlen(kind->counter) : "";
    char *end;
    const size_t box = strtoul(number, &end, 10);

    /* In WBOX0 and DFC2 the number is a counter, which Linux picks itself, and not a box. */
    if (!isdigit((unsigned char)*number) || !*end)
        return true;
    /* An event that spells out its own PMU keeps it, whatever its counter. */
    if (encoding->pmus[0]->kind != PMU_SHARED || strchr(event->name, '/'))
        return true;

    const struct pmu_unit all = unit_find(catalog, unit_name(&catalog->arena, encoding->pmus[0]));
    const char *const name = arena_printf(&catalog->arena, "%s_%zu", all.name, box);
    struct pmu_unit unit = unit_find(catalog, name);

    if (box == 0 && !unit.count && pmu_find(&catalog->pmus, all.name))
        unit = all;
    if (has_spare_channels(catalog->machine, &all))
        unit = box < 8 ? (struct pmu_unit){name, all.pmus + box / 2 * 3 + box % 2, 1 + box % 2}
                       : (struct pmu_unit){0};
    if (!unit.count)
        return error_set(error, STATUS_UNMEASURABLE, "this machine has no %s PMU", name);
    encoding->pmus = unit.pmus;
    encoding->pmu_count = unit.count;
    encoding->type = unit.pmus[0]->type;
    return true;
}

const char *likwid_name_on_box(struct catalog *catalog, const struct group_event *event,
                               size_t core_type)
{
    const struct box_kind *const kind = kind_of(catalog, event->counter);
    struct encoding_sum sum;
    struct error ignored;
    const struct query query = {catalog, core_type, .sum = &sum, .error = &ignored};

    if (kind && strcmp(event->name, "GENERIC_EVENT") == 0)
        return arena_printf(&catalog->arena, "%s/config=0/", kind->unit);
    if (!kind || name_resolve(query, event->name, false) != LOOKUP_UNKNOWN)
        return event->name;

    const char *const prefixed =
        arena_printf(&catalog->arena, "%s%s", kind->vendor_prefix, event->name);

    return name_resolve(query, prefixed, true) != LOOKUP_UNKNOWN ? prefixed : event->name;
}

const char *likwid_counter_of(struct arena *arena, const struct machine *machine,
                              const struct pmu *pmu)
{
    const char *const unit = unit_name(arena, pmu);
    const char *const box = pmu->name + strlen(unit);

    if (pmu->kind == PMU_CORE)
        return "PMC";
    for (const struct box_kind *kind = box_kinds; kind < box_kinds + COUNT_OF(box_kinds); kind++)
        if (strcmp(kind->unit, unit) == 0 && folder_fits(machine, kind->folders))
            return arena_printf(arena, "%s%s", kind->counter, box + (*box == '_'));
    return NULL;
}

static const struct counter_option {
    const char *name;
    /* Its config word and bits on an x86 core counter. `bits` is 0 if cores lack the option. */
    uint8_t word, shift, bits;
    const char *box_terms[2]; /* what Linux may call it on an uncore box */
} options[] = {
    {"KERNEL", 0, 0, 0, {NULL}},
    {"EDGEDETECT", 0, 18, 1, {"edge"}},
    {"ANYTHREAD", 0, 21, 1, {NULL}},
    {"INVERT", 0, 23, 1, {"inv"}},
    {"THRESHOLD", 0, 24, 8, {"thresh", "cmask"}},
    {"IN_TRANS", 0, 32, 1, {NULL}},
    {"IN_TRANS_ABORTED", 0, 33, 1, {NULL}},
    {"UMASK", 0, 8, 8, {"umask"}},
    {"MATCH0", 1, 0, 16, {"match0"}},
    {"MATCH1", 1, 16, 48, {"match1"}},
    {"MATCH2", 0, 0, 0, {NULL}},
    {"MATCH3", 0, 0, 0, {NULL}},
    {"MASK0", 0, 0, 0, {"mask0"}},
    {"MASK1", 0, 0, 0, {"mask1"}},
    {"MASK2", 0, 0, 0, {NULL}},
    {"MASK3", 0, 0, 0, {NULL}},
    {"CONFIG", 0, 0, 0, {"event"}},
    {"STATE", 0, 0, 0, {"filter_state"}},
    {"OPCODE", 0, 0, 0, {"filter_opc", "filter_opc0"}},
    {"TID", 0, 0, 0, {"filter_tid"}},
    {"NID", 0, 0, 0, {"filter_nid"}},
    {"CID", 0, 0, 0, {NULL}},
    {"SLICE", 0, 0, 0, {NULL}},
    {"OCCUPANCY", 0, 0, 0, {"occ_sel"}},
    {"OCC_FILTER", 0, 0, 0, {NULL}},
    {"OCC_EDGEDETECT", 0, 0, 0, {"occ_edge"}},
    {"OCC_INVERT", 0, 0, 0, {"occ_invert"}},
};

static const struct counter_option *find_option(const char *name, struct error *error)
{
    const char *names[COUNT_OF(options)];

    for (size_t i = 0; i < COUNT_OF(options); i++)
        names[i] = options[i].name;

    const int chosen = text_choose(name, names, COUNT_OF(names), "counter option", error);

    return chosen < 0 ? NULL : &options[chosen];
}

static bool is_named(const struct counter_option *option, const char *name)
{
    return strcmp(option->name, name) == 0;
}

static bool set_on_core(const struct counter_option *option, uint64_t value,
                        struct encoding *encoding, struct error *error)
{
    const uint64_t largest = (UINT64_C(1) << option->bits) - 1;
    uint64_t *const config = &encoding->config[option->word];

    if (!option->bits)
        return error_set(error, STATUS_BAD_INPUT, "%s is an option of uncore counters",
                         option->name);
    if (!text_starts_with(encoding->pmus[0]->name, "cpu"))
        return error_set(error, STATUS_BAD_INPUT, "%s needs an x86 core event with its own code",
                         option->name);
    if (value > largest)
        return error_set(error, STATUS_BAD_INPUT, "%s takes a hexadecimal value up to %#jx",
                         option->name, (uintmax_t)largest);
    *config = (*config & ~(largest << option->shift)) | value << option->shift;
    return true;
}

static bool set_on_box(const struct counter_option *option, uint64_t value,
                       struct encoding *encoding, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(option->box_terms); i++) {
        const char *const term = option->box_terms[i];

        if (!term || !term_is_known(encoding->pmus[0], term))
            continue;
        /*
         * LIKWID's groups write "any state" with more bits than some CPUs have, so drop the rest.
         */
        while (is_named(option, "STATE") && value && !(value & (value + 1)) &&
               !term_set(encoding, term, value, error))
            value >>= 1;
        return term_set(encoding, term, value, error) &&
               (!is_named(option, "TID") || term_set(encoding, "tid_en", 1, error));
    }
    return error_set(error, STATUS_UNMEASURABLE, "Linux has no field for the option %s on %s",
                     option->name, encoding->pmus[0]->name);
}

static bool apply_option(char *text, struct encoding *encoding, struct error *error)
{
    const struct counter_option *const option = find_option(strsep(&text, "="), error);
    uint64_t value = 1;

    if (!option)
        return false;
    if (is_named(option, "KERNEL")) {
        encoding->has_mode = true;
        encoding->mode = MODE_ALL;
        return true;
    }
    if (text && !number_parse_hex(text, &value))
        return error_set(error, STATUS_BAD_INPUT, "%s takes a hexadecimal value", option->name);
    if (encoding->pmus[0]->kind == PMU_SOFTWARE || encoding->type != encoding->pmus[0]->type)
        return error_set(error, STATUS_BAD_INPUT, "%s needs an event with its own code",
                         option->name);
    return (encoding->pmus[0]->kind == PMU_CORE && !is_named(option, "CONFIG")
                ? set_on_core
                : set_on_box)(option, value, encoding, error);
}

bool likwid_options_apply(struct arena *arena, const char *text, struct encoding *encoding,
                          struct error *error)
{
    for (char *rest = *text ? arena_strdup(arena, text) : NULL; rest;)
        if (!apply_option(strsep(&rest, ":"), encoding, error))
            return false;
    return true;
}
