/* perf stat on a CPU with several types of core, each of which has a PMU of its own. */
#include <fnmatch.h>
#include <string.h>

#include "run.h"

/* In the order of their columns. Others keep the name of their PMU. */
static const struct {
    const char *pmu, *name;
} named_types[] = {{"cpu_core", "P"}, {"cpu_atom", "E"}, {"cpu_lowpower", "E2"}};

enum {
    MOST_TYPES = 31, /* as bits */
};

/* Lines that follow each other and have one event, as perf prints for each PMU that has it. */
struct stretch {
    struct perf_count *first, *end;
};

bool perf_is_core_pmu(const char *pmu)
{
    for (size_t i = 0; i < COUNT_OF(named_types); i++)
        if (strcmp(pmu, named_types[i].pmu) == 0)
            return true;
    return fnmatch("armv[89]_*", pmu, 0) == 0 || fnmatch("apple_*_pmu", pmu, 0) == 0;
}

static int index_of(const struct name_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->names[i], name) == 0)
            return (int)i;
    return -1;
}

int perf_type_of(const struct perf_run *builder, const struct perf_name *name)
{
    return index_of(&builder->pmus, name->core_pmu);
}

bool perf_is_hybrid(const struct perf_run *builder)
{
    return builder->pmus.count > 1;
}

bool perf_is_by_type(const struct perf_run *builder)
{
    return builder->kind == PLACE_NONE && perf_is_hybrid(builder);
}

bool perf_spans_types(const struct perf_run *builder)
{
    return builder->kind > PLACE_CORE && perf_is_hybrid(builder);
}

static void add_name(struct arena *arena, struct name_list *list, const char *name)
{
    *ARENA_PUSH(arena, list->names, list->count) = arena_strdup(arena, name);
}

/* In the order of the file. */
static struct name_list find_pmus(struct arena *arena, const struct perf_count *counts,
                                  size_t count)
{
    struct name_list pmus = {0};

    for (size_t i = 0; i < count && pmus.count <= MOST_TYPES; i++) {
        if (!strpbrk(counts[i].event, "/[("))
            continue;

        const struct perf_name name = perf_parse_name(counts[i].event);

        if (*name.core_pmu && index_of(&pmus, name.core_pmu) < 0)
            add_name(arena, &pmus, name.core_pmu);
    }
    return pmus;
}

static void order_types(struct perf_run *builder, const struct name_list *pmus)
{
    struct run_builder *const draft = builder->draft;

    for (size_t i = 0; i < COUNT_OF(named_types); i++) {
        if (index_of(pmus, named_types[i].pmu) >= 0) {
            add_name(&draft->arena, &builder->pmus, named_types[i].pmu);
            add_name(&draft->arena, &builder->type_names, named_types[i].name);
        }
    }
    for (size_t i = 0; i < pmus->count; i++) {
        if (index_of(&builder->pmus, pmus->names[i]) < 0) {
            add_name(&draft->arena, &builder->pmus, pmus->names[i]);
            add_name(&draft->arena, &builder->type_names, pmus->names[i]);
        }
    }
}

static bool is_software(const struct perf_name *name)
{
    return name->is_clock || strchr(name->plain, ':') || strstr(name->plain, "-faults") ||
           strstr(name->plain, "-switches") || strstr(name->plain, "-migrations");
}

static bool is_of_cache(const struct perf_name *name)
{
    return strstr(name->plain, "-load") || strstr(name->plain, "-store") ||
           strstr(name->plain, "-prefetch");
}

/* How many lines of a stretch one column has. */
struct uses {
    size_t count, named_count;
};

static struct uses *uses_of(struct arena *arena, struct name_index *by_place, const char *place)
{
    void **const slot = name_index_slot(arena, by_place, place);

    return *slot = *slot ?: ARENA_NEW(arena, struct uses, 1);
}

/*
 * perf names no PMU for some events, such as those of -d, but prints them in the order of the named
 * ones. Where that does not work out, a number keeps formulas from taking one type's for the whole.
 */
static void name_stretch(struct perf_run *builder, const struct name_list *pmus,
                         struct stretch stretch)
{
    const struct perf_name name = perf_parse_name(stretch.first->event);
    const char *const event = stretch.first->event;
    struct arena scratch = {0};
    struct name_index by_place = {0};

    if (!*name.plain || *name.core_pmu || is_software(&name) ||
        (!perf_is_hybrid(builder) && !is_of_cache(&name)))
        return;
    for (const struct perf_count *it = stretch.first; it < stretch.end; it++)
        uses_of(&scratch, &by_place, it->place)->count += !it->is_heading;
    for (struct perf_count *it = stretch.first; it < stretch.end; it++) {
        struct uses *const uses = uses_of(&scratch, &by_place, it->place);
        const char *renamed;

        if (it->is_heading || uses->count == 1)
            continue;
        if (pmus->count > 1 && uses->count % pmus->count == 0) {
            renamed = arena_printf(&scratch, "%s/%s/",
                                   pmus->names[uses->named_count++ % pmus->count], event);
        } else {
            renamed = arena_printf(&scratch, "%s#%zu", event, ++uses->named_count);
            builder->draft->import->line_number = it->line_number;
            import_note(builder->draft->import,
                        "%.80s seems to be counted for several types of core, but nothing tells "
                        "which is which, so it gives no ratios",
                        event);
        }
        it->event = import_share_text(&builder->draft->arena, &builder->renamed, renamed);
    }
    arena_free(&scratch);
}

bool perf_find_types(struct perf_run *builder, struct perf_count *counts, size_t count)
{
    const struct name_list pmus = find_pmus(&builder->draft->arena, counts, count);

    if (pmus.count > MOST_TYPES)
        return import_fail(builder->draft->import, "a run has more than %d types of core",
                           MOST_TYPES);
    order_types(builder, &pmus);
    for (struct stretch stretch = {counts, counts}; stretch.end < counts + count;) {
        stretch.first = stretch.end++;
        while (stretch.end < counts + count && !(stretch.end->time_s > stretch.first->time_s) &&
               (stretch.end->is_heading || strcmp(stretch.end->event, stretch.first->event) == 0))
            stretch.end++;
        if (stretch.end > stretch.first + 1)
            name_stretch(builder, &pmus, stretch);
    }
    return true;
}

void perf_note_type(struct perf_run *builder, const struct import_column *place, int type,
                    bool is_counted)
{
    while (builder->place_count <= place->index)
        *ARENA_PUSH(&builder->draft->arena, builder->types_of_place, builder->place_count) =
            (struct place_types){0};
    builder->types_of_place[place->index].listed |= 1U << type;
    builder->types_of_place[place->index].counted |= (unsigned)is_counted << type;
}

/* Some versions list every CPU under every PMU, and then only a count tells its type. */
void perf_settle_types(struct perf_run *builder)
{
    struct run_builder *const draft = builder->draft;
    const uint32_t unknown = (uint32_t)builder->pmus.count;

    if (!draft->supports_by[BY_TYPE])
        return;
    draft->core_types = builder->type_names;
    for (size_t i = 0; i < draft->place_count; i++) {
        const struct place_types seen =
            i < builder->place_count ? builder->types_of_place[i] : (struct place_types){0};
        const unsigned types = seen.counted ?: seen.listed;
        struct import_column *const place = draft->places[i];

        place->type = __builtin_popcount(types) == 1 ? (uint32_t)__builtin_ctz(types) : unknown;
        if (place->type == draft->core_types.count)
            add_name(&draft->arena, &draft->core_types, "unknown");
    }
}
