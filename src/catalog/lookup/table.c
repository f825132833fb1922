/* The tables are part of the program and tests check their form, so parsing cannot fail. */
#include "table.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"
#include "percore/base/embedded.h"

#define NO_SMT_SUFFIX "[no-smt]"

/* Cuts the next word off a line. Returns "" at the end of the line. */
static char *next_word(char **line)
{
    char *const word = *line + strspn(*line, " ");

    *line = word + strcspn(word, " ");
    if (**line)
        *(*line)++ = '\0';
    return word;
}

/* Reads "TEXT" or "TEXT; ADVICE". */
static const char *read_text_and_advice(char *line, const char **advice)
{
    const char *const text = text_trim(strsep(&line, ";"));

    *advice = line ? text_trim(line) : NULL;
    return text;
}

static void add_term(struct arena *arena, struct table_entry *entry, char *line)
{
    const char *const weight = next_word(&line);

    if (strcmp(weight, "none") == 0) {
        entry->cause = read_text_and_advice(line, &entry->advice);
        return;
    }

    const char *const vendor_name = next_word(&line);

    *ARENA_PUSH(arena, entry->terms, entry->term_count) = (struct table_term){
        .weight = strtod(weight, NULL),
        .vendor_name = strcmp(vendor_name, "-") == 0 ? NULL : vendor_name,
        .event = next_word(&line),
    };
}

static void add_entry(struct arena *arena, struct event_table *table, char *name, char *line)
{
    struct table_entry *const entry = ARENA_PUSH(arena, table->entries, table->entry_count);
    char *const suffix = strstr(name, NO_SMT_SUFFIX);

    if (suffix)
        *suffix = '\0';
    *entry = (struct table_entry){.name = name, .needs_smt_off = suffix != NULL};
    add_term(arena, entry, line);
}

static void inherit(struct arena *arena, struct event_table *table, const struct event_table *base)
{
    const size_t own_count = table->entry_count;

    for (size_t i = 0; i < base->entry_count; i++) {
        size_t own = 0;

        while (own < own_count && strcmp(table->entries[own].name, base->entries[i].name) != 0)
            own++;
        if (own == own_count)
            *ARENA_PUSH(arena, table->entries, table->entry_count) = base->entries[i];
    }
}

static const struct event_table *table_load(struct arena *arena, const char *folder,
                                            const char *name)
{
    return table_parse(arena, folder, arena_strdup(arena, embedded_find(folder, name)->text));
}

const struct event_table *table_parse(struct arena *arena, const char *folder, char *text)
{
    struct event_table *const table = ARENA_NEW(arena, struct event_table, 1);
    char *bases = NULL;

    for (char *line; (line = strsep(&text, "\n"));) {
        char *const first = next_word(&line);

        if (strcmp(first, "title") == 0)
            table->title = read_text_and_advice(line, &table->advice);
        else if (strcmp(first, "base") == 0)
            bases = line;
        else if (strcmp(first, "+") == 0 && table->entry_count)
            add_term(arena, &table->entries[table->entry_count - 1], line);
        else if (*first && *first != '#' && !text_starts_with(first, "cpu"))
            add_entry(arena, table, first, line);
    }
    while (bases && *bases)
        inherit(arena, table, table_load(arena, folder, next_word(&bases)));
    return table;
}

/* Returns how closely a table matches the key: the longest text before '*' among its patterns that
 * match, or -1. */
static int match_length(const char *text, const char *keyword, const char *key)
{
    struct arena scratch = {0};
    const char *const prefix = arena_printf(&scratch, "\n%s ", keyword);
    int best = -1;

    while ((text = strstr(text, prefix))) {
        text += strlen(prefix);
        text += strspn(text, " ");

        const char *const pattern = arena_strndup(&scratch, text, strcspn(text, " \n"));
        const int length = (int)strcspn(pattern, "*");

        if (length > best && fnmatch(pattern, key, FNM_EXTMATCH) == 0)
            best = length;
    }
    arena_free(&scratch);
    return best;
}

