#include "heading.h"

#include <math.h>

#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/store/time_of_day.h"

const char *heading_subject(const struct page *page)
{
    const struct table *const table = page->table;

    if (table->by == BY_IRQ)
        return "Interrupts by source";
    return arena_printf(page->arena, "%s%s%s%s%s", table->group->group->name,
                        table->region ? " in the region " : "", table->region ?: "",
                        by_is_key(table->by) ? " by " : "",
                        by_is_key(table->by) ? by_names[table->by] : "");
}

const char *heading_window(const struct page *page)
{
    struct arena *const arena = page->arena;
    const struct table *const table = page->table;
    const int decimals = table->to_ns - table->from_ns < 10 * NS_PER_MS ? 6 : 3;
    const char *time = arena_printf(arena, "%.*f s", decimals, seconds_from_ns(table->to_ns));
    const char *runs = NULL;

    if (page->type == REPORT_INTERVAL || table->from_ns)
        time = arena_printf(arena, "%.*f s to %s", decimals, seconds_from_ns(table->from_ns), time);
    if (table->run_count > 1) {
        runs = table->run_count == RUN_COUNT_UNKNOWN
                   ? "mean of several runs"
                   : arena_printf(arena, "mean of %u runs", table->run_count);
        if (!isnan(table->time_spread))
            time = arena_printf(arena, "%s +- %.2f %%", time, 100 * table->time_spread);
    }
    if (by_is_key(table->by) && (page->type == REPORT_INTERVAL || table->from_ns)) {
        const char *const clock = time_of_day_describe(
            arena, table->schema, (struct period){table->from_ns, table->to_ns});

        time = clock ? text_join(arena, time, "; ", clock) : time;
    }
    if (schema_has_time(table->schema))
        return text_join(arena, runs, ", ", time);
    if (page->type == REPORT_INTERVAL)
        return arena_printf(arena, "interval %.0f", seconds_from_ns(table->to_ns));
    return runs;
}

const char *heading_column(const struct page *page, size_t column, const char *cpu_prefix)
{
    const struct column *const named = &page->table->columns[column];
    const char *const prefix = table_is_by_cpu(page->table) ? cpu_prefix : "";

    if (*named->core_type && page->table->by != BY_TYPE && !named->key)
        return arena_printf(page->arena, "%s%s (%s)", prefix, named->name, named->core_type);
    return arena_printf(page->arena, "%s%s", prefix, named->name);
}
