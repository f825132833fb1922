/* percore list: chooses the topic. */
#include "list.h"

#include "cli/subcommands.h"
#include "percore/term/theme.h"

static bool list_themes(const struct listing *listing, struct error *error)
{
    const struct name_list themes = theme_names(listing->arena);

    if (*listing->text)
        return error_set(error, STATUS_BAD_INPUT, "'list themes' takes no '%s'", listing->text);
    for (size_t i = 0; i < themes.count; i++)
        puts(text_printable(listing->arena, themes.names[i]));
    return true;
}

static const struct topic {
    const char *name;
    bool (*list)(const struct listing *listing, struct error *error);
    bool has_json;
} topics[] = {
    {"groups", list_groups, false},
    {"events", list_events, true},
    {"cpus", list_cpus, false},
    {"themes", list_themes, false},
};

struct name_list list_topics(struct arena *arena)
{
    struct name_list list = {0};

    for (size_t i = 0; i < COUNT_OF(topics); i++)
        *ARENA_PUSH(arena, list.names, list.count) = topics[i].name;
    return list;
}

static const struct topic *choose_topic(struct arena *arena, const char *word, struct error *error)
{
    const char *const *const names = list_topics(arena).names;
    const char *all = NULL;

    for (size_t i = 0; i < COUNT_OF(topics); i++)
        all = text_join(arena, all, ", ", names[i]);
    if (!word) {
        error_set(error, STATUS_BAD_INPUT, "say what to list: %s", all);
        return NULL;
    }

    const int chosen = text_choose(word, names, COUNT_OF(topics), "list", error);

    return chosen < 0 ? NULL : &topics[chosen];
}

static bool list(const struct options *options, struct error *error)
{
    const struct topic *const topic = choose_topic(options->arena, options->operands[0], error);
    struct listing listing = {.arena = options->arena, .format = options->format};

    if (!topic)
        return false;
    if (listing.format != FORMAT_TABLE && (listing.format != FORMAT_JSON || !topic->has_json))
        return error_set(error, STATUS_BAD_INPUT, "--format: %s cannot be listed as %s",
                         topic->name, format_names[listing.format]);
    for (char **word = options->operands + 1; *word; word++)
        listing.text = text_join(listing.arena, listing.text, " ", *word);
    if (!listing.text)
        listing.text = "";
    listing.machine = machine_read(listing.arena, NULL, error);
    if (!listing.machine)
        return false;
    listing.catalog = catalog_new(listing.machine, options->monitor.events_dir);

    const bool listed = topic->list(&listing, error);

    catalog_free(listing.catalog);
    return listed;
}

int list_run(struct options *options, struct error *error)
{
    return list(options, error) ? STATUS_OK : (int)error->status;
}
