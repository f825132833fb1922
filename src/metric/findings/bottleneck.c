/* From the roots down, the path takes the largest flagged child. */
#include "bottleneck.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "metric/keys/names.h"
#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/group/tree.h"
#include "percore/metric/tree.h"

/* What an almost idle CPU runs is mostly the kernel's idle loop, whose shares tell nothing. */
#define FEWEST_SLOTS_PER_S 1e8
#define LEAST_SHARE_OF_BUSIEST 0.1
/* Below level 1, two children this close are named together, and the path ends there. */
#define CLOSE_POINTS 5

enum {
    MOST_NAMED_KEYS = 3,
};

/* The last node stands for the whole path. Either is NO_METRIC if there is none. */
struct path_end {
    size_t node, rival;
};

struct tree_search {
    struct arena *arena;
    const struct table *table;
    size_t count;       /* of metrics */
    size_t *parents;    /* by metric */
    const bool **flags; /* by metric; NULL if it is no node */
    /* These are by column. A column without a finding has no slots. */
    double *slots;
    struct path_end *ends;
};

static double value_of(const struct tree_search *search, size_t metric, size_t column)
{
    return search->table->rows[ROW_METRIC][metric].cells[column].value;
}

static size_t largest_flagged_child(const struct tree_search *search, size_t parent, size_t except,
                                    size_t column)
{
    size_t best = NO_METRIC;

    for (size_t i = 0; i < search->count; i++)
        if (search->flags[i] && search->flags[i][column] && search->parents[i] == parent &&
            i != except &&
            (best == NO_METRIC || value_of(search, i, column) > value_of(search, best, column)))
            best = i;
    return best;
}

static struct path_end find_end(const struct tree_search *search, size_t column)
{
    size_t node = NO_METRIC;

    for (size_t child;
         (child = largest_flagged_child(search, node, NO_METRIC, column)) != NO_METRIC;
         node = child) {
        const size_t rival = largest_flagged_child(search, node, child, column);

        if (node != NO_METRIC && rival != NO_METRIC &&
            value_of(search, child, column) - value_of(search, rival, column) < CLOSE_POINTS)
            return (struct path_end){MIN(child, rival), MAX(child, rival)};
    }
    return (struct path_end){node, NO_METRIC};
}

/* No count in the formula of a root is larger than its slots. */
static double slots_of(const struct table *table, size_t root, size_t column)
{
    const struct bound_metric *const metric = &table->group->metrics[root];
    double slots = 0;

    for (size_t i = 0; i < metric->event_count; i++) {
        const struct cell *const cell =
            metric->events[i] < table->row_count[ROW_EVENT]
                ? &table->rows[ROW_EVENT][metric->events[i]].cells[column]
                : NULL;

        slots = cell && !cell->absence ? fmax(slots, cell->value) : slots;
    }
    return slots;
}

static void find_paths(struct tree_search *search, size_t first_root)
{
    const struct table *const table = search->table;
    double least = FEWEST_SLOTS_PER_S * seconds_from_ns(table->to_ns - table->from_ns);

    for (size_t column = 0; column < table_compared_columns(table); column++) {
        search->slots[column] = slots_of(table, first_root, column);
        least = fmax(least, LEAST_SHARE_OF_BUSIEST * search->slots[column]);
    }
    for (size_t column = 0; column < table->column_count; column++) {
        search->ends[column] = search->slots[column] >= least
                                   ? find_end(search, column)
                                   : (struct path_end){NO_METRIC, NO_METRIC};
        if (search->ends[column].node == NO_METRIC)
            search->slots[column] = 0;
    }
}

static bool has_end(const struct tree_search *search, size_t column, struct path_end end)
{
    return search->ends[column].node == end.node && search->ends[column].rival == end.rival;
}

/* Returns a text such as "Back end 41-45 %", over the columns that have the path. */
static const char *describe_node(const struct tree_search *search, size_t node, struct path_end end)
{
    const char *const title =
        text_printable(search->arena, search->table->rows[ROW_METRIC][node].label.title);
    double lowest = INFINITY, highest = -INFINITY;

    for (size_t column = 0; column < search->table->column_count; column++) {
        if (has_end(search, column, end)) {
            lowest = fmin(lowest, round(value_of(search, node, column)));
            highest = fmax(highest, round(value_of(search, node, column)));
        }
    }
    return lowest == highest
               ? arena_printf(search->arena, "%s %.0f %%", title, lowest)
               : arena_printf(search->arena, "%s %.0f-%.0f %%", title, lowest, highest);
}

/* Lists the other roots that are flagged in all columns that have the path, or returns NULL. */
static const char *other_roots(const struct tree_search *search, size_t root, struct path_end end)
{
    const char *list = NULL;

    for (size_t i = 0; i < search->count; i++) {
        bool is_flagged = search->flags[i] && search->parents[i] == NO_METRIC && i != root;

        for (size_t column = 0; is_flagged && column < search->table->column_count; column++)
            is_flagged = search->flags[i][column] || !has_end(search, column, end);
        if (is_flagged)
            list = text_join(search->arena, list, ", ", describe_node(search, i, end));
    }
    return list;
}

