#include "metric.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/group/tree.h"

#define SAMPLE_LEAD "Sample with: "

enum {
    ALIAS_LIMIT = 1024,
    LONGEST_NAME = 200,
};

struct text_field {
    const char *key;
    const char **text;
};

static bool read_texts(struct arena *arena, const json_t *object, const struct text_field *fields,
                       size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!entry_text(arena, object, fields[i].key, fields[i].text, error))
            return false;
        *fields[i].text = *fields[i].text ?: "";
    }
    return true;
}

static bool read_aliases(struct arena *arena, const json_t *object, const char *key,
                         const char *name_key, struct alias_list *aliases, struct error *error)
{
    const json_t *const items = json_object_get(object, key);

    if ((items && !json_is_array(items) && !json_is_null(items)) ||
        json_array_size(items) > ALIAS_LIMIT)
        return error_set(error, STATUS_BAD_INPUT, "its %s must be an array of at most %d items",
                         key, ALIAS_LIMIT);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *const item = json_array_get(items, i);
        struct alias alias = {.is_constant = strcmp(key, "Constants") == 0};

        if (!entry_text(arena, item, "Alias", &alias.alias, error) ||
            !entry_text(arena, item, name_key, &alias.name, error) || !alias.alias || !alias.name)
            return error_set(error, STATUS_BAD_INPUT, "each of its %s needs a %s and an Alias", key,
                             name_key);
        *ARENA_PUSH(arena, aliases->items, aliases->count) = alias;
    }
    return true;
}

/* Linux's descriptions add "_PS" to the events that can be sampled precisely. */
static const char *clean_sample_events(struct arena *arena, const char *list, size_t length)
{
    const char *events = NULL;

    for (char *rest = arena_strndup(arena, list, length); rest;) {
        char *const name = text_trim(strsep(&rest, ";"));

        if (fnmatch("*_PS", name, 0) == 0)
            name[strlen(name) - strlen("_PS")] = '\0';
        if (*name && *name != '#')
            events = text_join(arena, events, ";", name);
    }
    return events ?: "";
}

static bool read_perfmon(struct arena *arena, const json_t *object, struct vendor_metric *metric,
                         struct error *error)
{
    const json_t *const threshold = json_object_get(object, "Threshold");
    const double level = json_number_value(json_object_get(object, "Level"));
    const char *category, *locate_with;
    const struct text_field fields[] = {
        {"Formula", &metric->expression},
        {"UnitOfMeasure", &metric->unit},
        {"LegacyName", &metric->legacy_name},
        {"ParentCategory", &metric->parent},
        {"Category", &category},
        {"LocateWith", &locate_with},
    };

    if (!read_texts(arena, object, fields, COUNT_OF(fields), error) ||
        !read_texts(arena, threshold, &(struct text_field){"Formula", &metric->threshold}, 1,
                    error))
        return false;
    metric->is_tma = strcmp(category, "TMA") == 0;
    metric->sample_events = clean_sample_events(arena, locate_with, SIZE_MAX);
    /* Metrics outside the tree have the Level 1 too. */
    if (*metric->parent || level > 1)
        metric->level = (uint32_t)fmax(2, fmin(level, TREE_LEVEL_LIMIT));
    else
        metric->level = fnmatch("@(Frontend_Bound|Bad_Speculation|Backend_Bound|Retiring)",
                                metric->name, FNM_EXTMATCH) == 0;
    return read_aliases(arena, object, "Events", "Name", &metric->aliases, error) &&
           read_aliases(arena, object, "Constants", "Name", &metric->aliases, error) &&
           read_aliases(arena, threshold, "ThresholdMetrics", "Value", &metric->threshold_aliases,
                        error);
}

