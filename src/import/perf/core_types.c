#include "core_types.h"

#include <string.h>

enum {
    MOST_TYPES = 31, /* Each is a bit in a mask. */
};

/* The masks of the types under whose PMU a column was listed, and had a count above 0. */
struct column_types {
    unsigned listed, counted;
};

static int index_of(const struct name_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->names[i], name) == 0)
            return (int)i;
    return -1;
}

int perf_type_of(const struct perf_run *run, const struct perf_name *name)
{
    return index_of(&run->pmus, name->core_pmu);
}

static void add_name(struct perf_run *run, struct name_list *list, const char *name)
{
    *ARENA_PUSH(&run->builder->arena, list->names, list->count) =
        arena_strdup(&run->builder->arena, name);
}

static void add_type(struct perf_run *run, const char *pmu, const char *name)
{
    add_name(run, &run->pmus, pmu);
    add_name(run, &run->type_names, name);
}

/* Returns the PMUs of core types in the order of the file. */
static struct name_list find_pmus(struct perf_run *run)
{
    struct name_list pmus = {0};

    for (const struct perf_count *it = run->first; it < run->end; it++) {
        if (!strpbrk(it->event, "/[("))
            continue;

        const struct perf_name name = perf_parse_name(it->event);

        if (!*name.core_pmu || index_of(&pmus, name.core_pmu) >= 0)
            continue;
        if (pmus.count < MOST_TYPES)
            add_name(run, &pmus, name.core_pmu);
        else
            import_fail(run->builder->import, "a run has more than %d types of core", MOST_TYPES);
    }
    return pmus;
}

/* Whether perf may have counted an event once for each core type, without naming the PMUs. */
static bool may_lack_pmu(const struct perf_run *run, const char *event)
{
    const struct perf_name name = perf_parse_name(event);
    const bool is_software = name.is_clock || strchr(name.plain, ':') ||
                             strstr(name.plain, "-faults") || strstr(name.plain, "-switches") ||
                             strstr(name.plain, "-migrations");
    const bool is_of_cache = strstr(name.plain, "-load") || strstr(name.plain, "-store") ||
                             strstr(name.plain, "-prefetch");

    return *name.plain && !*name.core_pmu && !is_software && (run->is_hybrid || is_of_cache);
}

/* How many lines of one event a column has, and how many of them have been renamed. */
struct uses {
    size_t count, renamed_count;
};

static struct uses *uses_of(struct arena *arena, struct name_index *by_column, const char *column)
{
    void **const slot = name_index_slot(arena, by_column, column);

    return *slot = *slot ?: ARENA_NEW(arena, struct uses, 1);
}

/*
 * Renames consecutive lines of one event. perf names no PMU for some events, such as those of -d,
 * but prints them in the order of `pmus`. If the number of lines does not fit, they are numbered
 * instead, so that no formula takes the count of one type for that of all.
 */
static void add_pmus(struct perf_run *run, const struct name_list *pmus, struct name_index *names,
                     struct perf_count *first, const struct perf_count *end)
{
    const char *const event = first->event;
    struct arena scratch = {0};
    struct name_index by_column = {0};

    for (const struct perf_count *it = first; it < end; it++)
        uses_of(&scratch, &by_column, it->column)->count += !it->is_metric_only;
    for (struct perf_count *it = first; it < end; it++) {
        struct uses *const uses = uses_of(&scratch, &by_column, it->column);

        if (it->is_metric_only || uses->count == 1)
            continue;
        if (pmus->count > 1 && uses->count % pmus->count == 0) {
            it->event = arena_printf(&scratch, "%s/%s/",
                                     pmus->names[uses->renamed_count++ % pmus->count], event);
        } else {
            it->event = arena_printf(&scratch, "%s#%zu", event, ++uses->renamed_count);
            run->builder->import->line_number = it->line_number;
            import_note(run->builder->import,
                        "%.80s seems to be counted for several types of core, but nothing tells "
                        "which is which, so it gives no ratios",
                        event);
        }
        it->event = perf_intern(&run->builder->arena, names, it->event);
    }
    arena_free(&scratch);
}

void perf_find_types(struct perf_run *run)
{
    const struct name_list pmus = find_pmus(run);
    struct name_index new_names = {0};

    for (size_t i = 0; perf_intel_pmus[i]; i++)
        if (index_of(&pmus, perf_intel_pmus[i]) >= 0)
            add_type(run, perf_intel_pmus[i], perf_intel_types[i]);
    for (size_t i = 0; i < pmus.count; i++)
        if (index_of(&run->pmus, pmus.names[i]) < 0)
            add_type(run, pmus.names[i], pmus.names[i]);
    run->is_hybrid = pmus.count > 1;
    run->is_by_type = run->is_hybrid && run->kind == COLUMN_ALL;
    run->spans_types = run->is_hybrid && run->kind > COLUMN_CORE;
    for (size_t i = 0; run->is_by_type && i < pmus.count; i++)
        perf_note_type(run, run_builder_column(run->builder, run->type_names.names[i]), (int)i,
                       true);
    for (struct perf_count *first = run->first, *end; first < run->end; first = end) {
        for (end = first + 1; end < run->end && !(end->time_s > first->time_s); end++)
            if (!end->is_metric_only && strcmp(end->event, first->event) != 0)
                break;
        if (end > first + 1 && may_lack_pmu(run, first->event))
            add_pmus(run, &pmus, &new_names, first, end);
    }
}

void perf_note_type(struct perf_run *run, const struct import_column *column, int type,
                    bool is_counted)
{
    while (run->column_count <= column->index)
        *ARENA_PUSH(&run->builder->arena, run->types_of_column, run->column_count) =
            (struct column_types){0};
    run->types_of_column[column->index].listed |= 1U << type;
    run->types_of_column[column->index].counted |= (unsigned)is_counted << type;
}

/* Some versions list every CPU under every PMU, and then only a count tells the CPU's type. */
void perf_settle_types(struct perf_run *run)
{
    struct run_builder *const builder = run->builder;

    if (!run->is_hybrid || run->spans_types)
        return;
    builder->supports_by[BY_TYPE] = true;
    builder->core_types = run->type_names;
    for (size_t i = 0; i < builder->column_count; i++) {
        const unsigned types = i < run->column_count ? run->types_of_column[i].counted
                                                           ?: run->types_of_column[i].listed
                                                     : 0;

        builder->columns[i]->type = __builtin_popcount(types) == 1 ? (uint32_t)__builtin_ctz(types)
                                                                   : (uint32_t)run->pmus.count;
        if (builder->columns[i]->type == builder->core_types.count)
            add_name(run, &builder->core_types, "unknown");
    }
}