/* A vendor's node has no advice of ours, but its event leads to the code. */
static const char *next_step(const struct tree_search *search, struct path_end end, uint32_t level)
{
    const struct tree_node *const last = table_node(search->table, end.node);
    bool counts_children = false;

    for (size_t i = 0; i < search->count; i++)
        counts_children |= search->parents[i] == end.node;
    if (last->has_children && !counts_children)
        return arena_printf(search->arena, "; --level %u goes deeper", level + 1);
    if (last->advice || !*last->sample_events)
        return "";
    return arena_printf(search->arena, "; -e %.*s --by function shows where",
                        (int)strcspn(last->sample_events, ";"), last->sample_events);
}

static const char *describe_path(const struct tree_search *search, struct path_end end)
{
    struct arena *const arena = search->arena;
    const char *path = end.rival == NO_METRIC ? NULL : describe_node(search, end.rival, end);
    const char *advice = NULL;
    size_t root = end.node;
    uint32_t level = 0;

    for (size_t node = end.node; node != NO_METRIC; node = search->parents[node], level++) {
        const char *const own = describe_node(search, node, end);

        path = path ? text_join(arena, own, level ? " > " : " and ", path) : own;
        if (!advice && (level || end.rival == NO_METRIC))
            advice = table_node(search->table, node)->advice;
        root = node;
    }

    const char *const others = other_roots(search, root, end);

    return text_printable(
        arena, arena_printf(arena, "%s%s%s%s%s", path,
                            others ? arena_printf(arena, " (also flagged: %s)", others) : "",
                            advice ? "; " : "", advice ?: "", next_step(search, end, level)));
}

/* Fills in the finding's CPUs and keys, and returns its subject. The columns are then used up. */
static const char *take_columns(struct tree_search *search, struct path_end end,
                                struct finding *finding)
{
    struct arena *const arena = search->arena;
    struct key *const who = ARENA_NEW(arena, struct key, MOST_NAMED_KEYS);
    struct cpuset cpus = {0};
    const char *names = NULL;
    size_t count = 0;

    for (size_t i = 0; i < search->table->column_count; i++) {
        const struct column *const column = &search->table->columns[i];

        if (!has_end(search, i, end))
            continue;
        search->slots[i] = 0;
        for (size_t j = 0; j < column->cpus.count; j++)
            cpuset_add(&cpus, column->cpus.cpus[j]);
        if (column->key && count++ < MOST_NAMED_KEYS) {
            who[finding->who_count++] = key_kept(arena, column->key);
            names = text_join(arena, names, ", ", text_printable(arena, column->name));
        }
    }
    finding->who = who;
    finding->cpus = cpuset_to_list(arena, &cpus);
    if (count > MOST_NAMED_KEYS)
        return arena_printf(arena, "%s and %zu more", names, count - MOST_NAMED_KEYS);
    return names
               ?: arena_printf(arena, "CPU%s %s", finding->cpus.count > 1 ? "s" : "",
                               cpuset_format(arena, &cpus));
}

static size_t busiest_column(const struct tree_search *search)
{
    size_t busiest = 0;

    for (size_t column = 0; column < search->table->column_count; column++)
        busiest = search->slots[column] > search->slots[busiest] ? column : busiest;
    return busiest;
}

size_t find_bottlenecks(struct arena *arena, const struct table *table,
                        struct finding findings[BOTTLENECK_LIMIT])
{
    const struct period window = {table->from_ns, table->to_ns};

    table = table->measured ?: table;
    /* No function has slots of its own, since top-down events cannot be sampled. */
    table = table->by == BY_FUNCTION ? table->of_cpus : table;

    const size_t first_root = table_leading_metrics(table), count = table->row_count[ROW_METRIC];

    if (first_root >= count || !table_node(table, first_root) || !table->column_count ||
        !schema_has_cpus(table->schema))
        return 0;

    struct tree_search search = {arena,
                                 table,
                                 count,
                                 ARENA_NEW(arena, size_t, count),
                                 ARENA_NEW(arena, const bool *, count),
                                 ARENA_NEW(arena, double, table->column_count),
                                 ARENA_NEW(arena, struct path_end, table->column_count)};
    size_t found = 0;

    for (size_t i = 0; i < count; i++) {
        search.parents[i] = tree_parent(table->group->group, i);
        search.flags[i] = table_node(table, i) ? table_flags(arena, table, i) : NULL;
    }
    find_paths(&search, first_root);
    for (; found < BOTTLENECK_LIMIT && search.slots[busiest_column(&search)] > 0; found++) {
        const struct path_end end = search.ends[busiest_column(&search)];
        struct finding *const finding = &findings[found];

        *finding = (struct finding){BOTTLENECK_KIND, .episodes = {1, window.to_ns - window.from_ns,
                                                                  window, window, window}};
        finding->text =
            arena_printf(arena, "The bottleneck of %s is %s", take_columns(&search, end, finding),
                         describe_path(&search, end));
    }
    return found;
}
