#include "events.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "percore/base/note.h"
#include "percore/bind/derived.h"
#include "percore/collector/sources.h"
#include "percore/report/json.h"
#include "percore/source/source.h"

static const char *const config_names[] = {"config", "config1", "config2"};

static const char *cores_of(const struct listing *listing, const struct event_match *match)
{
    return match->core_type == ALL_CORE_TYPES ? "all"
                                              : listing->machine->core_types[match->core_type].name;
}

/* Returns the PMU's name, without the box number if the event adds up several boxes. */
static const char *pmu_of(struct arena *arena, const struct encoding *encoding)
{
    const char *const name = encoding->pmus[0]->name;

    return encoding->pmu_count > 1 ? arena_strndup(arena, name, (size_t)(strrchr(name, '_') - name))
                                   : name;
}

/* Formats an encoding as -e accepts it, except for generic events, whose code the kernel picks. */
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
    printf("%s  [%s]", text_printable(arena, match->name), text_printable(arena, match->origin));
    if (strcmp(cores_of(listing, match), "all") != 0)
        printf("  [%s cores]", cores_of(listing, match));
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

/* Configs are written as strings, because JSON readers lose the low bits of large numbers. */
static json_t *json_term(struct arena *arena, const struct encoding_term *term)
{
    const struct encoding *const encoding = &term->encoding;
    json_t *const object =
        json_pack("{so sf so si sI sf so}", "name", json_from_text(arena, term->name), "weight",
                  term->weight, "pmu", json_from_text(arena, pmu_of(arena, encoding)), "boxes",
                  (int)encoding->pmu_count, "perf_type", (json_int_t)encoding->type, "scale",
                  encoding->scale, "unit", json_from_text(arena, encoding->unit));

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

    json_t *const line =
        must_have(json_pack("{si ss so so so ss so so so}", "version", JSON_FORMAT_VERSION, "type",
                            "event", "name", json_from_text(arena, match->name), "description",
                            json_from_text(arena, match->description), "origin",
                            json_from_text(arena, match->origin), "cores", cores_of(listing, match),
                            "terms", terms, "refusal", json_from_text(arena, match->refusal),
                            "warning", json_from_text(arena, match->sum.warning)));

    json_write_line(line, stdout);
    json_decref(line);
}

static void add_own(const struct listing *listing, struct event_matches *matches, const char *name,
                    const char *description, const char *origin)
{
    if (event_entry_mentions(
            &(struct event_entry){name, .description = description, .origin = origin},
            listing->text))
        *ARENA_PUSH(listing->arena, matches->items, matches->count) =
            (struct event_match){name, description, origin, .core_type = ALL_CORE_TYPES};
}

bool list_find_events(const struct listing *listing, struct event_matches *matches,
                      struct error *error)
{
    if (!catalog_search(listing->arena, listing->catalog, listing->text, matches, error))
        return false;
    /* percore's own names, such as proc.steal and best.clock, have no encoding. */
    for (size_t i = 0; i < source_count; i++)
        for (size_t j = 0; j < sources[i]->quantity_count; j++)
            add_own(listing, matches, sources[i]->quantities[j].name,
                    sources[i]->quantities[j].description, sources[i]->name);
    for (size_t i = 0; i < derived_name_count; i++)
        add_own(listing, matches, derived_names[i].name, derived_names[i].description, "formula");
    return true;
}

bool list_events(const struct listing *listing, struct error *error)
{
    struct event_matches matches;

    if (!list_find_events(listing, &matches, error))
        return false;
    for (size_t i = 0; i < matches.count; i++) {
        struct arena scratch = {0};

        (listing->as_json ? print_json : print_text)(listing, &scratch, &matches.items[i]);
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