/* Linux gives a node's place by its groups. tma_L2_group is a level, but X_group a parent. */
static void find_place(struct arena *arena, struct vendor_metric *metric)
{
    for (char *rest = arena_strdup(arena, metric->groups); rest;) {
        char *const group = strsep(&rest, ";");

        if (fnmatch("@(Topdown|Pipeline)L[1-9]", group, FNM_EXTMATCH) == 0)
            metric->level = (uint32_t)(group[strlen(group) - 1] - '0');
        else if (fnmatch("!(tma_L[0-9])_group", group, FNM_EXTMATCH) == 0)
            metric->parent = arena_strndup(arena, group, strlen(group) - strlen("_group"));
    }
    if (metric->level < 2)
        metric->parent = "";
}

static bool read_linux(struct arena *arena, const json_t *object, struct vendor_metric *metric,
                       struct error *error)
{
    const char *scale_unit, *pmu, *detail;
    const struct text_field fields[] = {
        {"MetricExpr", &metric->expression}, {"MetricThreshold", &metric->threshold},
        {"ScaleUnit", &scale_unit},          {"Unit", &pmu},
        {"PublicDescription", &detail},
    };

    if (!read_texts(arena, object, fields, COUNT_OF(fields), error))
        return false;

    const char *const lead = strstr(detail, SAMPLE_LEAD);
    const char *const events = lead ? lead + strlen(SAMPLE_LEAD) : "";
    const char *const sentence_end = strstr(events, ". ");
    char *unit = NULL;

    metric->sample_events = clean_sample_events(
        arena, events, sentence_end ? (size_t)(sentence_end - events) : SIZE_MAX);
    metric->pmu = text_starts_with(pmu, "cpu_") ? pmu : "";
    metric->scale = *scale_unit ? strtod(scale_unit, &unit) : 1;
    metric->unit = unit ? text_trim(unit) : "";
    find_place(arena, metric);
    return isnormal(metric->scale) ||
           error_set(error, STATUS_BAD_INPUT, "its ScaleUnit, '%.40s', starts with no multiplier",
                     scale_unit);
}

static bool read_metric(struct arena *arena, const json_t *object, struct vendor_metric *metric,
                        struct error *error)
{
    const struct text_field fields[] = {{"BriefDescription", &metric->description},
                                        {"MetricGroup", &metric->groups}};

    metric->is_perfmon = json_object_get(object, "Formula");
    if (!*metric->name || strlen(metric->name) > LONGEST_NAME)
        return error_set(error, STATUS_BAD_INPUT, "its name must have 1 to %d bytes", LONGEST_NAME);
    if (!read_texts(arena, object, fields, COUNT_OF(fields), error) ||
        !(metric->is_perfmon ? read_perfmon : read_linux)(arena, object, metric, error))
        return false;
    if (*metric->unit == '%' || text_starts_with(metric->unit, "percent"))
        metric->unit = "%";
    return true;
}

struct vendor_metric *vendor_metric_parse(struct arena *arena, const struct entry *entry,
                                          struct error *error)
{
    struct vendor_metric metric = {entry->names[ENTRY_METRIC], entry->path, .pmu = "", .scale = 1,
                                   .legacy_name = "",          .parent = ""};
    json_t *const object = entry_parse(entry, error);
    const bool is_read = object && read_metric(arena, object, &metric, error);

    if (!object)
        error_set(error, STATUS_BAD_INPUT, "%s, in the metric '%.100s'", error->text, metric.name);
    else if (!is_read)
        vendor_metric_fail(&metric, error);
    json_decref(object);
    return is_read ? ARENA_COPY(arena, &metric, 1) : NULL;
}

bool vendor_metric_fail(const struct vendor_metric *metric, struct error *error)
{
    return error_prefix(error, "%.500s: metric '%.100s': ", metric->path, metric->name);
}

const struct alias *alias_find(const struct alias_list *aliases, const char *alias)
{
    for (size_t i = 0; i < aliases->count; i++)
        if (strcmp(aliases->items[i].alias, alias) == 0)
            return &aliases->items[i];
    return NULL;
}
