/* Makes groups of vendors' metrics: that of -M, and one for each match of a search. */
#include <string.h>
#include <sys/param.h>

#include "percore/catalog/metrics/group.h"
#include "translate.h"

enum {
    NEAR_NAME_COUNT = 3,
};

typedef const struct vendor_metric *metric_finder(struct metric_list *list, const char *name);

struct group_builder {
    struct catalog *catalog;
    struct translator translator;
    struct group *group;
};

static struct group *empty_group(struct arena *arena)
{
    struct group *const group = group_new(arena, VENDOR_METRICS_GROUP);

    group->summary = "The vendor's metrics of the command line";
    group->is_assembled = true;
    return group;
}

static bool check_lists(struct catalog *catalog, struct error *error)
{
    for (size_t type = 0; type < catalog->machine->core_type_count; type++)
        if (!metric_list_check(metric_list_of(catalog, type), error))
            return false;
    return true;
}

/* Whether a row or one of its variants has this formula already. */
static bool has_formula(const struct group *group, size_t row, const struct formula *formula)
{
    struct arena scratch = {0};
    const char *const text = formula_format(&scratch, formula, NULL);

    while (row != NO_METRIC &&
           strcmp(formula_format(&scratch, group->metrics[row].formula, NULL), text) != 0)
        row = group_next_variant(group, row);
    arena_free(&scratch);
    return row != NO_METRIC;
}

/* Adds one row for the metric that each core type has by a name. It sets `is_found` if any has. */
static bool add_row(struct group_builder *builder, const char *name, metric_finder *find,
                    bool *is_found)
{
    struct expression_reader *const reader = &builder->translator.reader;
    struct group *const group = builder->group;
    size_t row = NO_METRIC;

    for (size_t type = 0; type < builder->catalog->machine->core_type_count; type++) {
        struct metric_list *const list = metric_list_of(builder->catalog, type);
        const struct vendor_metric *const metric = find(list, name);

        *is_found |= metric != NULL;
        if (!metric)
            continue;
        if (row == NO_METRIC && group_find_metric(group, metric->name) != NO_METRIC)
            break;

        const struct group_metric added = {
            row == NO_METRIC ? arena_strdup(reader->arena, metric->name) : group->metrics[row].name,
            {.unit = arena_strdup(reader->arena, metric->unit)},
            .formula = translate_metric(&builder->translator, list, metric, USE_AS_GIVEN),
            .meaning = arena_strdup(reader->arena, metric->description)};

        if (!added.formula)
            return false;
        if (row != NO_METRIC && has_formula(group, row, added.formula))
            continue;
        if (!group_append_metric(reader->arena, group, added, reader->error))
            return vendor_metric_fail(metric, reader->error);
        if (row == NO_METRIC)
            row = group_metric_rows(group) - 1;
        else
            group->variant_count++; /* It went in right before the other variants. */
    }
    return check_lists(builder->catalog, reader->error);
}

static bool add_members(struct group_builder *builder, const char *name, bool *is_found)
{
    for (size_t type = 0; type < builder->catalog->machine->core_type_count; type++) {
        struct metric_list *const list = metric_list_of(builder->catalog, type);

        for (size_t i = 0; i < list->entries.count; i++) {
            const struct vendor_metric *const metric = metric_list_member_at(list, i, name);

            if (metric && !add_row(builder, metric->name, metric_list_find, is_found))
                return false;
        }
    }
    return check_lists(builder->catalog, builder->translator.reader.error);
}

/* Keeps the nearest names, the nearest first. A name that holds the wanted one is near. */
static void offer_name(struct suggestion nearest[NEAR_NAME_COUNT], const char *wanted,
                       const char *name)
{
    struct suggestion whole = {.wanted = wanted}, offered = {.wanted = wanted};

    suggestion_offer(&whole, name);
    suggestion_offer(&offered, text_starts_with(name, "tma_") ? name + strlen("tma_") : name);
    whole.distance = strcasestr(name, wanted) ? 1 : MIN(whole.distance, offered.distance);
    for (size_t i = 0; i < NEAR_NAME_COUNT && *whole.best; i++) {
        const struct suggestion earlier = nearest[i];

        if (strcmp(earlier.best, whole.best) == 0)
            return;
        if (!*earlier.best || whole.distance < earlier.distance) {
            nearest[i] = whole;
            whole = earlier;
        }
    }
}

