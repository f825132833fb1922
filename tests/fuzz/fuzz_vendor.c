/* A vendor's mapfile.csv; a list of events; then the standard events to which it may refer. */
#include "catalog/vendor/encode.h"
#include "texts.h"

static const char *const files[] = {"lists/mapfile.csv", "lists/cpu/events.json",
                                    "lists/standard.json"};

static void encode_each(const struct machine *machine, const struct vendor_list *list)
{
    struct catalog *const catalog = catalog_new(machine, NULL);

    for (size_t i = 0; i < list->count; i++) {
        struct error error = {0};
        struct encoding_sum sum = {0};
        const struct query query = {catalog, 0,    list->events[i].fields[FIELD_NAME],
                                    "",      &sum, &error};

        if (fuzz_outcome(vendor_event_encode(&query, &list->events[i]), &error))
            REQUIRE(sum.count == 1 && sum.terms[0].encoding.pmu_count);
    }
    catalog_free(catalog);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct pmu_tree *const tree = fuzz_tree("jaketown", "GenuineIntel-6-2D-7");
    struct arena arena = {0};
    const char *const folder = arena_printf(&arena, "%s/lists", tree->root);
    char *rest = fuzz_text(&arena, data, size);

    for (size_t i = 0; i < COUNT_OF(files); i++)
        fuzz_write(files[i], fuzz_section(&rest));

    const struct vendor_list *const list = vendor_list_read(&arena, folder, tree->core_types);

    if (fuzz_outcome(!list->failure, list->failure))
        encode_each(&tree->machine, list);
    arena_free(&arena);
    return 0;
}
