/* One event of a vendor's list, as lines of KEY=VALUE: few changes to JSON would get this far. */
#include <string.h>

#include "catalog/vendor/encode.h"
#include "texts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct pmu_tree *const tree = fuzz_tree("sapphirerapids", "GenuineIntel-6-8F-8");
    struct arena arena = {0};
    struct error error = {0};
    struct encoding_sum sum = {0};
    struct vendor_event event = {.path = "path", .fields[FIELD_NAME] = "name"};

    for (char *rest = fuzz_text(&arena, data, size); rest;) {
        char *value = strsep(&rest, "\n");
        const char *const key = strsep(&value, "=");

        for (size_t i = 0; value && i < FIELD_COUNT; i++)
            if (strcmp(key, vendor_fields[i].key) == 0)
                event.fields[i] = value;
    }

    const struct query query = {
        catalog_new(&tree->machine, NULL), 0, event.fields[FIELD_NAME], "", &sum, &error};

    if (fuzz_outcome(vendor_event_encode(&query, &event), &error))
        REQUIRE(sum.count == 1 && sum.terms[0].encoding.pmu_count);
    catalog_free(query.catalog);
    arena_free(&arena);
    return 0;
}
