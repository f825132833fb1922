#include "regions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/index.h"
#include "percore/base/note.h"
#include "percore/snapshot/breakdown_sum.h"

/* All that the threads of one region have counted with one group, by measured CPU. */
struct marked_region {
    const char *tag;
    const struct likwid_totals *whole;
    struct breakdown_sum *sum;
    uint64_t open_calls, unbegun_ends;
};

struct region_list {
    struct arena arena;
    struct name_index by_name;
    struct marked_region **regions;
    size_t count;
};

/* A key is named "TAG-GROUP". Returns NULL for any other. */
static struct marked_region *region_of(struct region_list *list, const char *name,
                                       const struct likwid_totals *whole, size_t group_count)
{
    const char *const dash = name ? strrchr(name, '-') : NULL;
    const size_t group = dash ? strtoul(dash + 1, NULL, 10) : group_count;

    if (group >= group_count)
        return NULL;
    void **const slot = name_index_slot(&list->arena, &list->by_name, name);

    if (!*slot) {
        const struct marked_region region = {
            arena_strndup(&list->arena, name, (size_t)(dash - name)), &whole[group],
            .sum = breakdown_sum_for_storing(BREAKDOWN_REGIONS)};

        *slot = *ARENA_PUSH(&list->arena, list->regions, list->count) =
            ARENA_COPY(&list->arena, &region, 1);
    }
    return *slot;
}

static void add_item(struct marked_region *region, const struct breakdown_item *item)
{
    const struct key all_threads = key_of_region(region->tag);

    for (const struct breakdown_entry *it = item->entries; it < item->entries + item->entry_count;
         it++) {
        breakdown_sum_add(region->sum, &all_threads, it->cpu, it->counts, it->counter_count);
        region->open_calls += breakdown_entry_count(it, KEY_OPEN_CALLS);
        region->unbegun_ends += breakdown_entry_count(it, KEY_UNBEGUN_ENDS);
    }
}

static const struct breakdown_entry *entry_on(const struct breakdown_item *item, uint32_t cpu)
{
    for (size_t i = 0; i < item->entry_count; i++)
        if (item->entries[i].cpu == cpu && breakdown_entry_count(&item->entries[i], KEY_CALLS))
            return &item->entries[i];
    return NULL;
}

/* Returns NaN if the threads did not count the channel. Lowers `*coverage` for an estimate. */
static double channel_value(const struct schema *schema, const struct breakdown_entry *entry,
                            size_t channel, double *coverage)
{
    const struct key_count *const count =
        breakdown_entry_find(entry, KEY_FIRST_CHANNEL + (uint32_t)channel);
    const double time_ns = (double)breakdown_entry_count(entry, KEY_TIME_NS);

    if (!count || (!count->covered && time_ns > 0))
        return NAN;
    /* An uncore count is the sum of its boxes, each of which has been scaled already. */
    const double share = schema->channels[channel].domain == DOMAIN_CPU && time_ns > 0
                             ? (double)count->covered / time_ns
                             : 1;

    *coverage = fmin(*coverage, count->estimates ? fmin(share, COVERAGE_OF_A_KEY_ESTIMATE) : share);
    return round((double)count->count / share) * schema->channels[channel].scale;
}

static double event_value(const struct schema *schema, const struct bound_event *event,
                          const struct breakdown_entry *entry, double *coverage)
{
    const struct binding *const binding = &event->bindings[schema->machine->cpus[entry->cpu].type];
    double value = binding->absence ? NAN : 0;

    for (size_t i = 0; i < binding->term_count; i++)
        value += binding->terms[i].weight *
                 channel_value(schema, entry, binding->terms[i].channel, coverage);
    return value;
}

/*
 * LIKWID reads a level, such as a temperature, at the last stop. This has the samples around that.
 */
static struct likwid_totals totals_at_end(struct arena *arena, const struct history *history,
                                          const struct likwid_totals *whole,
                                          const struct breakdown_entry *entry)
{
    const struct history_span span = history->span(history);
    const uint64_t end_ns = MIN(breakdown_entry_count(entry, KEY_END_MS) /
                                    breakdown_entry_count(entry, KEY_CALLS) * NS_PER_MS,
                                span.newest_ns - 1);
    struct snapshot from = {0}, to = {0};

    history->at(history, end_ns, &from);

    struct likwid_totals totals = *whole;

    totals.counts =
        ARENA_NEW(arena, struct likwid_count, whole->group->event_count * whole->cpus.count);

    if (end_ns >= span.oldest_ns && history->next(history, end_ns, &to))
        likwid_totals_add(&totals, &from, &to);
    snapshot_free(&from);
    snapshot_free(&to);
    return totals;
}

static bool has_level(const struct likwid_totals *whole, size_t column)
{
    for (size_t event = 0; event < whole->group->event_count; event++)
        if (whole->counts[event * whole->cpus.count + column].level &&
            !whole->group->events[event].constant)
            return true;
    return false;
}

