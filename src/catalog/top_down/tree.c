/* Puts a machine's top-down tree together: the built-in nodes, and below them the vendor's. */
#include "percore/catalog/top_down/tree.h"

#include <string.h>

#include "catalog/lookup/names.h"
#include "catalog/metrics/translate.h"
#include "nodes.h"
#include "percore/catalog/metrics/group.h"

enum {
    FIRST_VENDOR_LEVEL = 3,
    DEFAULT_THRESHOLD_PERCENT = 10,
};

struct tree_builder {
    struct arena *arena;
    struct catalog *catalog;
    uint32_t last_level;
    bool uses_files;
    struct translator translator;
    struct group *group;
    struct name_index rows[CORE_TYPE_LIMIT]; /* the row of each vendor's node, by core type */
};

/* A node that gets children. `twins` has the same node in each core type's file, or NULLs. */
struct branch {
    const char *title; /* NULL unless it is built in */
    const char *name;
    struct tree_node *node;
    uint32_t level;
    const struct vendor_metric *twins[CORE_TYPE_LIMIT];
};

static size_t type_count(const struct tree_builder *builder)
{
    return builder->catalog->machine->core_type_count;
}

static bool can_count(struct catalog *catalog, size_t type, const struct formula *formula)
{
    const bool needs_one = formula->kind == FORMULA_FIRST;

    if (formula->kind == FORMULA_NAME)
        return event_encoding(&(struct event_naming){&catalog->arena, catalog, type, NULL},
                              formula->name);
    for (size_t i = 0; i < formula->argument_count; i++)
        if (can_count(catalog, type, formula->arguments[i]) == needs_one)
            return needs_one;
    return !needs_one;
}

static uint64_t types_lacking(const struct tree_builder *builder, const struct formula *formula)
{
    uint64_t lacking = 0;

    for (size_t type = 0; type < type_count(builder); type++)
        lacking |= (uint64_t)!can_count(builder->catalog, type, formula) << type;
    return lacking;
}

static bool all_types_lack(const struct tree_builder *builder, uint64_t lacking)
{
    return (size_t)__builtin_popcountll(lacking) == type_count(builder);
}

static bool is_child(const struct built_in_node *node, const char *title)
{
    return title && node->parent ? strcmp(node->parent, title) == 0 : title == node->parent;
}

/* Returns a vendor's node's next child from `*index` on, or NULL. The roots' parent is NULL. */
static const struct vendor_metric *next_child(struct metric_list *list,
                                              const struct vendor_metric *parent, size_t *index)
{
    while (*index < list->entries.count) {
        const struct vendor_metric *const metric = metric_list_at(list, (*index)++);

        if (metric && metric->level && strcasecmp(metric->parent, parent ? parent->name : "") == 0)
            return metric;
    }
    return NULL;
}

static const struct vendor_metric *find_twin(const struct tree_builder *builder, size_t type,
                                             const struct branch *parent, const char *name)
{
    const struct vendor_metric *metric = NULL;

    if (!builder->uses_files || (parent->level && !parent->twins[type]))
        return NULL;
    for (size_t i = 0;
         (metric = next_child(metric_list_of(builder->catalog, type), parent->twins[type], &i));)
        if (metric_names_are_alike(metric->name, name))
            break;
    return metric;
}

static const char *find_row(const void *rows, const struct vendor_metric *metric)
{
    return name_index_find(rows, metric->name);
}

static void set_row(struct tree_builder *builder, size_t type, const struct vendor_metric *metric,
                    const char *row)
{
    *name_index_slot(builder->arena, &builder->rows[type], metric->name) = (void *)row;
}

/* An older perf prints no thresholds. */
static const struct formula *default_threshold(struct arena *arena, const char *row,
                                               const struct tree_node *parent)
{
    const struct formula *const sides[] = {formula_name(arena, row),
                                           formula_number(arena, DEFAULT_THRESHOLD_PERCENT)};
    const struct formula *const parts[] = {formula_call(arena, "above", sides, 2),
                                           parent->threshold, formula_number(arena, 0)};

    return formula_call(arena, "if", parts, COUNT_OF(parts));
}

