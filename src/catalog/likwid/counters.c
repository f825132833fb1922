/* LIKWID's uncore counters: MBOX2C1 is a counter of the box uncore_imc_2. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "catalog/lookup/query.h"
#include "percore/catalog/likwid.h"

#define NO_BOX SIZE_MAX

/* Of the rows of a counter, the first counts whose folders fit and whose unit the machine has. */
static const struct box_kind {
    const char *counter, *folders, *unit;
    const char *vendor_prefix; /* which LIKWID's event names leave out */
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
        if (fnmatch(arena_printf(&catalog->arena, "%s@([0-9]|FIX)*", kind->counter), counter,
                    FNM_EXTMATCH) != 0 ||
            !folder_fits(catalog->machine, kind->folders))
            continue;
        if (unit_find(catalog, kind->unit).count)
            return kind;
        lacking = lacking ?: kind;
    }
    return lacking;
}

/* In WBOX0 and DFC2 the number is only a slot, which Linux picks itself. */
static size_t box_of(const struct box_kind *kind, const char *counter)
{
    const char *const number = counter + strlen(kind->counter);
    char *end;
    const size_t box = strtoul(number, &end, 10);

    return isdigit((unsigned char)*number) && *end ? box : NO_BOX;
}

/* Linux gives each of Ice Lake's four controllers three channels, of which two are in use. */
static bool has_spare_channels(const struct machine *machine, const struct pmu_unit *unit)
{
    return folder_fits(machine, "ICX") && strcmp(unit->name, "uncore_imc") == 0 &&
           unit->count == 12;
}

static bool narrow_to_box(struct catalog *catalog, size_t box, struct encoding *encoding,
                          struct error *error)
{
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

/* The name under which the catalog knows an event of a box. */
static const char *name_on_box(const struct query *query, const struct box_kind *kind)
{
    struct arena *const arena = &query->catalog->arena;
    const char *const prefixed = arena_printf(arena, "%s%s", kind->vendor_prefix, query->name);

    if (strcmp(query->name, "GENERIC_EVENT") == 0)
        return arena_printf(arena, "%s/config=0/", kind->unit);
    return name_resolve(*query, query->name, false) == LOOKUP_UNKNOWN &&
                   name_resolve(*query, prefixed, true) != LOOKUP_UNKNOWN
               ? prefixed
               : query->name;
}

bool catalog_encode_event(struct catalog *catalog, const struct group_event *event,
                          size_t core_type, struct suggestion *suggestion, struct encoding_sum *sum,
                          struct error *error)
{
    const struct query query = {catalog, core_type, event->name, "", sum, error};
    const struct box_kind *const kind = kind_of(catalog, event->counter);
    const size_t box = kind ? box_of(kind, event->counter) : NO_BOX;

    if (!catalog_encode(catalog, kind ? name_on_box(&query, kind) : event->name, core_type,
                        suggestion, sum, error))
        return false;
    if (sum->count > 1)
        return !*event->options ||
               error_set(error, STATUS_BAD_INPUT, "'%s' is not one counter, so it takes no options",
                         event->name);

    struct encoding *const encoding = &sum->terms[0].encoding;
    /* An event that spells out its own PMU keeps it, whatever its label. */
    const bool narrows =
        box != NO_BOX && encoding->pmus[0]->kind == PMU_SHARED && !strchr(event->name, '/');

    return (!narrows || narrow_to_box(catalog, box, encoding, error)) &&
           likwid_options_apply(&catalog->arena, event->options, encoding, error);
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