/* `around` gives the constants and the levels, which no thread counts. */
static struct likwid_count count_of(const struct schema *schema, const struct bound_event *event,
                                    const struct likwid_count *around,
                                    const struct breakdown_entry *entry, double *coverage)
{
    if (event->constant || around->level)
        return *around;

    const double value = strcmp(event->name, "task.time") == 0
                             ? seconds_from_ns(breakdown_entry_count(entry, KEY_TIME_NS))
                             : event_value(schema, event, entry, coverage);

    return (struct likwid_count){isnan(value) ? 0 : value, .counted_s = !isnan(value),
                                 .shared = around->shared};
}

/* As in LIKWID, only the CPUs on which the region has had a call get a column. */
static struct likwid_totals totals_of(struct arena *arena, const struct history *history,
                                      const struct marked_region *region)
{
    const struct schema *const schema = history_schema_at(history, HISTORY_LATEST);
    const struct breakdown_item *const item = breakdown_sum_result(region->sum)->items;
    const struct likwid_totals *const whole = region->whole;
    struct likwid_totals totals = *whole;
    struct likwid_call_totals *const calls =
        ARENA_NEW(arena, struct likwid_call_totals, whole->cpus.count);
    size_t *const whole_columns = ARENA_NEW(arena, size_t, whole->cpus.count);

    totals.region = region->tag;
    totals.calls = calls;
    totals.measured_count = whole->cpus.count;
    totals.coverage = 1;
    totals.cpus = (struct cpu_list){.cpus = ARENA_NEW(arena, uint32_t, whole->cpus.count)};
    for (size_t i = 0; i < whole->cpus.count; i++) {
        if (entry_on(item, whole->cpus.cpus[i])) {
            whole_columns[totals.cpus.count] = i;
            totals.cpus.cpus[totals.cpus.count++] = whole->cpus.cpus[i];
        }
    }
    totals.counts =
        ARENA_NEW(arena, struct likwid_count, whole->group->event_count * totals.cpus.count);
    for (size_t column = 0; column < totals.cpus.count; column++) {
        const struct breakdown_entry *const entry = entry_on(item, totals.cpus.cpus[column]);

        calls[column] = (struct likwid_call_totals){
            seconds_from_ns(breakdown_entry_count(entry, KEY_ELAPSED_NS)),
            breakdown_entry_count(entry, KEY_CALLS)};
        struct arena scratch = {0};
        const struct likwid_totals at_end = has_level(whole, whole_columns[column])
                                                ? totals_at_end(&scratch, history, whole, entry)
                                                : *whole;

        for (size_t i = 0; i < whole->group->event_count; i++) {
            const struct bound_event *const event = &whole->group->events[i];
            const struct likwid_count *const around =
                &(event->constant ? whole : &at_end)
                     ->counts[i * whole->cpus.count + whole_columns[column]];

            totals.counts[i * totals.cpus.count + column] =
                count_of(schema, event, around, entry, &totals.coverage);
        }
        arena_free(&scratch);
    }
    return totals;
}

static void note_faults(const struct marked_region *region, const struct likwid_totals *totals)
{
    const struct breakdown_item *const item = breakdown_sum_result(region->sum)->items;
    size_t cpu_count = 0;

    for (size_t i = 0; i < item->entry_count; i++)
        cpu_count += breakdown_entry_count(&item->entries[i], KEY_CALLS) > 0;
    if (cpu_count > totals->cpus.count)
        note("some calls of the region %s ended on CPUs that are not measured, and are left out",
             region->tag);
    if (region->open_calls)
        note("the region %s was left open, so that call is not counted", region->tag);
    if (region->unbegun_ends)
        note("the region %s was stopped, but never started in that thread", region->tag);
    if (totals->coverage < 1)
        note("the events of the region %s had to share counters, so some are estimates",
             region->tag);
}

bool likwid_write_regions(const struct likwid_output *output, const struct history *history,
                          const struct likwid_totals *whole, size_t group_count,
                          struct error *error)
{
    struct region_list list = {0};
    const struct breakdown *const breakdown = breakdown_of_window(
        &list.arena, history, BREAKDOWN_REGIONS, (struct period){0, HISTORY_LATEST});
    bool has_calls = false;

    for (size_t i = 0; breakdown && i < breakdown->item_count; i++) {
        struct marked_region *const region =
            region_of(&list, breakdown->items[i].key.region, whole, group_count);

        if (region)
            add_item(region, &breakdown->items[i]);
    }
    for (size_t i = 0; i < list.count; i++) {
        const struct likwid_totals totals = totals_of(&list.arena, history, list.regions[i]);

        if (totals.cpus.count)
            likwid_write_tables(output, &totals);
        has_calls |= totals.cpus.count > 0;
        note_faults(list.regions[i], &totals);
        breakdown_sum_free(list.regions[i]->sum);
    }
    arena_free(&list.arena);
    return has_calls ||
           error_set(error, STATUS_UNMEASURABLE, "-m: the program has %s",
                     breakdown ? "finished no call of a region on the measured CPUs"
                               : "used no marker; LIKWID's macros need -DLIKWID_PERFMON");
}
