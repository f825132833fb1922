/* The metrics of a run of perf stat: those that follow from its events, and perf's own. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "perf_run.h"

static const struct {
    const char *name, *unit;
    int factor;
    const char *part, *whole;
} ratios[] = {
    {"IPC", "", 1, "instructions", "cycles"},
    {"Branch misses", " [%]", 100, "branch-misses", "branches"},
    {"Cache misses", " [%]", 100, "cache-misses", "cache-references"},
    {"LLC MPKI", "", 1000, "cache-misses", "instructions"},
    {"L1D load misses", " [%]", 100, "L1-dcache-load-misses", "L1-dcache-loads"},
    {"LLC load misses", " [%]", 100, "LLC-load-misses", "LLC-loads"},
    {"DTLB load misses", " [%]", 100, "dTLB-load-misses", "dTLB-loads"},
    {"Front end stalls", " [%]", 100, "stalled-cycles-frontend", "cycles"},
    {"Back end stalls", " [%]", 100, "stalled-cycles-backend", "cycles"},
};

static const char *const mode_suffixes[MODE_UNKNOWN] = {"", ":u", ":k"};

/* Adds to an event that stands for several of the file's, such as those of two kinds of core. */
static bool add_to_alias(struct builder *builder, const char *name, const struct event *like,
                         const struct place *place, const struct sample *sample)
{
    struct draft *const draft = builder->draft;
    struct event *const alias = draft_event(draft, EVENT_HIDDEN, name, "");
    struct sample *sum = alias ? draft_sample(draft, alias, place) : NULL;
    const struct figure figure = {sample->value, like->decimals};

    if (!alias)
        return false;
    alias->domain = like->domain;
    alias->fold = like->fold;
    alias->needs_kernel = like->needs_kernel;
    /* Each kind's count of a task is scaled up to the whole run, so their sum means nothing. */
    if (perf_is_by_type(builder) && like->domain == DOMAIN_CPU && draft->scope != SCOPE_SYSTEM)
        alias->fold = FOLD_NONE;
    if (!sum) {
        sum = draft_put(draft, alias, place, figure);
    } else if (!isnan(sample->value) && builder->core_types == BOTH_TYPES &&
               !perf_is_by_type(builder)) {
        sum->value = isnan(sum->value)              ? sample->value
                     : draft->scope == SCOPE_SYSTEM ? sum->value + sample->value
                                                    : NAN;
    } else {
        return true;
    }
    if (sum)
        sum->coverage = fmin(sum->coverage, sample->coverage);
    return sum != NULL;
}

bool perf_add_aliases(struct builder *builder, const struct perf_name *name,
                      const struct event *event, const struct place *place,
                      const struct sample *sample)
{
    struct draft *const draft = builder->draft;
    char alias[sizeof(name->plain) + 4];

    if (strcmp(name->plain, "task-clock") == 0 && draft->scope != SCOPE_SYSTEM &&
        draft->scope != SCOPE_UNKNOWN) {
        if (!add_to_alias(builder, "task.time", event, place, sample))
            return false;
        if (*event->unit)
            draft_find(draft, "task.time")->scale = strcmp(event->unit, "ns") == 0 ? 1e-9 : 1e-3;
    }
    snprintf(alias, sizeof(alias), "%s%s", name->plain,
             draft->mode == MODE_UNKNOWN && !name->is_clock ? mode_suffixes[name->mode] : "");
    return !*name->plain || name_index_find(&builder->names, alias) ||
           add_to_alias(builder, alias, event, place, sample);
}

/* A column that spans both kinds of core has a metric of each. */
static const char *title_of(const struct builder *builder, const struct perf_metric *metric,
                            int core_type)
{
    const bool names_type =
        core_type >= 0 && builder->core_types == BOTH_TYPES && builder->kind > PLACE_CORE;
    struct arena *const arena = &builder->draft->arena;
    const char *const name =
        names_type ? arena_printf(arena, "%s (%s)", metric->name, core_type ? "E" : "P")
                   : metric->name;

    return *metric->unit ? arena_printf(arena, "%s [%s]", name, metric->unit) : name;
}

bool perf_add_given_metrics(struct builder *builder, const struct perf_count *count, int core_type,
                            const struct place *place)
{
    for (const struct perf_metric *metric = count->metrics; metric; metric = metric->next) {
        const char *const title = title_of(builder, metric, core_type);

        if (name_index_find(&builder->names, title) ||
            (strcmp(title, "IPC") == 0 && builder->has_cycles && builder->has_instructions))
            continue;

        struct event *const event = draft_next_event(builder->draft, EVENT_GIVEN, title, place);
        struct sample *const sample =
            event ? draft_put(builder->draft, event, place, metric->figure) : NULL;

        if (!sample)
            return false;
        sample->coverage = count->coverage;
        if (perf_is_by_type(builder) && core_type < 0)
            event->domain = DOMAIN_MACHINE;
    }
    return true;
}

static bool add_time(struct builder *builder, const char *name, struct figure seconds)
{
    struct draft *const draft = builder->draft;

    if (isnan(seconds.value))
        return true;

    struct event *const event = draft_event(draft, EVENT_GIVEN, name, "");

    if (!event)
        return false;
    event->domain = draft->place_count > 1 ? DOMAIN_MACHINE : DOMAIN_CPU;
    event->level = false;
    return draft_put(draft, event, draft->places[0], seconds);
}

static void derive_metrics(struct builder *builder)
{
    struct draft *const draft = builder->draft;
    struct arena *const arena = &draft->arena;
    const bool has_time = draft->ends_ns[0];

    if (has_time)
        draft_derive(draft, "Busy [%]", "100*task.time/time");
    if (draft->mode == MODE_ALL && builder->core_types != BOTH_TYPES)
        draft_derive(draft, "Clock [MHz]", "1E-6*cycles/task.time");
    for (enum mode mode = 0; mode < (draft->mode == MODE_UNKNOWN ? MODE_UNKNOWN : 1); mode++) {
        const char *const suffix = mode_suffixes[mode];

        for (size_t i = 0; i < COUNT_OF(ratios); i++)
            draft_derive(draft,
                         arena_printf(arena, "%s%s%s", ratios[i].name, suffix, ratios[i].unit),
                         arena_printf(arena, "%d*{%s%s}/{%s%s}", ratios[i].factor, ratios[i].part,
                                      suffix, ratios[i].whole, suffix));
    }
    if (has_time)
        draft_derive(draft, "Power [W]", "{power/energy-pkg/}/time");
    /* In user mode they count 0. */
    if (has_time && draft->mode != MODE_USER)
        draft_derive(draft, "Context switches [/s]", "{context-switches}/time");
}

bool perf_add_metrics(struct builder *builder)
{
    derive_metrics(builder);
    return add_time(builder, "User time [s]", builder->report->user_s) &&
           add_time(builder, "System time [s]", builder->report->system_s);
}
