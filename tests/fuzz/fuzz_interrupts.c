/* /proc/interrupts and /proc/softirqs, changing from one interval to the next. */
#include "percore/source/tracker.h"
#include "texts.h"

enum {
    CPU_COUNT = 4,
    INTERVAL_COUNT = 3,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct schema schema = {.machine = &(struct machine){.cpu_limit = CPU_COUNT}};
    const struct tracker_context context = {
        .schema = &schema, .level = TRACKING_ON, .watched = {{(1 << CPU_COUNT) - 1}}};
    struct arena arena = {0};
    char *rest = fuzz_text(&arena, data, size);
    struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_IRQS, STORED_KEY_LIMIT);
    struct tracker *tracker = NULL;

    for (uint64_t i = 1; i <= INTERVAL_COUNT; i++) {
        fuzz_write("proc/interrupts", fuzz_section(&rest));
        fuzz_write("proc/softirqs", fuzz_section(&rest));
        tracker = tracker ?: irq_tracker.open(&irq_tracker, &context);
        REQUIRE(tracker);
        irq_tracker.end_interval(tracker, &(struct interval_end){.clock_ns = i * NS_PER_S}, sum);
    }

    const struct breakdown *const breakdown = breakdown_sum_result(sum);

    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct breakdown_item *const item = &breakdown->items[i];

        REQUIRE(item->key.kind == KEY_OTHER || *item->key.name);
        for (size_t j = 0; j < item->entry_count; j++) /* No difference has gone below 0. */
            REQUIRE(item->entries[j].cpu < CPU_COUNT &&
                    breakdown_entry_count(&item->entries[j], KEY_INTERRUPTS) < INT64_MAX);
    }
    irq_tracker.close(tracker);
    breakdown_sum_free(sum);
    arena_free(&arena);
    return 0;
}
