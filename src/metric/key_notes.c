/* The notes under a table by key: what is not attributed, and what is estimated. */
#include <inttypes.h>

#include "percore/base/text.h"
#include "percore/metric/table_keys.h"

static const char *amount_text(struct arena *arena, const struct table *table, uint64_t amount)
{
    if (table->by == BY_IRQ)
        return arena_printf(arena, "%" PRIu64 " interrupt%s", amount, amount == 1 ? "" : "s");
    if (amount >= 100 * NS_PER_S)
        return arena_printf(arena, "%.0f s", seconds_from_ns(amount));
    return amount >= NS_PER_S - NS_PER_MS
               ? arena_printf(arena, "%.3g s", seconds_from_ns(amount))
               : arena_printf(arena, "%.3g ms", (double)amount / (double)NS_PER_MS);
}

static const char *other_note(struct arena *arena, const struct table *table)
{
    static const char *const nouns[BY_COUNT][2] = {
        [BY_THREAD] = {"thread", "threads"},    [BY_PROCESS] = {"process", "processes"},
        [BY_COMMAND] = {"command", "commands"}, [BY_CGROUP] = {"cgroup", "cgroups"},
        [BY_IRQ] = {"source", "sources"},
    };
    static const char *const causes[OTHER_CAUSE_COUNT] = {
        [OTHER_FOLDED] = "of keys that were too many to keep",
        [OTHER_LOST] = "whose records were lost",
        [OTHER_HIDDEN] = "of tasks that are hidden from percore",
        [OTHER_UNSEEN] = "of tasks that were not seen",
    };
    static const char *const too_coarse[BY_COUNT] = {
        [BY_THREAD] = "whose thread is not known",   [BY_PROCESS] = "whose process is not known",
        [BY_COMMAND] = "whose command is not known", [BY_CGROUP] = "in no known cgroup",
        [BY_IRQ] = "whose source is not known",
    };
    const struct key_facts *const facts = table->keys;
    const char *list = NULL;

    if (facts->folded_count)
        list = arena_printf(arena, "%s of %zu more %s", amount_text(arena, table, facts->folded),
                            facts->folded_count, nouns[table->by][facts->folded_count > 1]);
    for (size_t i = 0; i <= OTHER_CAUSE_COUNT; i++) {
        const uint64_t amount = i < OTHER_CAUSE_COUNT ? facts->unattributed[i] : facts->too_coarse;

        if (amount)
            list =
                text_join(arena, list, ", ",
                          arena_printf(arena, "%s %s", amount_text(arena, table, amount),
                                       i < OTHER_CAUSE_COUNT ? causes[i] : too_coarse[table->by]));
    }
    return list ? arena_printf(arena, "Under other: %s.", list) : NULL;
}

static const char *estimate_note(struct arena *arena, const struct table *table)
{
    static const struct {
        uint32_t bit;
        const char *text, *text_by_irq;
    } reasons[] = {
        {ESTIMATE_SAMPLED, "a timer sampled who ran", "only some of the interrupts were timed"},
        {ESTIMATE_POLLED, "/proc was read at intervals", NULL},
        {ESTIMATE_INCOMPLETE, "some counts may be under other, or missing", NULL},
    };
    const char *list = NULL;

    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (table->keys->estimates & reasons[i].bit)
            list =
                text_join(arena, list, "; ",
                          (table->by == BY_IRQ ? reasons[i].text_by_irq : NULL) ?: reasons[i].text);
    return list ? arena_printf(arena, "Estimated: %s.", list) : NULL;
}

size_t table_keys_notes(struct arena *arena, const struct table *table,
                        const char *notes[KEY_NOTE_LIMIT])
{
    size_t count = 0;

    if (!table->keys)
        return 0;

    const char *const all[KEY_NOTE_LIMIT] = {
        other_note(arena, table),
        estimate_note(arena, table),
        table->keys->uncovered_ns ? arena_printf(arena, "The breakdown lacks %.3f s of the window.",
                                                 seconds_from_ns(table->keys->uncovered_ns))
                                  : NULL,
    };

    for (size_t i = 0; i < KEY_NOTE_LIMIT; i++)
        if (all[i])
            notes[count++] = all[i];
    return count;
}
