#include "percore/source/tracked.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/common.h"

static const struct quantity quantities[] = {
    {"task.wait", "Time that runnable threads waited for the CPU, from tracking them", "s", 1e-9,
     .own = true, .code = KEY_WAIT_NS},
    {"task.preemptions", "Context switches of threads that could have gone on", "", 1, .own = true,
     .code = KEY_PREEMPTIONS},
    {"task.switches", "The machine's context switches, placed on CPUs by tracking", "", 1,
     .scopes = IN_SCOPE(SCOPE_SYSTEM), .code = KEY_SWITCHES},
};

/* One counter on one CPU, summed over its keys. */
struct cpu_sum {
    struct key_count count;
    uint64_t time_ns;
};

static const struct quantity *quantity_of(const struct channel *channel)
{
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        if (channel->name == quantities[i].name)
            return &quantities[i];
    return NULL;
}

static bool is_tracked(const struct channel *channel)
{
    return quantity_of(channel);
}

bool tracked_is_shown(const struct schema *schema)
{
    return schema_shows_channel(schema, is_tracked);
}

static void sum_by_cpu(const struct schema *schema, const struct breakdown *tasks, uint32_t counter,
                       struct cpu_sum *sums)
{
    for (size_t i = 0; i < tasks->item_count; i++) {
        const struct breakdown_item *const item = &tasks->items[i];

        if (!key_in_scope(&item->key, schema->scope) ||
            (item->key.kind == KEY_IDLE && counter != KEY_SWITCHES))
            continue;
        for (const struct breakdown_entry *entry = item->entries;
             entry < item->entries + item->entry_count && entry->cpu < schema->machine->cpu_limit;
             entry++) {
            const struct key_count *const count = breakdown_entry_find(entry, counter);
            struct cpu_sum *const sum = &sums[entry->cpu];

            /* The switches that an entry lacks are in those of `other` and `idle`. */
            if (count || counter != KEY_SWITCHES)
                sum->time_ns += breakdown_entry_count(entry, KEY_TIME_NS);
            if (!count)
                continue;
            sum->count.count += count->count;
            sum->count.covered += count->covered;
            sum->count.estimates |= count->estimates;
        }
    }
}

/* What the known tasks did says nothing of hidden or lost ones, so the sum is not scaled up. */
static void add_sum(struct reading *total, const struct cpu_sum *sum, uint64_t watched_ns)
{
    const double covered = sum->time_ns ? (double)sum->count.covered / (double)sum->time_ns : 1;
    const double coverage = MIN(covered, sum->count.estimates ? COVERAGE_OF_A_KEY_ESTIMATE : 1);
    const struct reading gain = {sum->count.count, watched_ns,
                                 (uint64_t)((double)watched_ns * coverage),
                                 covered > 0 ? watched_ns : 0, watched_ns};

    reading_accumulate(total, &gain);
}

void tracked_add(struct snapshot *totals, const struct breakdown *tasks)
{
    const struct schema *const schema = totals->schema;

    for (const struct channel *channel = schema->channels;
         channel < schema->channels + schema->channel_count; channel++) {
        const struct quantity *const quantity = quantity_of(channel);

        if (!quantity)
            continue;

        struct cpu_sum *const sums = must_have(calloc(schema->machine->cpu_limit, sizeof(*sums)));

        sum_by_cpu(schema, tasks, (uint32_t)quantity->code, sums);
        for (uint32_t cpu = 0; cpu < schema->machine->cpu_limit; cpu++)
            if (channel->reading_of_cpu[cpu] != NO_READING)
                add_sum(&totals->readings[channel->reading_of_cpu[cpu]], &sums[cpu],
                        tasks->watched_ns);
        free(sums);
    }
}

static struct availability probe(const struct source_context *context, struct request *request,
                                 uint32_t cpu)
{
    (void)cpu;
    if (sysroot_is_set())
        return availability_unsupported(SYSROOT_OPENS_NOTHING);
    /* Without a screen or a recording, the machine's exact count is worth more. */
    if (request->quantity->code == KEY_SWITCHES &&
        (context->target->tracking[BREAKDOWN_TASKS] < TRACKING_ON || process_list_is_partial()))
        return availability_unsupported("not all tasks are tracked");
    return context->target->tracking[BREAKDOWN_TASKS]
               ? availability_present
               : availability_unsupported("tasks are not tracked");
}

/* The tracking thread supplies the readings, so this source has no reader. */
const struct source tracked_source = {"task tracking", QUANTITIES(quantities), .probe = probe};