static bool fail_unknown(struct catalog *catalog, const char *wanted, struct error *error)
{
    struct suggestion nearest[NEAR_NAME_COUNT] = {0};
    const char *names = NULL;

    for (size_t type = 0; type < catalog->machine->core_type_count; type++) {
        struct metric_list *const list = metric_list_of(catalog, type);

        for (size_t i = 0; i < list->entries.count; i++) {
            const struct vendor_metric *const metric = metric_list_at(list, i);

            if (metric)
                offer_name(nearest, wanted, metric->name);
            for (char *rest = metric ? arena_strdup(&catalog->arena, metric->groups) : NULL; rest;)
                offer_name(nearest, wanted, strsep(&rest, ";"));
        }
    }
    /* After the nearest, only names that share most of their letters are worth reading. */
    for (size_t i = 0; i < NEAR_NAME_COUNT && *nearest[i].best &&
                       (!i || 2 * nearest[i].distance < strlen(wanted));
         i++)
        names = text_join(&catalog->arena, names, ", ",
                          arena_printf(&catalog->arena, "'%s'", nearest[i].best));
    if (!names)
        return error_set(error, STATUS_BAD_INPUT, "unknown metric '%.200s': %s", wanted,
                         catalog_metrics_hint(catalog) ?: "the files have none for these cores");
    return error_set(error, STATUS_BAD_INPUT, "unknown metric or metric group '%.200s'; try %s",
                     wanted, names);
}

/* A name such as DSB is both a group and, but for its prefix, a metric. It then brings in both. */
static bool add_named(struct group_builder *builder, const char *name)
{
    bool is_found = false;

    if (!add_row(builder, name, metric_list_find, &is_found))
        return false;
    if (!is_found && !(add_row(builder, name, metric_list_find_alike, &is_found) &&
                       add_members(builder, name, &is_found)))
        return false;
    if (!is_found && !add_row(builder, name, metric_list_find_short, &is_found))
        return false;
    return is_found || fail_unknown(builder->catalog, name, builder->translator.reader.error);
}

const struct group *catalog_vendor_metrics(struct arena *arena, struct catalog *catalog,
                                           struct name_list names, struct error *error)
{
    struct group_builder builder = {catalog, translator_new(arena, error), empty_group(arena)};

    for (size_t i = 0; i < names.count; i++)
        if (!add_named(&builder, names.names[i]))
            return NULL;
    return builder.group;
}

const char *catalog_metrics_hint(struct catalog *catalog)
{
    const struct machine *const machine = catalog->machine;

    for (size_t type = 0; type < machine->core_type_count; type++)
        if (metric_list_of(catalog, type)->entries.count)
            return NULL;
    if (catalog->events_dir)
        return arena_printf(&catalog->arena, "%s has no metrics for %s", catalog->events_dir,
                            *machine->core_types[0].key ? machine->core_types[0].key : "this CPU");
    if (machine->vendor == VENDOR_INTEL)
        return "no file of the vendor's metrics is here; try: git clone --depth 1 "
               "https://github.com/intel/perfmon ~/.local/share/percore/events";
    return "no file of the vendor's metrics is here; install perf 6.2 or later, or give "
           "--events-dir a copy of Linux's source";
}

static void add_match(struct group_builder *builder, const struct vendor_metric *metric,
                      struct metric_matches *matches)
{
    struct expression_reader *const reader = &builder->translator.reader;
    bool is_found = false;

    builder->group = empty_group(reader->arena);
    builder->translator.events = (struct name_index){0};
    builder->translator.event_count = 0;

    const bool is_sound = add_row(builder, metric->name, metric_list_find, &is_found);

    *ARENA_PUSH(reader->arena, matches->items, matches->count) =
        (struct metric_match){metric->name,
                              metric->description,
                              metric->groups,
                              metric->parent,
                              metric->path,
                              is_sound ? builder->group : NULL,
                              is_sound ? NULL : arena_strdup(reader->arena, reader->error->text)};
}

bool catalog_search_metrics(struct arena *arena, struct catalog *catalog, const char *text,
                            struct metric_matches *matches, struct error *error)
{
    struct group_builder builder = {catalog, translator_new(arena, error), NULL};
    struct name_index listed = {0};

    *matches = (struct metric_matches){0};
    for (size_t type = 0; type < catalog->machine->core_type_count; type++) {
        struct metric_list *const list = metric_list_of(catalog, type);

        for (size_t i = 0; i < list->entries.count; i++) {
            const struct vendor_metric *const metric = metric_list_at(list, i);

            if (!metric || name_index_find(&listed, metric->name) ||
                !event_entry_mentions(&(struct event_entry){metric->name, metric->groups,
                                                            .description = metric->description},
                                      text))
                continue;
            *name_index_slot(arena, &listed, metric->name) =
                matches; /* Any pointer marks the name. */
            add_match(&builder, metric, matches);
            if (builder.translator.reader.work > EXPRESSION_WORK_LIMIT)
                return false;
        }
    }
    return check_lists(catalog, error);
}
