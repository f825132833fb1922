#include "list.h"

#include <fnmatch.h>
#include <string.h>

#include "catalog/vendor/list.h"
#include "percore/group/tree.h"
#include "perf_list.h"

enum {
    METRIC_LIMIT = 10000,
};

struct listed_metric {
    struct vendor_metric *metric;   /* NULL until it is parsed */
    struct listed_metric *namesake; /* the next entry of the same name */
};

/* Intel has renamed these nodes between releases, or names them otherwise on E-cores. */
static const char *const synonyms[][2] = {
    {"DRAM_Bound", "L3_Miss_Bound"},
    {"Fetch_Latency", "IFetch_Latency"},
    {"Fetch_Bandwidth", "IFetch_Bandwidth"},
};

/* perf's list has the events that its metrics need, so it also replaces a missing event list. */
static struct name_list files_of_perf(struct catalog *catalog, size_t core_type)
{
    const char *const path = perf_list_path(catalog, core_type);
    const struct name_list paths = {ARENA_COPY(&catalog->arena, &path, 1), path != NULL};
    const struct vendor_list *const events = vendor_list_of(catalog, core_type);

    if (!events->entries.count && !events->failure)
        catalog->vendor_lists[core_type] = vendor_list_read(catalog, paths, "");
    return paths;
}

static bool read_list(struct metric_list *list, struct error *error)
{
    struct catalog *const catalog = list->catalog;
    struct vendor_files files;

    if (!vendor_files_find(catalog, list->core_type, ENTRY_METRIC, &files, error))
        return false;
    if (!files.paths.count && !catalog->events_dir)
        files = (struct vendor_files){"", files_of_perf(catalog, list->core_type)};
    if (!entries_read(catalog, files.paths, files.directory, ENTRY_METRIC, &list->entries, error))
        return false;
    if (list->entries.count <= METRIC_LIMIT)
        return true;

    const struct entry *const entry = &list->entries.entries[METRIC_LIMIT];

    return error_set(error, STATUS_BAD_INPUT,
                     "%.600s: metric '%.100s' is past the limit of %d metrics", entry->path,
                     entry->names[ENTRY_METRIC], METRIC_LIMIT);
}

struct metric_list *metric_list_of(struct catalog *catalog, size_t core_type)
{
    struct arena *const arena = &catalog->arena;
    struct error error;

    if (catalog->metric_lists[core_type])
        return catalog->metric_lists[core_type];

    struct metric_list *const list = ARENA_NEW(arena, struct metric_list, 1);

    list->catalog = catalog;
    list->core_type = core_type;
    if (!read_list(list, &error)) {
        list->entries.count = 0;
        list->failure = ARENA_COPY(arena, &error, 1);
    }
    list->listed = ARENA_NEW(arena, struct listed_metric, list->entries.count);
    for (size_t i = list->entries.count; i-- > 0;) {
        void **const first = name_index_slot(
            arena, &list->by_name, text_lower(arena, list->entries.entries[i].names[ENTRY_METRIC]));

        list->listed[i].namesake = *first;
        *first = &list->listed[i];
    }
    return catalog->metric_lists[core_type] = list;
}

/* Returns NULL if the metric is damaged, or for other cores. */
static const struct vendor_metric *parse(struct metric_list *list, struct listed_metric *listed)
{
    struct catalog *const catalog = list->catalog;
    const struct core_role *const role =
        core_role_of(&catalog->machine->core_types[list->core_type]);
    struct error error;

    if (!listed->metric && !list->failure) {
        listed->metric = vendor_metric_parse(&catalog->arena,
                                             &list->entries.entries[listed - list->listed], &error);
        if (!listed->metric)
            list->failure = ARENA_COPY(&catalog->arena, &error, 1);
    }

    const struct vendor_metric *const metric = list->failure ? NULL : listed->metric;

    return metric && (!*metric->pmu || strcmp(metric->pmu, role->pmu) == 0) ? metric : NULL;
}

const struct vendor_metric *metric_list_find(struct metric_list *list, const char *name)
{
    struct arena scratch = {0};
    struct listed_metric *listed = name_index_find(&list->by_name, text_lower(&scratch, name));

    arena_free(&scratch);
    while (listed && !parse(list, listed))
        listed = listed->namesake;
    return listed ? listed->metric : NULL;
}

const struct vendor_metric *metric_list_at(struct metric_list *list, size_t index)
{
    const struct vendor_metric *const metric = parse(list, &list->listed[index]);

    return metric && metric_list_find(list, metric->name) == metric ? metric : NULL;
}

