#include "complete.h"

#include <string.h>
#include <strings.h>

#include "cli/list/events.h"
#include "cli/list/list.h"
#include "cli/options/help.h"
#include "cli/options/parse.h"
#include "percore/base/index.h"
#include "percore/bind/by_key.h"
#include "percore/catalog/metrics/group.h"
#include "percore/term/theme.h"

struct offers {
    struct arena *arena;
    const struct options *options;
    const struct subcommand *subcommand;
    const char *kind;         /* the first line of the output */
    const char *kept, *typed; /* the word's fixed start, and its rest */
    struct name_index seen;
    struct name_list exact, other_case; /* the output lines, by how their letter case matches */
};

/* Adds a candidate if it starts with what was typed, is safe to print and is not a duplicate. */
static void offer(struct offers *offers, const char *name, const char *description)
{
    struct arena *const arena = offers->arena;

    if (strncasecmp(name, offers->typed, strlen(offers->typed)) != 0 ||
        strcmp(text_printable(arena, name), name) != 0)
        return;

    void **const seen = name_index_slot(arena, &offers->seen, name);
    struct name_list *const lines =
        text_starts_with(name, offers->typed) ? &offers->exact : &offers->other_case;

    if (!*seen)
        *ARENA_PUSH(arena, lines->names, lines->count) =
            arena_printf(arena, "%s%s%s%s", offers->kept, name, *description ? "\t" : "",
                         text_printable(arena, description));
    *seen = offers;
}

static void offer_names(struct offers *offers, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        offer(offers, names[i], "");
}

static void offer_groups(struct offers *offers)
{
    const struct name_list names = catalog_group_names(offers->arena);
    const size_t typed_bytes = strlen(offers->typed);
    bool has_exact = false;
    struct error error;

    for (size_t i = 0; i < names.count; i++)
        has_exact |= text_starts_with(names.names[i], offers->typed);
    for (size_t i = 0; i < names.count; i++) {
        const struct group *const group = catalog_find_group(offers->arena, names.names[i], &error);
        char *const name = arena_strdup(offers->arena, names.names[i]);

        /* Group names ignore case, so give each candidate the typed start and none is left out. */
        if (has_exact && strncasecmp(name, offers->typed, typed_bytes) == 0)
            memcpy(name, offers->typed, typed_bytes);
        offer(offers, name, group && group->summary ? group->summary : "");
    }
}

static void offer_events(struct offers *offers, const struct listing *listing)
{
    struct event_matches matches;

    if (list_find_events(listing, &matches, &(struct error){0}))
        for (size_t i = 0; i < matches.count; i++)
            offer(offers, matches.items[i].name, matches.items[i].description);
}

static void offer_metrics(struct offers *offers, const struct listing *listing)
{
    struct metric_matches matches;

    if (!catalog_search_metrics(offers->arena, listing->catalog, listing->text, &matches,
                                &(struct error){0}))
        return;
    for (size_t i = 0; i < matches.count; i++) {
        offer(offers, matches.items[i].name, matches.items[i].description);
        for (char *rest = arena_strdup(offers->arena, matches.items[i].groups); rest && *rest;)
            offer(offers, strsep(&rest, ";"), "a group of metrics");
    }
}

static void offer_from_catalog(struct offers *offers, enum option_kind kind)
{
    struct listing listing = {.arena = offers->arena,
                              .machine = machine_read(offers->arena, NULL, &(struct error){0}),
                              .text = offers->typed};

    if (!listing.machine)
        return;
    listing.catalog = catalog_new(listing.machine, offers->options->monitor.events_dir);
    (kind == OPTION_EVENTS ? offer_events : offer_metrics)(offers, &listing);
    catalog_free(listing.catalog);
}

static void offer_rows_of(struct offers *offers, const struct group *group)
{
    for (size_t i = 0; group && i < group->metric_count; i++)
        offer(offers, group->metrics[i].name, "");
    for (size_t i = 0; group && i < group->event_count; i++)
        offer(offers, group->events[i].name, "");
}

/* Offers the rows of the groups that are named so far, or of the default. */
static void offer_rows(struct offers *offers)
{
    const struct options *const options = offers->options;
    const struct name_list *const names = &options->group_names;
    struct error error;

    offer(offers, CPU_TIME_NAME, "");
    for (size_t i = 0; i < names->count; i++)
        offer_rows_of(offers, catalog_find_group(offers->arena, names->names[i], &error));
    offer_rows_of(offers, names->count || options->custom
                              ? options->custom
                              : catalog_find_group(offers->arena, "OVERVIEW", &error));
}

static void offer_values(struct offers *offers, enum option_kind kind)
{
    if (kind == OPTION_FILE ||
        ((kind == OPTION_GROUP || kind == OPTION_THEME) && strchr(offers->typed, '/'))) {
        offers->kind = "files";
    } else if (kind == OPTION_FOLDER || kind == OPTION_CGROUP) {
        offers->kind = "folders";
    } else if (kind == OPTION_PIDS) {
        offers->kind = "pids";
    } else if (kind == OPTION_GROUP) {
        offer_groups(offers);
    } else if (kind == OPTION_EVENTS || kind == OPTION_VENDOR_METRICS) {
        offer_from_catalog(offers, kind);
    } else if (kind == OPTION_BY) {
        const size_t first =
            offers->subcommand->bit & (FOR_RECORD | FOR_COMPARE) ? BY_CPUS_COUNT : 0;

        offer_names(offers, by_names + first,
                    (offers->subcommand->bit == FOR_REPORT ? BY_COUNT : BY_RANK) - first);
    } else if (kind == OPTION_SORT && offers->options->by != BY_IRQ) {
        offer_rows(offers);
    } else if (kind == OPTION_FORMAT) {
        offer_names(offers, output_format_names(), FORMAT_COUNT);
    } else if (kind == OPTION_THEME) {
        const struct name_list themes = theme_names(offers->arena);

        offer_names(offers, themes.names, themes.count);
    }
}

