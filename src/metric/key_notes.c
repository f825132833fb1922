/* The notes under a table by key: what is not attributed, and what is estimated. */
#include <inttypes.h>
#include <string.h>

#include "percore/base/text.h"
#include "percore/metric/table_keys.h"

enum {
    MOST_NAMED_FILES = 8,
};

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
        [BY_IRQ] = {"source", "sources"},       [BY_FUNCTION] = {"function", "functions"},
        [BY_REGION] = {"region", "regions"},
    };
    const bool is_sampled = table->by == BY_FUNCTION;
    const char *const causes[OTHER_CAUSE_COUNT] = {
        [OTHER_FOLDED] = "of keys that were too many to keep",
        [OTHER_LOST] = is_sampled ? "whose samples were lost" : "whose records were lost",
        [OTHER_HIDDEN] = "of tasks that are hidden from percore",
        [OTHER_UNSEEN] = is_sampled ? "that no sample met" : "of tasks that were not seen",
        [OTHER_THROTTLED] = "in which the kernel throttled the samples",
        [OTHER_MODE] = table->schema->mode == MODE_KERNEL
                           ? "in user mode, which is not sampled"
                           : "in the kernel, which is not sampled, or between samples",
    };
    static const char *const too_coarse[BY_COUNT] = {
        [BY_THREAD] = "whose thread is not known",   [BY_PROCESS] = "whose process is not known",
        [BY_COMMAND] = "whose command is not known", [BY_CGROUP] = "in no known cgroup",
        [BY_IRQ] = "whose source is not known",      [BY_FUNCTION] = "whose function is not known",
        [BY_REGION] = "whose region is not known",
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
                                       i < OTHER_CAUSE_COUNT ? causes[i] : too_coarse[table->by] ?: "that is not known"));
    }
    return list ? arena_printf(arena, "Under other: %s.", list) : NULL;
}

static const char *estimate_note(struct arena *arena, const struct table *table)
{
    static const struct {
        uint32_t bit;
        const char *texts[BREAKDOWN_KIND_COUNT]; /* The first serves where a kind has none. */
    } reasons[] = {
        {ESTIMATE_SAMPLED,
         {"a timer sampled who ran", [BREAKDOWN_IRQS] = "only some of the interrupts were timed",
          [BREAKDOWN_FUNCTIONS] = "the functions were sampled"}},
        {ESTIMATE_POLLED, {"/proc was read at intervals"}},
        {ESTIMATE_INCOMPLETE,
         {"some counts may be under other, or missing",
          [BREAKDOWN_FUNCTIONS] = "the kernel lost samples, which a lower -F avoids"}},
        {ESTIMATE_THROTTLED, {"the kernel throttled the samples, which a lower -F avoids"}},
    };
    const char *list = NULL;

    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (table->keys->estimates & reasons[i].bit)
            list =
                text_join(arena, list, "; ",
                          reasons[i].texts[key_breakdown_kind(table->by)] ?: reasons[i].texts[0]);
    return list ? arena_printf(arena, "Estimated: %s.", list) : NULL;
}

/* Files that have the same reason are listed together. */
static const char *nameless_note(struct arena *arena, const struct table *table)
{
    const struct function *named[MOST_NAMED_FILES];
    const char *list = NULL;
    size_t count = 0;

    for (size_t i = 0; i < table->column_count && count < MOST_NAMED_FILES; i++)
        if (table->by == BY_FUNCTION && table->columns[i].key->function &&
            table->columns[i].key->function->is_nameless)
            named[count++] = table->columns[i].key->function;
    for (size_t i = 0; i < count; i++) {
        const char *files = NULL, *const reason = named[i] ? named[i]->detail : NULL;

        for (size_t j = i; reason && j < count; j++) {
            if (named[j] && strcmp(named[j]->detail, reason) == 0) {
                files = text_join(arena, files, ", ", named[j]->name);
                named[j] = NULL;
            }
        }
        if (files)
            list = text_join(arena, list, "; ", arena_printf(arena, "%s (%s)", files, reason));
    }
    return list ? arena_printf(arena, "Code without a name stands under its file: %s.", list)
                : NULL;
}

static const char *starved_regions_note(const struct table *table)
{
    if (!table_is_of_regions(table) || table->schema->scope == SCOPE_TASK)
        return NULL;
    for (size_t i = 0; table->column_count && i < table->row_count[ROW_EVENT]; i++)
        if (table->rows[ROW_EVENT][i].cells[0].absence == ABSENT_NOT_COUNTED &&
            table->rows[ROW_EVENT][i].stats[STAT_AVG].absence &&
            !table->group->events[i].bindings->absence)
            return "The regions had too few counters beside those of all tasks, or no right to "
                   "them; "
                   "measure with --by region.";
    return NULL;
}

size_t table_keys_notes(struct arena *arena, const struct table *table,
                        const char *notes[KEY_NOTE_LIMIT])
{
    size_t count = 0;

    if (!table->keys)
        return 0;

    for (; count < table->keys->notes.count; count++)
        notes[count] = table->keys->notes.names[count];
    if (table->pooling[ROW_METRIC])
        return count;

    const char *const all[KEY_NOTE_LIMIT] = {
        table->keys->left_open ? arena_printf(arena, "Left open, so that call is not counted: %s.",
                                              table->keys->left_open)
                               : NULL,
        table->keys->never_begun ? arena_printf(arena, "Ended, but never begun in that thread: %s.",
                                                table->keys->never_begun)
                                 : NULL,
        other_note(arena, table),
        estimate_note(arena, table),
        table->keys->uncovered_ns ? arena_printf(arena, "The breakdown lacks %.3f s of the window.",
                                                 seconds_from_ns(table->keys->uncovered_ns))
                                  : NULL,
        table->keys->unassigned
            ? arena_printf(arena, "Left out, as its thread is not known: %s on these CPUs.",
                           amount_text(arena, table, table->keys->unassigned))
            : NULL,
        nameless_note(arena, table),
        starved_regions_note(table),
    };

    for (size_t i = 0; i < KEY_NOTE_LIMIT; i++)
        if (all[i])
            notes[count++] = all[i];
    return count;
}
