/* An event's name; LIKWID's counter options; then the files of sysfs that define an event. */
#include <math.h>

#include "catalog/lookup/names.h"
#include "percore/catalog/likwid/counters.h"
#include "texts.h"

static const char *const files[] = {"format/field", "events/named", "events/named.scale",
                                    "events/named.unit"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct pmu_tree *const tree = fuzz_tree("alderlake", "GenuineIntel-6-97-2");
    struct arena arena = {0};
    struct error error = {0};
    char *rest = fuzz_text(&arena, data, size);
    const char *const name = fuzz_section(&rest), *const options = fuzz_section(&rest);
    struct catalog *const catalog = catalog_new(&tree->machine, NULL);
    struct encoding_sum sum;

    for (size_t i = 0; i < COUNT_OF(files); i++)
        fuzz_write(arena_printf(&arena, PMU_DIRECTORY "/cpu_core/%s", files[i]),
                   fuzz_section(&rest));

    const struct query query = {catalog, size % 2, .sum = &sum, .error = &error};
    const enum lookup result = name_resolve(query, name, true);

    /* The search for the nearest name is slow. */
    if (result == LOOKUP_FAILED || (result == LOOKUP_UNKNOWN && size % 32 == 0))
        fuzz_outcome(catalog_encode(catalog, name, size % 2, NULL, &sum, &error), &error);
    if (result == LOOKUP_FOUND) {
        REQUIRE(sum.count && sum.terms[0].encoding.pmu_count);
        REQUIRE(isfinite(sum.terms[0].encoding.scale) && sum.terms[0].encoding.scale > 0);
        fuzz_outcome(likwid_options_apply(&arena, options, &sum.terms[0].encoding, &error), &error);
    }
    catalog_free(catalog);
    arena_free(&arena);
    return 0;
}