static void offer_options(struct offers *offers, const struct subcommand *subcommand)
{
    EACH_OPTION(spec) {
        char *const help = arena_strdup(offers->arena, spec->help);

        for (char *end; (end = strchr(help, '\n'));)
            *end = ' ';
        if (spec->short_name && spec->subcommands & subcommand->bit)
            offer(offers, spec->short_name, help);
        if (spec->long_name && spec->subcommands & subcommand->bit)
            offer(offers, spec->long_name, help);
    }
}

static void offer_operands(struct offers *offers, const struct subcommand *subcommand)
{
    const char *const topic = offers->options->operands[0];

    if (subcommand->bit & (FOR_FILES | FOR_COMPARE))
        offers->kind = "files";
    else if (subcommand->bit != FOR_LIST)
        offer_options(offers, subcommand);
    else if (!topic)
        offer_names(offers, list_topic_names, LIST_TOPIC_COUNT);
    else if (strcmp(topic, list_topic_names[LIST_GROUPS]) == 0)
        offer_values(offers, OPTION_GROUP);
    else if (strcmp(topic, list_topic_names[LIST_EVENTS]) == 0)
        offer_values(offers, OPTION_EVENTS);
    else if (strcmp(topic, list_topic_names[LIST_METRICS]) == 0)
        offer_values(offers, OPTION_VENDOR_METRICS);
}

static void offer_subcommands(struct offers *offers, const struct completion *completion)
{
    for (size_t i = 1; i < completion->subcommand_count; i++)
        offer(offers, completion->subcommands[i].name, completion->subcommands[i].purpose);
}

static void collect(struct offers *offers, const struct completion *completion)
{
    const struct subcommand *const chosen = completion->chosen;
    const struct options *const options = &completion->options;

    if (!chosen) {
        offer_subcommands(offers, completion);
    } else if ((chosen->bit & FOR_MEASURING) && (options->after_dashes || options->operands[0])) {
        offers->kind = options->after_dashes ? "command" : "files";
    } else if (completion->option) {
        offer_values(offers, completion->option->kind);
    } else if (*offers->typed == '-' && !options->after_dashes) {
        offer_options(offers, chosen);
    } else if (chosen->bit != FOR_HELP) {
        offer_operands(offers, chosen);
    } else if (!options->operands[0]) {
        offer_subcommands(offers, completion);
        offer(offers, LIKWID_HELP_NAME, LIKWID_PURPOSE);
    }
}

void completion_print(struct completion *completion)
{
    struct arena *const arena = completion->options.arena;
    struct offers offers = {
        .arena = arena,
        .options = &completion->options,
        .subcommand = completion->chosen,
        .kind = "words",
        .kept = arena_strndup(arena, completion->word, completion->kept_bytes),
        .typed = completion->word + completion->kept_bytes,
    };

    collect(&offers, completion);

    /* Exact matches hide the others; with mixed case, a shell would shorten the typed word. */
    const struct name_list *const lines = offers.exact.count ? &offers.exact : &offers.other_case;

    puts(offers.kind);
    for (size_t i = 0; i < lines->count; i++)
        puts(lines->names[i]);
}

/* Finds the option whose value is being typed. Returns true if that option is the previous word. */
static bool find_option(struct completion *completion, const char *previous)
{
    const char *const word = completion->word;

    EACH_OPTION(spec) {
        const char *const short_name = spec->short_name, *const long_name = spec->long_name;

        if (!spec->argument || !(spec->subcommands & completion->chosen->bit))
            continue;
        if ((short_name && strcmp(previous, short_name) == 0) ||
            (long_name && strcmp(previous, long_name) == 0)) {
            completion->option = spec;
            completion->kept_bytes = 0;
            return true;
        }
        if (short_name && text_starts_with(word, short_name) && word[strlen(short_name)])
            completion->kept_bytes = strlen(short_name);
        else if (long_name && text_starts_with(word, long_name) && word[strlen(long_name)] == '=')
            completion->kept_bytes = strlen(long_name) + 1;
        else
            continue;
        completion->option = spec;
    }
    return false;
}

bool completion_parse(struct completion *completion, int argc, char **argv, struct error *error)
{
    completion->word = argv[--argc];
    if (argc == 1 && *completion->word != '-')
        return true;
    completion->chosen = completion->subcommands;
    for (size_t i = 1; i < completion->subcommand_count; i++)
        if (strcmp(argv[1], completion->subcommands[i].name) == 0)
            completion->chosen = &completion->subcommands[i];
    if (completion->chosen != completion->subcommands)
        argc--, argv++;
    argc -= find_option(completion, argv[argc - 1]);

    const char *const comma = strrchr(completion->word, ',');

    if (comma && completion->option &&
        (completion->option->kind == OPTION_EVENTS ||
         completion->option->kind == OPTION_VENDOR_METRICS))
        completion->kept_bytes = (size_t)(comma + 1 - completion->word);
    return options_parse(&completion->options, completion->chosen, argc, argv, error);
}
