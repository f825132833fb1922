/* A vendor's mapfile.csv; events and metrics; then the standard ones to which they may refer. */
#include "catalog/vendor/encode.h"
#include "percore/catalog/metrics/group.h"
#include "percore/catalog/top_down/tree.h"
#include "texts.h"

static const char *const files[] = {"lists/mapfile.csv", "lists/cpu/events.json",
                                    "lists/standard.json"};

static void encode_events(struct arena *arena, struct catalog *catalog)
{
    struct vendor_list *const list = vendor_list_of(catalog, 0);

    for (size_t i = 0; i < list->entries.count && !list->failure; i++) {
        const struct vendor_event *const event = vendor_list_event(arena, list, i);
        struct error error = {0};
        struct encoding_sum sum = {0};
        const struct query query = {catalog, 0,    event ? event->fields[FIELD_NAME] : NULL,
                                    "",      &sum, &error};

        if (event && fuzz_outcome(vendor_event_encode(&query, event), &error))
            REQUIRE(sum.count == 1 && sum.terms[0].encoding.pmu_count);
    }
    fuzz_outcome(!list->failure, list->failure);
}

static void translate_metrics(struct arena *arena, struct catalog *catalog)
{
    struct error error = {0};
    struct metric_matches matches;

    if (fuzz_outcome(catalog_search_metrics(arena, catalog, "", &matches, &error), &error))
        for (size_t i = 0; i < matches.count; i++)
            REQUIRE(matches.items[i].group || *matches.items[i].fault);
    fuzz_outcome(catalog_top_down(catalog, 6, &error), &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct pmu_tree *const tree = fuzz_tree("jaketown", "GenuineIntel-6-2D-7");
    struct arena arena = {0};
    char *rest = fuzz_text(&arena, data, size);

    for (size_t i = 0; i < COUNT_OF(files); i++)
        fuzz_write(files[i], fuzz_section(&rest));

    struct catalog *const catalog =
        catalog_new(&tree->machine, arena_printf(&arena, "%s/lists", tree->root));

    encode_events(&arena, catalog);
    translate_metrics(&arena, catalog);
    catalog_free(catalog);
    arena_free(&arena);
    return 0;
}
