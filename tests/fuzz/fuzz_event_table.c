/* An event table, as those of data/events, and the encoding of one of its entries. */
#include <string.h>

#include "catalog/lookup/table.h"
#include "texts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct pmu_tree *const tree = fuzz_tree("haswell", "GenuineIntel-6-3C-3");
    struct arena arena = {0};
    struct error error = {0};
    struct encoding_sum sum = {0};
    /* The last such line counts. That the real tables' bases exist is tested elsewhere. */
    char *const text = arena_printf(&arena, "%s\nbase generic", fuzz_text(&arena, data, size));
    const struct event_table *const table = table_parse(&arena, "events", text);
    const struct table_entry *const entry = &table->entries[size % table->entry_count];
    const struct query query = {
        catalog_new(&tree->machine, NULL), 0, entry->name, "", &sum, &error};

    fuzz_outcome(table_encode_entry(&query, entry), &error);
    catalog_free(query.catalog);
    arena_free(&arena);
    return 0;
}