bool metric_list_link_nodes(struct metric_list *list, struct error *error)
{
    const char *last_of_level[TREE_LEVEL_LIMIT + 1] = {0};

    for (size_t i = 0; i < list->entries.count; i++) {
        struct vendor_metric *const metric =
            metric_list_at(list, i) ? list->listed[i].metric : NULL;
        const struct vendor_metric *above = metric;

        if (!metric)
            continue;
        /* Intel's files are in depth-first order, and Ice Lake's omits two parents. */
        if (metric->is_perfmon && metric->level > 1 && !*metric->parent)
            metric->parent = last_of_level[metric->level - 1] ?: "";
        last_of_level[metric->level] = metric->name;
        for (uint32_t level = 0; above && level < TREE_LEVEL_LIMIT; level++)
            above = metric_list_find(list, above->parent);
        if (above)
            return error_set(error, STATUS_BAD_INPUT,
                             "its parents form a cycle, or more than %d levels",
                             TREE_LEVEL_LIMIT) ||
                   vendor_metric_fail(metric, error);
    }
    return metric_list_check(list, error);
}

static const char *after_prefix(const char *name, const char *prefix)
{
    return strncasecmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

/* Returns "CPI" for "Info_Thread_CPI", and any other name as it is. */
static const char *without_area(const char *name)
{
    const char *const area = after_prefix(name, "info_");
    const char *const rest = area != name && strchr(area, '_') ? strchr(area, '_') + 1 : name;
    const bool has_two_words = fnmatch("@(Inst_Mix|Bad_Spec|Botlnk_L?|Memory_@(TLB|Mix))_*", area,
                                       FNM_EXTMATCH | FNM_CASEFOLD) == 0;

    return rest != name && has_two_words ? strchr(rest, '_') + 1 : rest;
}

bool metric_names_are_alike(const char *a, const char *b)
{
    a = after_prefix(a, "tma_");
    b = after_prefix(b, "tma_");
    for (size_t i = 0; i < 2 * COUNT_OF(synonyms); i++)
        if (strcasecmp(a, synonyms[i / 2][i % 2]) == 0 &&
            strcasecmp(b, synonyms[i / 2][1 - i % 2]) == 0)
            return true;
    return strcasecmp(a, b) == 0;
}

static bool differ_in_area(const char *a, const char *b)
{
    a = after_prefix(a, "tma_");
    b = after_prefix(b, "tma_");
    return strcasecmp(without_area(a), b) == 0 || strcasecmp(a, without_area(b)) == 0;
}

static bool differ_in_prefix(const char *a, const char *b)
{
    return strcasecmp(after_prefix(a, "tma_"), after_prefix(b, "tma_")) == 0;
}

static const struct vendor_metric *find_by(struct metric_list *list, const char *name,
                                           bool (*matches)(const char *a, const char *b))
{
    const struct vendor_metric *found = NULL;

    for (size_t i = 0; i < list->entries.count && !found; i++)
        if (matches(name, list->entries.entries[i].names[ENTRY_METRIC]))
            found = metric_list_at(list, i);
    return found;
}

const struct vendor_metric *metric_list_find_alike(struct metric_list *list, const char *name)
{
    return find_by(list, name, differ_in_prefix) ?: find_by(list, name, metric_names_are_alike);
}

const struct vendor_metric *metric_list_find_short(struct metric_list *list, const char *name)
{
    return find_by(list, name, differ_in_area);
}

static bool is_level_group(const char *group)
{
    return fnmatch("@(Topdown|Pipeline)L[1-9]", group, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool is_children_group(const char *group)
{
    return fnmatch("*_group", group, FNM_CASEFOLD) == 0;
}

static bool is_in(struct arena *scratch, const struct vendor_metric *metric, const char *group)
{
    const size_t length = strlen(group);

    if (is_level_group(group))
        return metric->level == (uint32_t)(group[length - 1] - '0');
    if (*metric->parent && is_children_group(group) &&
        metric_names_are_alike(arena_strndup(scratch, group, length - strlen("_group")),
                               metric->parent))
        return true;
    for (char *rest = arena_strdup(scratch, metric->groups); rest;)
        if (strcasecmp(text_trim(strsep(&rest, ";")), group) == 0)
            return true;
    return false;
}

/* Parsing every entry would slow the start, and JSON spells a name of plain letters as it is. */
static bool may_be_in(struct arena *scratch, const struct entry *entry, const char *group)
{
    return entry->standard || is_level_group(group) || is_children_group(group) ||
           fnmatch("*[!A-Za-z0-9_]*", group, 0) == 0 ||
           strcasestr(arena_strndup(scratch, entry->text, entry->bytes), group);
}

const struct vendor_metric *metric_list_member_at(struct metric_list *list, size_t index,
                                                  const char *group)
{
    struct arena scratch = {0};
    const struct vendor_metric *const metric =
        may_be_in(&scratch, &list->entries.entries[index], group) ? metric_list_at(list, index)
                                                                  : NULL;
    const bool is_member = metric && is_in(&scratch, metric, group);

    arena_free(&scratch);
    return is_member ? metric : NULL;
}

bool metric_list_check(const struct metric_list *list, struct error *error)
{
    if (list->failure)
        *error = *list->failure;
    return !list->failure;
}
