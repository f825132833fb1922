#include "sentence.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "metric/keys/names.h"
#include "percore/base/text.h"
#include "percore/metric/table_keys.h"

/* What the words between braces stand for. NULL and NaN are not known. */
struct blanks {
    bool is_plural;
    const char *governor, *who;
    const double *lowest, *highest;
};

/* Expands what stands between braces. Returns NULL if it is not known. */
static const char *expand(struct arena *arena, const char *word, const struct blanks *blanks)
{
    const char *const bar = strchr(word, '|');

    if (bar)
        return blanks->is_plural ? bar + 1 : arena_strndup(arena, word, (size_t)(bar - word));
    if (strcmp(word, "governor") == 0)
        return blanks->governor;
    if (strcmp(word, "who") == 0)
        return blanks->who;

    const double lowest = round(blanks->lowest[*word - '0']);
    const double highest = round(blanks->highest[*word - '0']);

    if (isnan(lowest))
        return NULL;
    return lowest == highest ? arena_printf(arena, "%.0f", lowest)
                             : arena_printf(arena, "%.0f-%.0f", lowest, highest);
}

/* Only the pattern is searched for markup, so a name may hold brackets and braces. */
static const char *fill_in(struct arena *arena, const char *pattern, const struct blanks *blanks)
{
    const char *text = "";

    for (char *parts = arena_strdup(arena, pattern); parts;) {
        const char *filled = "";
        bool in_braces = false;

        for (char *words = strsep(&parts, "[]"); words && filled; in_braces = !in_braces) {
            const char *word = strsep(&words, "{}");

            word = in_braces ? expand(arena, word, blanks) : word;
            filled = word ? text_join(arena, filled, "", word) : NULL;
        }
        text = text_join(arena, text, "", filled ?: "");
    }
    return text;
}

/* Returns how many of the culprits have a part in a whole window that is worth naming. */
static size_t count_major(const struct rule *rule, const struct rule_result *result)
{
    const struct culprits *const who = result->who;
    size_t count = 0;

    if (!who || !rule->blame || (!rule->names_all && who->known_ns < result->episodes.held_ns / 2))
        return 0;
    while (count < who->count && (rule->names_all || who->items[count].weight_ns >=
                                                         who->items[0].weight_ns / BYSTANDER_RATIO))
        count++;
    return count;
}

/* Returns a list such as "a, b and c", or NULL if nobody is to blame. */
static const char *name_culprits(struct arena *arena, const struct rule *rule,
                                 const struct rule_result *result, struct finding *finding)
{
    const struct culprits *const who = result->who;
    const size_t major_count = count_major(rule, result), count = MIN(major_count, MOST_NAMED);
    struct key *const keys = ARENA_NEW(arena, struct key, count);
    const char *list = NULL;

    finding->who = keys;
    finding->who_count = count;
    for (size_t i = 0; i < count; i++) {
        const struct culprit *const it = &who->items[i];
        const struct blanks blanks = {.who =
                                          text_printable(arena, key_column_name(arena, &it->key)),
                                      .lowest = it->lowest,
                                      .highest = it->highest};

        keys[i] = key_kept(arena, &it->key);
        list = text_join(arena, list, i + 1 == major_count ? " and " : ", ",
                         fill_in(arena, rule->culprit ?: "{who}", &blanks));
    }
    if (count == major_count)
        return list;
    if (major_count == who->count && who->met_count > who->count)
        return arena_printf(arena, "%s and at least %zu more", list, who->met_count - count);
    return arena_printf(arena, "%s and %zu more", list, major_count - count);
}

const char *sentence_fill_in(struct arena *arena, const struct rule *rule,
                             const struct rule_result *result, const struct machine *machine,
                             struct finding *finding)
{
    const uint32_t cpu = cpuset_next(&result->cpus, 0);
    const struct blanks blanks = {
        cpuset_count(&result->cpus) > 1,
        /* Nothing makes the schemas of a file agree on the number of CPUs. */
        cpu < machine->cpu_limit ? machine->cpus[cpu].governor : NULL,
        name_culprits(arena, rule, result, finding), result->values.lowest, result->values.highest};

    return fill_in(arena, rule->sentence, &blanks);
}
