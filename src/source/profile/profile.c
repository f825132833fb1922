#include "profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/snapshot/key_table.h"

struct profile {
    struct profile_settings settings;
    struct symbols *symbols;
    /* The periods of this interval's samples. Until it ends, a thread's ids serve as its serials.
     */
    struct breakdown_sum *samples;
    struct arena thread_arena;
    struct key *threads; /* of the latest breakdown of tasks, in the order of `tid` */
    size_t thread_count;
};

struct profile *profile_new(struct profile_settings settings)
{
    struct profile *const profile = must_have(malloc(sizeof(*profile)));

    *profile =
        (struct profile){settings, symbols_new(),
                         .samples = breakdown_sum_new(BREAKDOWN_FUNCTIONS, WINDOW_KEY_LIMIT)};
    if (settings.loads_kernel)
        symbols_find_in_kernel(profile->symbols, 0);
    return profile;
}

void profile_free(struct profile *profile)
{
    symbols_free(profile->symbols);
    breakdown_sum_free(profile->samples);
    arena_free(&profile->thread_arena);
    free(profile);
}

void profile_batch_free(struct profile_batch *batch)
{
    free(batch->records);
    arena_free(&batch->arena);
    *batch = (struct profile_batch){0};
}

static enum key_owner usual_owner(const struct profile *profile)
{
    return profile->settings.scope == SCOPE_SYSTEM ? OWNER_OTHERS : OWNER_WORKLOAD;
}

/* Interrupts that wake the idle task are work. So it idles only in such as intel_idle. */
static bool is_idling(const struct profile *profile, const struct profile_record *sample,
                      const struct function *function)
{
    if (sample->tid != 0 || sample->mode != CODE_KERNEL)
        return false;
    if (function->is_nameless)
        return !profile->settings.hides_tasks;
    return strstr(function->name, "idle") || strstr(function->name, "halt") ||
           strcmp(function->name, "xen_hypercall_sched_op") == 0;
}

static struct function function_of(struct profile *profile, const struct profile_record *sample)
{
    if (sample->mode == CODE_GUEST)
        return function_nameless("[guest]", "the code is that of a virtual machine");
    if (sample->mode == CODE_KERNEL)
        return symbols_find_in_kernel(profile->symbols, sample->address);
    return symbols_find(profile->symbols, sample->pid, sample->tid, sample->address,
                        sample->time_ns);
}

static void add_sample(struct profile *profile, const struct profile_record *sample)
{
    const bool is_hidden = sample->mode == CODE_USER && sample->pid <= 0;
    const bool is_left_out = sample->is_out_of_mode;
    struct key key = key_other(usual_owner(profile), is_left_out ? OTHER_MODE : OTHER_HIDDEN);
    struct function function;

    if (!is_hidden && (!is_left_out || sample->tid == 0)) {
        function = function_of(profile, sample);
        if (is_idling(profile, sample, &function))
            key = key_idle();
        else if (!is_left_out)
            key = key_of_function(usual_owner(profile), &function);
    }
    if (key.function && profile->settings.keeps_threads && sample->tid > 0) {
        key.kind = KEY_THREAD;
        key.thread_serial = (uint32_t)(key.tid = sample->tid);
        key.process_serial = (uint32_t)(key.pid = sample->pid);
    }
    breakdown_sum_add(profile->samples, &key, sample->cpu,
                      &(struct key_count){sample->counter, .count = sample->period, .samples = 1},
                      1);
}

static void follow(struct profile *profile, const struct profile_record *record)
{
    switch (record->kind) {
    case PROFILE_SAMPLE:
        add_sample(profile, record);
        break;
    case PROFILE_MAPPING:
        symbols_note_mapping(profile->symbols, record->pid, record->mapping);
        break;
    case PROFILE_FORK:
        symbols_note_fork(profile->symbols, record->pid, record->parent, record->time_ns);
        break;
    case PROFILE_EXEC:
        symbols_note_exec(profile->symbols, record->pid, record->time_ns);
        break;
    case PROFILE_LOSS:
        symbols_note_loss(profile->symbols);
        break;
    default:
        break;
    }
}

