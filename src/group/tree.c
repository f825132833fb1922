#include "percore/group/tree.h"

#include <string.h>
#include <sys/param.h>

/* Only earlier metrics are searched, so not even a damaged recording can hold a cycle. */
size_t tree_parent(const struct group *tree, size_t metric)
{
    const struct tree_node *const node = tree->metrics[metric].node;

    for (size_t i = metric; node && node->parent && i-- > 0;)
        if (tree->metrics[i].node && strcmp(tree->metrics[i].name, node->parent) == 0)
            return i;
    return NO_METRIC;
}

const uint32_t *tree_levels(struct arena *arena, const struct group *tree)
{
    uint32_t *const levels = ARENA_NEW(arena, uint32_t, tree->metric_count);

    for (size_t i = 0; i < tree->metric_count; i++) {
        const size_t parent = tree_parent(tree, i);

        if (tree->metrics[i].node)
            levels[i] = parent == NO_METRIC ? 1 : levels[parent] + 1;
    }
    return levels;
}

uint32_t tree_depth(const struct group *tree)
{
    struct arena scratch = {0};
    const uint32_t *const levels = tree_levels(&scratch, tree);
    uint32_t depth = 0;

    for (size_t i = 0; i < tree->metric_count; i++)
        depth = MAX(depth, levels[i]);
    arena_free(&scratch);
    return depth;
}

const char *tree_explain(struct arena *arena, const struct group_metric *metric)
{
    const char *const meaning = metric->meaning ?: "";

    return metric->node->advice
               ? arena_printf(arena, "%s. If flagged: %s.", meaning, metric->node->advice)
               : meaning;
}

const struct group *tree_keep(struct arena *arena, const struct group *tree, const bool *is_kept)
{
    struct group *const copy = ARENA_COPY(arena, tree, 1);

    copy->is_assembled = true;
    copy->metrics = NULL;
    copy->metric_count = copy->variant_count = 0;
    for (size_t i = 0; i < group_metric_rows(tree); i++)
        if (is_kept[i])
            *ARENA_PUSH(arena, copy->metrics, copy->metric_count) = tree->metrics[i];
    return copy;
}

const struct group *tree_down_to(struct arena *arena, const struct group *tree, uint32_t level)
{
    const uint32_t *const levels = tree_levels(arena, tree);
    bool *const is_kept = ARENA_NEW(arena, bool, tree->metric_count);

    for (size_t i = 0; i < tree->metric_count; i++)
        is_kept[i] = levels[i] <= level;
    return tree_keep(arena, tree, is_kept);
}