struct sole_event {
    const char *name;
    bool has_others;
};

static void find_sole_event(const struct formula *leaf, void *context)
{
    struct sole_event *const sole = context;

    if (strcmp(leaf->name, "cycles") == 0 || strstr(leaf->name, "/cycles/"))
        return;
    sole->has_others |= sole->name && strcmp(sole->name, leaf->name) != 0;
    sole->name = leaf->name;
}

/* If the vendor names no event to sample, a node that is one event over cycles takes that event. */
static const char *sample_events_of(const struct vendor_metric *metric,
                                    const struct formula *formula)
{
    struct sole_event sole = {0};

    formula_visit(formula, find_sole_event, &sole);
    return *metric->sample_events || !sole.name || sole.has_others ? metric->sample_events
                                                                   : sole.name;
}

/* Both core types of a hybrid may have a node of one name, in different places. */
static const char *row_name(const struct tree_builder *builder, size_t type, const char *name)
{
    const char *const plain = arena_printf(builder->arena, "%s [%%]", name);

    if (group_find_metric(builder->group, plain) == NO_METRIC)
        return plain;
    return arena_printf(builder->arena, "%s (%s) [%%]", name,
                        builder->catalog->machine->core_types[type].name);
}

static bool add_vendor_children(struct tree_builder *builder, size_t type,
                                const struct branch *parent);

static bool add_vendor_node(struct tree_builder *builder, size_t type, const struct branch *parent,
                            const struct vendor_metric *metric)
{
    struct metric_list *const list = metric_list_of(builder->catalog, type);
    struct error *const error = builder->translator.reader.error;
    struct branch branch = {NULL, row_name(builder, type, metric->name),
                            ARENA_NEW(builder->arena, struct tree_node, 1),
                            .level = parent->level + 1};
    const struct formula *const formula =
        translate_metric(&builder->translator, list, metric, USE_IN_TREE);

    if (!formula)
        return false;
    if (strcmp(metric->unit, "%") != 0 || strpbrk(metric->name, "{}") || *metric->name == ' ')
        return error_set(error, STATUS_BAD_INPUT,
                         "a node must be in percent, and have a plain name") ||
               vendor_metric_fail(metric, error);
    branch.twins[type] = metric;
    set_row(builder, type, metric, branch.name);
    *branch.node = (struct tree_node){
        .parent = parent->name,
        .threshold = *metric->threshold
                         ? translate_threshold(&builder->translator, list, metric, find_row,
                                               &builder->rows[type])
                         : default_threshold(builder->arena, branch.name, parent->node),
        .sample_events = sample_events_of(metric, formula),
        .lacking_types = ~(UINT64_C(1) << type),
    };
    if (!branch.node->threshold)
        return false;
    if (!group_append_metric(builder->arena, builder->group,
                             (struct group_metric){branch.name, .formula = formula,
                                                   .meaning = metric->description,
                                                   .node = branch.node},
                             error))
        return vendor_metric_fail(metric, error);
    return add_vendor_children(builder, type, &branch);
}

/* Where the vendor's levels 1 and 2 differ from the built-in ones, they are left out. */
static bool add_vendor_children(struct tree_builder *builder, size_t type,
                                const struct branch *parent)
{
    const struct vendor_metric *metric;

    if (!parent->twins[type] || parent->level + 1 < FIRST_VENDOR_LEVEL)
        return true;
    for (size_t i = 0;
         (metric = next_child(metric_list_of(builder->catalog, type), parent->twins[type], &i));) {
        if (find_row(&builder->rows[type], metric))
            continue;
        parent->node->has_children = true;
        if (parent->level < builder->last_level && !add_vendor_node(builder, type, parent, metric))
            return false;
    }
    return true;
}

static bool add_built_in_children(struct tree_builder *builder, const struct branch *parent);

