#include "complete.h"

#include <string.h>
#include <strings.h>

#include "cli/list/list.h"
#include "percore/base/index.h"
#include "percore/term/theme.h"

struct offers {
    struct arena *arena;
    const struct options *options;
    const char *kind;
    const char *kept, *typed;
    struct name_index seen;
    struct name_list exact, other_case; /* the lines */
};

typedef void offerer(struct offers *offers);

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

static void offer_folds(struct offers *offers)
{
    offer_names(offers, by_names, BY_COUNT);
}

static void offer_formats(struct offers *offers)
{
    offer_names(offers, format_names, FORMAT_COUNT);
}

static void offer_themes(struct offers *offers)
{
    const struct name_list themes = theme_names(offers->arena);

    offer_names(offers, themes.names, themes.count);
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

        /* Case means nothing in a group's name, so all can start alike and none is left out. */
        if (has_exact && strncasecmp(name, offers->typed, typed_bytes) == 0)
            memcpy(name, offers->typed, typed_bytes);
        offer(offers, name, group && group->summary ? group->summary : "");
    }
}

static void offer_events(struct offers *offers)
{
    struct error error;
    struct listing listing = {.arena = offers->arena,
                              .machine = machine_read(offers->arena, NULL, &error),
                              .text = offers->typed};
    struct event_matches matches;

    if (!listing.machine)
        return;
    listing.catalog = catalog_new(listing.machine, offers->options->monitor.events_dir);
    if (list_find_events(&listing, &matches, &error))
        for (size_t i = 0; i < matches.count; i++)
            offer(offers, matches.items[i].name, matches.items[i].description);
    catalog_free(listing.catalog);
}

/* By an option's spelling, or else the name of its argument; or by the topic of `list`. */
static const struct value {
    const char *key;
    offerer *offer;
    const char *kind; /* without `offer`, or when the word holds a slash */
} values[] = {
    {"-g", offer_groups, "files"},
    {"groups", offer_groups, "files"},
    {"-e", offer_events, NULL},
    {"events", offer_events, NULL},
    {"--theme", offer_themes, "files"},
    {"FOLD", offer_folds, NULL},
    {"FORMAT", offer_formats, NULL},
    {"FILE", NULL, "files"},
    {"DIR", NULL, "folders"},
    {"PATH", NULL, "folders"},
    {"PID", NULL, "pids"},
};

static bool offer_values(struct offers *offers, const char *key)
{
    for (const struct value *it = values; it < values + COUNT_OF(values); it++) {
        if (strcmp(it->key, key) != 0)
            continue;
        if (it->kind && (!it->offer || strchr(offers->typed, '/')))
            offers->kind = it->kind;
        else
            it->offer(offers);
        return true;
    }
    return false;
}

static void offer_options(struct offers *offers, const struct subcommand *subcommand)
{
    const struct option_labels labels = options_labels(offers->arena, subcommand->bit);

    for (size_t i = 0; i < labels.count; i++)
        offer(offers, labels.items[i].spelling, labels.items[i].help);
}

static void offer_operands(struct offers *offers, const struct subcommand *subcommand)
{
    char *const *const operands = offers->options->operands;

    if (subcommand->bit & (FOR_FILES | FOR_COMPARE)) {
        offers->kind = "files";
    } else if (subcommand->bit == FOR_LIST && !operands[0]) {
        const struct name_list topics = list_topics(offers->arena);

        offer_names(offers, topics.names, topics.count);
    } else if (subcommand->bit == FOR_LIST) {
        offer_values(offers, operands[0]);
    } else {
        offer_options(offers, subcommand);
    }
}

static void collect(struct offers *offers, const struct completion *completion)
{
    const struct subcommand *const chosen = completion->chosen;
    const struct options *const options = &completion->options;
    const struct option_label *const option = completion->option;

    if (!chosen) {
        for (size_t i = 1; i < completion->subcommand_count; i++)
            offer(offers, completion->subcommands[i].name, completion->subcommands[i].purpose);
    } else if ((chosen->bit & FOR_MEASURING) && (options->after_dashes || options->operands[0])) {
        offers->kind = options->after_dashes ? "command" : "files";
    } else if (option) {
        if (!offer_values(offers, option->first_spelling))
            offer_values(offers, option->argument);
    } else if (*offers->typed == '-' && !options->after_dashes) {
        offer_options(offers, chosen);
    } else {
        offer_operands(offers, chosen);
    }
}

void completion_print(struct completion *completion)
{
    struct arena *const arena = completion->options.arena;
    struct offers offers = {
        .arena = arena,
        .options = &completion->options,
        .kind = "words",
        .kept = arena_strndup(arena, completion->word, completion->kept_bytes),
        .typed = completion->word + completion->kept_bytes,
    };

    collect(&offers, completion);

    /* Candidates that differ in case share no start, so a shell would shorten the word. */
    const struct name_list *const lines = offers.exact.count ? &offers.exact : &offers.other_case;

    puts(offers.kind);
    for (size_t i = 0; i < lines->count; i++)
        puts(lines->names[i]);
}

/* Returns whether the value is a word of its own, after `previous`. */
static bool find_option(struct completion *completion, const char *previous)
{
    const struct option_labels labels =
        options_labels(completion->options.arena, completion->chosen->bit);

    for (const struct option_label *it = labels.items; it < labels.items + labels.count; it++) {
        const size_t length = strlen(it->spelling);
        const bool is_long = text_starts_with(it->spelling, "--");

        if (it->argument && strcmp(previous, it->spelling) == 0) {
            completion->option = it;
            completion->kept_bytes = 0;
            return true;
        }
        if (it->argument && text_starts_with(completion->word, it->spelling) &&
            (is_long ? completion->word[length] == '=' : completion->word[length] != '\0')) {
            completion->option = it;
            completion->kept_bytes = length + is_long;
        }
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

    if (comma && completion->option && strcmp(completion->option->argument, "LIST") == 0)
        completion->kept_bytes = (size_t)(comma + 1 - completion->word);
    return options_parse(&completion->options, completion->chosen, argc, argv, error);
}