static int compare_times(const void *left, const void *right)
{
    const struct profile_record *const a = left, *const b = right;

    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static int compare_tids(const void *left, const void *right)
{
    const struct key *const a = left, *const b = right;

    return (a->tid > b->tid) - (a->tid < b->tid);
}

static void learn_threads(struct profile *profile, const struct breakdown *tasks)
{
    struct key before = key_idle();

    arena_free(&profile->thread_arena);
    profile->threads = ARENA_NEW(&profile->thread_arena, struct key, tasks->item_count);
    profile->thread_count = 0;
    for (size_t i = 0; i < tasks->item_count; i++) {
        if (tasks->items[i].key.kind == KEY_THREAD) {
            key_copy(&profile->thread_arena, &before, &tasks->items[i].key);
            profile->threads[profile->thread_count++] = before;
        }
    }
    qsort(profile->threads, profile->thread_count, sizeof(*profile->threads), compare_tids);
}

/* Gives a key the serials, command and cgroup that its thread has in the tables by task. */
static struct key with_task(const struct profile *profile, const struct key *key)
{
    const struct key *const thread = key->kind == KEY_THREAD && profile->thread_count
                                         ? bsearch(key, profile->threads, profile->thread_count,
                                                   sizeof(*profile->threads), compare_tids)
                                         : NULL;

    if (!key->function)
        return *key;
    if (!thread || thread->pid != key->pid)
        return key_of_function(key->owner, key->function);

    struct key known = *thread;

    known.function = key->function;
    known.owner = profile->settings.scope == SCOPE_SYSTEM ? thread->owner : OWNER_WORKLOAD;
    return known;
}

/* The weights of one CPU, and room for one entry's counts. */
struct cpu_weights {
    const struct sample_weights *weights;
    size_t count;
    struct key_count *counts;
    double *carries; /* What rounding has left over goes to the next function. */
};

static struct cpu_weights *index_weights(struct profile_batch *batch)
{
    struct cpu_weights *const cpus = ARENA_NEW(&batch->arena, struct cpu_weights, batch->cpu_count);
    struct key_count *const counts =
        ARENA_NEW(&batch->arena, struct key_count, batch->weight_count);
    double *const carries = ARENA_NEW(&batch->arena, double, batch->weight_count);

    for (size_t i = 0; i < batch->weight_count; i++) {
        struct cpu_weights *const cpu = &cpus[batch->weights[i].cpu];

        if (!cpu->count)
            *cpu = (struct cpu_weights){&batch->weights[i], 0, counts, &carries[i]};
        cpu->count++;
    }
    return cpus;
}

/* An entry has each event that ran. With no sample of it, the function has counted none. */
static void add_entry(struct breakdown_sum *sum, const struct key *key,
                      const struct breakdown_entry *entry, const struct cpu_weights *cpu,
                      bool is_weighted)
{
    const uint64_t time_ns = breakdown_entry_count(entry, KEY_TIME_NS);

    for (size_t i = 0; i < cpu->count; i++) {
        const struct sample_weights *const weights = &cpu->weights[i];
        const struct key_count *const found = breakdown_entry_find(entry, weights->counter);
        struct key_count *const count = &cpu->counts[i];

        *count = found ? *found : (struct key_count){.counter = weights->counter};
        count->estimates = weights->estimates;
        count->covered = time_ns;
        if (!found || is_weighted)
            continue;
        cpu->carries[i] += (double)found->count * weights->factor;
        count->count = (uint64_t)fmax(round(cpu->carries[i]), 0);
        cpu->carries[i] -= (double)count->count;
    }
    if (cpu->count)
        breakdown_sum_add(sum, key, entry->cpu, cpu->counts, cpu->count);
}

static struct breakdown_sum *end_interval(struct profile *profile, struct profile_batch *batch)
{
    const struct breakdown *const samples = breakdown_sum_result(profile->samples);
    const struct cpu_weights *const cpus = index_weights(batch);
    struct breakdown_sum *const sum = breakdown_sum_for_storing(BREAKDOWN_FUNCTIONS);
    const struct period period = batch->period;

    if (batch->tasks)
        learn_threads(profile, batch->tasks);
    for (size_t i = 0; i < samples->item_count; i++) {
        const struct breakdown_item *const item = &samples->items[i];
        const struct key key = with_task(profile, &item->key);

        for (size_t j = 0; j < item->entry_count; j++)
            add_entry(sum, &key, &item->entries[j], &cpus[item->entries[j].cpu], false);
    }
    for (size_t i = 0; i < batch->weight_count; i++) {
        const struct sample_weights *const weights = &batch->weights[i];
        const struct key other = key_other(usual_owner(profile), weights->cause);
        struct key_count count = {weights->counter, .count = weights->unsampled};

        if (weights->unsampled)
            add_entry(sum, &other, &(struct breakdown_entry){weights->cpu, &count, 1},
                      &cpus[weights->cpu], true);
    }
    breakdown_sum_append(sum, &(struct breakdown){BREAKDOWN_FUNCTIONS, period,
                                                  .watched_ns = period.to_ns - period.from_ns});
    breakdown_sum_free(profile->samples);
    profile->samples = breakdown_sum_new(BREAKDOWN_FUNCTIONS, WINDOW_KEY_LIMIT);
    return sum;
}

/* Code may be mapped on one CPU and sampled on another, so the rings are merged by time. */
struct breakdown_sum *profile_take(struct profile *profile, struct profile_batch *batch)
{
    const struct profile_record *const records = batch->records;

    if (batch->record_count)
        qsort(batch->records, batch->record_count, sizeof(*records), compare_times);
    /* /proc and the kernel tell how things are now, so earlier samples must know of changes. */
    for (size_t i = 0; i < batch->record_count; i++) {
        if (records[i].kind == PROFILE_EXEC)
            symbols_expect_exec(profile->symbols, records[i].pid, records[i].time_ns);
        if (records[i].kind == PROFILE_KERNEL_CODE)
            symbols_note_kernel_code(profile->symbols);
    }
    for (size_t i = 0; i < batch->record_count; i++)
        follow(profile, &records[i]);
    symbols_sweep(profile->symbols, batch->until_ns);
    return batch->period.to_ns ? end_interval(profile, batch) : NULL;
}