const struct event_table *table_for(const struct query *query, const char *folder,
                                    const struct event_table **cache)
{
    if (cache[query->core_type])
        return cache[query->core_type];

    const struct core_type *const type = &query->catalog->machine->core_types[query->core_type];
    const char *const key = catalog_exact_key(query->catalog, query->core_type);
    const char *chosen = "generic";
    int best = -1;

    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        if (strcmp(file->folder, folder) != 0)
            continue;

        const int length = match_length(file->text, core_role_of(type)->table_keyword, key);

        if (length > best) {
            best = length;
            chosen = file->name;
        }
    }
    cache[query->core_type] = table_load(&query->catalog->arena, folder, chosen);
    return cache[query->core_type];
}

/* Many portable names share an event, and to encode one takes a dozen reads of sysfs. */
static enum lookup resolve_core_event(const struct query *query, const char *event)
{
    struct arena *const arena = &query->catalog->arena;
    const struct encoding_term *const known = name_index_find(&query->catalog->core_events, event);
    const enum lookup result = known ? LOOKUP_FOUND : name_resolve(*query, event, false);

    if (known)
        *query->sum = (struct encoding_sum){.terms = ARENA_COPY(arena, known, 1), .count = 1};
    else if (result == LOOKUP_FOUND)
        *name_index_slot(arena, &query->catalog->core_events, event) =
            ARENA_COPY(arena, query->sum->terms, 1);
    return result;
}

bool table_encode_term(const struct query *query, const struct table_term *term)
{
    const char *event = term->event;
    struct pmu_unit core;

    /* "event=0x51" and "/slots/" belong to the core PMU. Anything else is a whole name. */
    if (*event == '/' || text_starts_with(event, "event=")) {
        if (!unit_require_core(query, &core))
            return false;
        event = arena_printf(&query->catalog->arena, *event == '/' ? "%s%s" : "%s/%s/", core.name,
                             event);
    }

    const enum lookup result = event == term->event ? name_resolve(*query, event, false)
                                                    : resolve_core_event(query, event);

    /* The table is right, so an unknown name or term is the kernel's lack and no bad input. */
    if (result == LOOKUP_FOUND && !query->sum->terms[0].name)
        query->sum->terms[0].name = term->vendor_name ?: term->event;
    else if (result == LOOKUP_UNKNOWN ||
             (result == LOOKUP_FAILED && query->error->status != STATUS_UNMEASURABLE))
        error_set(query->error, STATUS_UNMEASURABLE, "the kernel does not offer %s", event);
    return result == LOOKUP_FOUND;
}

bool table_encode_entry(const struct query *query, const struct table_entry *entry)
{
    struct encoding_sum sum = {0};

    for (size_t i = 0; i < entry->term_count; i++) {
        if (!table_encode_term(query, &entry->terms[i]))
            return false;
        for (size_t j = 0; j < query->sum->count; j++) {
            struct encoding_term term = query->sum->terms[j];

            /* A weight applies to raw counts, whatever unit the kernel suggests. */
            term.weight *= entry->terms[i].weight;
            term.encoding.scale = 1;
            term.encoding.unit = "";
            *ARENA_PUSH(&query->catalog->arena, sum.terms, sum.count) = term;
        }
    }
    *query->sum = sum;
    return true;
}

enum lookup table_find(const struct query *query, const struct event_table *table,
                       const struct table_entry **absent)
{
    static const struct table_entry shared = {.cause = "the threads of a core share it"};
    struct error first_failure = {0};

    for (size_t i = 0; i < table->entry_count; i++) {
        const struct table_entry *const entry = &table->entries[i];

        if (strcasecmp(entry->name, query->name) != 0)
            continue;
        if (entry->cause)
            *absent = entry;
        else if (entry->needs_smt_off && query->catalog->machine->smt)
            *absent = &shared;
        else if (table_encode_entry(query, entry))
            return LOOKUP_FOUND;
        else if (first_failure.status == STATUS_OK)
            first_failure = *query->error;
    }
    if (first_failure.status == STATUS_OK)
        return LOOKUP_UNKNOWN;
    *query->error = first_failure;
    return LOOKUP_FAILED;
}
