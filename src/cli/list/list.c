#include "list.h"

#include "cli/options/habits.h"
#include "cpus.h"
#include "events.h"
#include "groups.h"
#include "metrics.h"
#include "percore/term/theme.h"

const char *const list_topic_names[LIST_TOPIC_COUNT] = {"groups", "events", "metrics", "cpus",
                                                        "themes"};

static bool list_themes(const struct listing *listing, struct error *error)
{
    const struct name_list themes = theme_names(listing->arena);

    if (*listing->text)
        return error_set(error, STATUS_BAD_INPUT, "'list themes' takes no '%s'", listing->text);
    for (size_t i = 0; i < themes.count; i++)
        puts(text_printable(listing->arena, themes.names[i]));
    return true;
}

static bool (*const listers[LIST_TOPIC_COUNT])(const struct listing *listing,
                                               struct error *error) = {
    list_groups, list_events, list_metrics, list_cpus, list_themes};

/* Returns the topic, or -1. Users of `perf list` give a text to search for in its place. */
static int choose_topic(const char *word, struct error *error)
{
    const int topic = text_choose(word, list_topic_names, LIST_TOPIC_COUNT, "list", error);
    struct suggestion suggestion = {.wanted = word};

    for (size_t i = 0; i < LIST_TOPIC_COUNT; i++)
        habits_offer(&suggestion, list_topic_names[i]);
    if (topic < 0 && !*suggestion.best)
        error_set(error, STATUS_BAD_INPUT,
                  "unknown list '%.200s'; to search the events, use 'percore list events %.200s'",
                  word, word);
    return topic;
}

bool list_run(struct options *options, int *status, struct error *error)
{
    struct listing listing = {.arena = options->arena,
                              .as_json = options->format == FORMAT_JSON,
                              .level = options->monitor.level};

    *status = STATUS_OK;
    if (!options->operands[0])
        return error_set(error, STATUS_BAD_INPUT,
                         "say what to list: groups, events, metrics, cpus, themes");

    const int topic = choose_topic(options->operands[0], error);

    if (topic < 0)
        return false;
    if (options->format != FORMAT_TABLE &&
        !(listing.as_json && (topic == LIST_EVENTS || topic == LIST_METRICS)))
        return error_set(error, STATUS_BAD_INPUT, "--format: %s cannot be listed as %s",
                         list_topic_names[topic], output_formats[options->format].name);
    for (char **word = options->operands + 1; *word; word++)
        listing.text = text_join(listing.arena, listing.text, " ", *word);
    if (!listing.text)
        listing.text = "";
    listing.machine = machine_read(listing.arena, NULL, error);
    if (!listing.machine)
        return false;
    listing.catalog = catalog_new(listing.machine, options->monitor.events_dir);

    const bool listed = listers[topic](&listing, error);

    catalog_free(listing.catalog);
    return listed;
}
