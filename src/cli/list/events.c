/* percore list events: names, what they mean, how they are encoded and where they come from. */
#include <inttypes.h>
#include <jansson.h>
#include <linux/perf_event.h>
#include <string.h>

#include "list.h"
#include "percore/base/note.h"
#include "percore/bind/derived.h"
#include "percore/collector/sources.h"
#include "percore/source/source.h"
#include "percore/source/sources.h"

static const char *const config_names[] = {"config", "config1", "config2"};

static const char *cores_of(const struct listing *listing, const struct event_match *match)
{
    return match->core_type == ALL_CORE_TYPES ? "all"
                                              : listing->machine->core_types[match->core_type].name;
}

/* Without the box number where the event adds up several. */
static const char *pmu_of(struct arena *arena, const struct encoding *encoding)
{
    const char *const name = encoding->pmus[0]->name;

    return encoding->pmu_count > 1 ? arena_strndup(arena, name, (size_t)(strrchr(name, '_') - name))
                                   : name;
}

/* In a form that -e accepts, unless the kernel chooses the code. */
static const char *format_encoding(struct arena *arena, const struct encoding *encoding)
{
    const char *configs = NULL;

    if (encoding->type != encoding->pmus[0]->type)
        return arena_printf(arena, "generic %s event %#" PRIx64 " on %s",
                            encoding->type == PERF_TYPE_HW_CACHE ? "cache" : "hardware",
                            encoding->config[0] & PERF_HW_EVENT_MASK, pmu_of(arena, encoding));
    for (size_t i = 0; i < COUNT_OF(config_names); i++)
        if (i == 0 || encoding->config[i])
            configs = text_join(
                arena, configs, ",",
                arena_printf(arena, "%s=%#" PRIx64, config_names[i], encoding->config[i]));
    return arena_printf(arena, "%s/%s/", pmu_of(arena, encoding), configs);
}

static void print_term(struct arena *arena, const struct event_match *match,
                       const struct encoding_term *term)
{
    const struct encoding *const encoding = &term->encoding;

    fputs("    ", stdout);
    if (match->sum.count > 1 || term->weight != 1)
        printf("%+g x ", term->weight);
    fputs(text_printable(arena, format_encoding(arena, encoding)), stdout);
    if (term->name && strcmp(term->name, match->name) != 0)
        printf(" (%s)", term->name);
    if (encoding->pmu_count > 1)
        printf(", summed over %zu boxes", encoding->pmu_count);
    if (encoding->scale != 1 || *encoding->unit)
        printf(", in units of %g %s", encoding->scale, text_printable(arena, encoding->unit));
    putchar('\n');
}

static void print_text(const struct listing *listing, struct arena *arena,
                       const struct event_match *match)
{
    const char *const cores = cores_of(listing, match);

    printf("%s  [%s]", text_printable(arena, match->name), text_printable(arena, match->origin));
    if (strcmp(cores, "all") != 0)
        printf("  [%s cores]", cores);
    puts(match->sum.warning ? "  [needs a filter]" : "");
    if (*match->description)
        printf("    %s\n", text_printable(arena, match->description));
    for (size_t i = 0; i < match->sum.count; i++)
        print_term(arena, match, &match->sum.terms[i]);
    if (match->sum.warning)
        printf("    It %s\n", text_printable(arena, match->sum.warning));
    if (match->refusal)
        printf("    Not here: %s\n", text_printable(arena, match->refusal));
}

static json_t *json_text(struct arena *arena, const char *bytes)
{
    return bytes ? json_string(text_valid(arena, bytes)) : json_null();
}

/* Configs are strings, because readers of JSON lose the low bits of large numbers. */
static json_t *json_term(struct arena *arena, const struct encoding_term *term)
{
    const struct encoding *const encoding = &term->encoding;
    json_t *const object =
        json_pack("{so sf so si sI sf so}", "name", json_text(arena, term->name), "weight",
                  term->weight, "pmu", json_text(arena, pmu_of(arena, encoding)), "boxes",
                  (int)encoding->pmu_count, "perf_type", (json_int_t)encoding->type, "scale",
                  encoding->scale, "unit", json_text(arena, encoding->unit));

    for (size_t i = 0; i < COUNT_OF(config_names); i++)
        json_object_set_new(object, config_names[i],
                            json_sprintf("0x%" PRIx64, encoding->config[i]));
    return object;
}

static void print_json(const struct listing *listing, struct arena *arena,
                       const struct event_match *match)
{
    json_t *const terms = json_array();

    for (size_t i = 0; i < match->sum.count; i++)
        json_array_append_new(terms, json_term(arena, &match->sum.terms[i]));

    json_t *const line = must_have(json_pack(
        "{si ss so so so ss so so so}", "version", 1, "type", "event", "name",
        json_text(arena, match->name), "description", json_text(arena, match->description),
        "origin", json_text(arena, match->origin), "cores", cores_of(listing, match), "terms",
        terms, "refusal", json_text(arena, match->refusal), "warning",
        json_text(arena, match->sum.warning)));

    json_dumpf(line, stdout, JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(line);
}

static void add_own(const struct listing *listing, const struct event_entry *entry,
                    struct event_matches *matches)
{
    if (event_entry_mentions(entry, listing->text))
        *ARENA_PUSH(listing->arena, matches->items, matches->count) = (struct event_match){
            .name = entry->name,
            .description = entry->description,
            .origin = entry->origin,
            .core_type = ALL_CORE_TYPES,
        };
}

/* What the sources offer under names of their own, such as proc.steal, has no encoding. */
static void add_quantities(const struct listing *listing, struct event_matches *matches)
{
    for (size_t i = 0; i < source_count; i++) {
        for (size_t j = 0; j < sources[i]->quantity_count; j++) {
            const struct quantity *const quantity = &sources[i]->quantities[j];
            const struct event_entry entry = {.name = quantity->name,
                                              .description = quantity->description,
                                              .origin = sources[i]->name};

            add_own(listing, &entry, matches);
        }
    }
    for (size_t i = 0; i < derived_count; i++) {
        const struct event_entry entry = {
            .name = deriveds[i].name, .description = deriveds[i].description, .origin = "formula"};

        add_own(listing, &entry, matches);
    }
}

bool list_find_events(const struct listing *listing, struct event_matches *matches,
                      struct error *error)
{
    if (!catalog_search(listing->arena, listing->catalog, listing->text, matches, error))
        return false;
    add_quantities(listing, matches);
    return true;
}

bool list_events(const struct listing *listing, struct error *error)
{
    struct event_matches matches;

    if (!list_find_events(listing, &matches, error))
        return false;
    for (size_t i = 0; i < matches.count; i++) {
        struct arena scratch = {0};

        (listing->format == FORMAT_JSON ? print_json : print_text)(listing, &scratch,
                                                                   &matches.items[i]);
        arena_free(&scratch);
    }

    const char *const hint = catalog_vendor_hint(listing->catalog);

    fflush(stdout);
    if (!matches.count)
        note("no event mentions '%s'%s%s", listing->text, hint ? "; " : "", hint ? hint : "");
    else if (hint)
        note("%s", hint);
    return true;
}