/* A node that percore cannot count here, as on Haswell's level 2, takes the vendor's formula. */
static bool add_built_in(struct tree_builder *builder, const struct branch *parent,
                         const struct built_in_node *built_in)
{
    struct branch branch = {built_in->title, .level = parent->level + 1};
    struct group_metric metric = built_in_metric(builder->arena, built_in, &branch.node);
    const bool is_kept = !parent->level && !built_in->is_optional_root;
    uint64_t lacking = is_kept ? 0 : types_lacking(builder, metric.formula);
    const struct vendor_metric *const stand_in =
        all_types_lack(builder, lacking) ? find_twin(builder, 0, parent, built_in->vendor_name)
                                         : NULL;

    if (all_types_lack(builder, lacking) && !stand_in)
        return true;
    parent->node->has_children = true;
    if (parent->level == builder->last_level)
        return true;
    if (stand_in) {
        metric.formula = translate_metric(&builder->translator, metric_list_of(builder->catalog, 0),
                                          stand_in, USE_IN_TREE);
        lacking = ~UINT64_C(1);
    }
    branch.name = metric.name;
    branch.node->lacking_types = lacking;
    for (size_t type = 0; type < type_count(builder); type++)
        if ((branch.twins[type] = find_twin(builder, type, parent, built_in->vendor_name)))
            set_row(builder, type, branch.twins[type], metric.name);
    return metric.formula &&
           group_append_metric(builder->arena, builder->group, metric,
                               builder->translator.reader.error) &&
           add_built_in_children(builder, &branch);
}

/* At the last level it is enough to know that there is a child. */
static bool add_built_in_children(struct tree_builder *builder, const struct branch *parent)
{
    for (size_t i = 0; i < built_in_node_count; i++) {
        if (parent->level == builder->last_level && parent->node->has_children)
            return true;
        if (is_child(&built_in_nodes[i], parent->title) &&
            !add_built_in(builder, parent, &built_in_nodes[i]))
            return false;
    }
    for (size_t type = 0; type < type_count(builder); type++)
        if (!add_vendor_children(builder, type, parent))
            return false;
    return true;
}

static const struct group *build(struct catalog *catalog, uint32_t level, bool uses_files,
                                 struct error *error)
{
    struct arena *const arena = &catalog->arena;
    struct tree_builder builder = {arena,
                                   catalog,
                                   level,
                                   uses_files,
                                   translator_new(arena, error),
                                   .group = top_down_new_group(arena)};
    const struct branch above_roots = {.node = ARENA_NEW(arena, struct tree_node, 1)};

    builder.group->is_assembled = true;
    for (size_t type = 0; uses_files && type < type_count(&builder); type++)
        if (!metric_list_link_nodes(metric_list_of(catalog, type), error))
            return NULL;
    return add_built_in_children(&builder, &above_roots) ? builder.group : NULL;
}

/* Only Intel's files have nodes that are not built in. */
static bool files_may_add(const struct catalog *catalog)
{
    const struct machine *const machine = catalog->machine;

    return machine->vendor == VENDOR_INTEL && machine->core_types[0].pmu;
}

const struct group *catalog_top_down(struct catalog *catalog, uint32_t level, struct error *error)
{
    const bool may_use_files = files_may_add(catalog) && level > 1;

    if (may_use_files && level >= FIRST_VENDOR_LEVEL)
        return build(catalog, level, true, error);

    const struct group *const tree = build(catalog, level, false, error);

    return may_use_files && tree_depth(tree) < level ? build(catalog, level, true, error) : tree;
}

const char *catalog_top_down_hint(struct catalog *catalog)
{
    return files_may_add(catalog) ? catalog_metrics_hint(catalog) : NULL;
}

const struct group *catalog_fit_group(struct catalog *catalog, const struct group *group,
                                      uint32_t level, struct error *error)
{
    const struct group **const roots = &catalog->top_down_roots;

    if (group != top_down_roots())
        return group;
    if (level > 1)
        return catalog_top_down(catalog, level, error);
    return *roots = *roots ?: catalog_top_down(catalog, 1, error);
}
