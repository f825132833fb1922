#include "fold.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/cgroup.h"
#include "percore/metric/keys/identity.h"

bool key_filter_takes(const struct key_filter *filter, uint32_t cpu)
{
    return cpu == NO_CPU ? filter->takes_no_cpu : cpu < CPU_LIMIT && cpuset_has(&filter->cpus, cpu);
}

static bool is_within(const struct key *key, const struct key *outer)
{
    if (key->kind > outer->kind)
        return false;
    switch (outer->kind) {
    case KEY_THREAD: /* One that was only listed from /proc has no serial. */
        return outer->thread_serial ? key->thread_serial == outer->thread_serial
                                    : key->tid == outer->tid;
    case KEY_PROCESS:
        return key->process_serial == outer->process_serial;
    case KEY_COMMAND:
        return strcmp(key->command, outer->command) == 0;
    default:
        return cgroup_is_within(key->cgroup, outer->cgroup);
    }
}

bool key_filter_has(const struct key_filter *filter, const struct key *key)
{
    return key_in_scope(key, filter->scope) &&
           (!filter->within || is_within(key, filter->within)) &&
           (!filter->region || (key->region && strcmp(key->region, filter->region) == 0));
}

/* Whether a key is too coarse to tell that it is not within what a filter takes. */
static bool may_be_within(const struct key *key, const struct key_filter *filter)
{
    if (key->kind == KEY_OTHER || key->kind == KEY_FUNCTION)
        return true;
    return filter->within && key->kind > filter->within->kind && key->kind <= KEY_CGROUP &&
           is_within(filter->within, key);
}

/* Returns the key of a table's kind that holds a key. It is KEY_OTHER if there is none. */
static struct key key_in_table(struct key key, enum by by)
{
    static const enum key_kind kinds[BY_COUNT] = {[BY_THREAD] = KEY_THREAD,
                                                  [BY_PROCESS] = KEY_PROCESS,
                                                  [BY_COMMAND] = KEY_COMMAND,
                                                  [BY_CGROUP] = KEY_CGROUP};
    const struct key other = key_other(key.owner, OTHER_FOLDED);

    if (by == BY_REGION)
        return key.region ? key_of_region(key.region) : other;
    key.region = NULL;
    key.lane = 0;
    if (by == BY_FUNCTION && key.function)
        return key_of_function(key.owner, key.function);
    if (by == BY_FUNCTION)
        return key.kind == KEY_IDLE ? key : other;
    if (by == BY_IRQ)
        return key.kind == KEY_IRQ || key.kind == KEY_SOFTIRQ ? key : other;
    while (key.kind < kinds[by])
        key = key_folded(&key);
    if (key.kind == KEY_CGROUP && !*key.cgroup)
        return other;
    return key.kind == kinds[by] || key.kind == KEY_IDLE ? key : other;
}

size_t key_fold_add(struct key_fold *fold, const struct key *given)
{
    const struct key key = key_in_table(*given, fold->by);

    if (given->kind == KEY_WHOLE_COMMAND)
        return FOLDED_WHOLE_COMMAND;
    if (key.kind == KEY_OTHER || key.kind == KEY_IDLE)
        return key.kind == KEY_IDLE ? FOLDED_IDLE : FOLDED_OTHER;
    for (size_t place = key_column_hash(&key);; place++) {
        uint32_t *const slot = &fold->slots[place & (fold->slot_count - 1)];

        if (!*slot) {
            fold->keys[fold->count] = (struct folded_key){key, .first_item = NO_ITEM};
            return *slot = (uint32_t)fold->count++;
        }
        if (key_column_equal(&fold->keys[*slot].key, &key))
            return *slot;
    }
}

/* This is Boyer and Moore's vote, which finds a cgroup that has more than half of the time. */
static void vote_for_cgroup(struct folded_key *folded, const struct key *key, uint64_t time_ns)
{
    if (strcmp(folded->key.cgroup, key->cgroup) == 0) {
        folded->cgroup_lead_ns += time_ns;
        return;
    }
    folded->has_many_cgroups = true;
    if (time_ns <= folded->cgroup_lead_ns) {
        folded->cgroup_lead_ns -= time_ns;
        return;
    }
    folded->cgroup_lead_ns = time_ns - folded->cgroup_lead_ns;
    folded->key.cgroup = key->cgroup;
    folded->key.owner = key->owner;
}

uint64_t key_fold_amount(const struct key_fold *fold, const struct breakdown_item *item)
{
    uint64_t amount = 0;

    for (size_t i = 0; i < item->entry_count; i++)
        if (key_filter_takes(fold->filter, item->entries[i].cpu))
            amount +=
                breakdown_entry_count(&item->entries[i], breakdown_basis[fold->breakdown->kind]);
    return amount;
}

/* A count of 0 that may be too low still makes the Total an estimate. */
static bool is_seen(const struct key_fold *fold, const struct breakdown_entry *entry)
{
    /* A region that was only misused has no values. */
    if (breakdown_entry_find(entry, KEY_CALLS) && !breakdown_entry_count(entry, KEY_CALLS) &&
        !breakdown_entry_count(entry, KEY_TIME_NS))
        return false;
    for (size_t i = 0; i < entry->counter_count; i++)
        if (entry->counts[i].count || (entry->counts[i].estimates & ESTIMATE_INCOMPLETE))
            return key_filter_takes(fold->filter, entry->cpu);
    return false;
}

static void add_item(struct key_fold *fold, size_t index)
{
    const struct breakdown_item *const item = &fold->breakdown->items[index];
    size_t first = 0;

    while (first < item->entry_count && !is_seen(fold, &item->entries[first]))
        first++;
    if (first == item->entry_count)
        return;

    const uint64_t amount = key_fold_amount(fold, item);
    const size_t place = key_fold_add(fold, &item->key);
    struct folded_key *const folded = &fold->keys[place];

    folded->amount += amount;
    fold->next_item[index] = folded->first_item;
    folded->first_item = index;
    if (place >= FOLDED_FIRST_KEY && !item->key.function)
        vote_for_cgroup(folded, &item->key, amount);
}

struct key_fold key_fold_build(struct arena *arena, const struct breakdown *breakdown, enum by by,
                               const struct key_filter *filter, size_t spare)
{
    const size_t most = FOLDED_FIRST_KEY + breakdown->item_count + spare;
    struct key_fold fold = {breakdown,
                            filter,
                            by,
                            ARENA_NEW(arena, struct folded_key, most),
                            FOLDED_FIRST_KEY,
                            ARENA_NEW(arena, size_t, breakdown->item_count),
                            .slot_count = 1};

    while (fold.slot_count < 2 * most)
        fold.slot_count *= 2;
    fold.slots = ARENA_NEW(arena, uint32_t, fold.slot_count);
    fold.keys[FOLDED_OTHER] =
        (struct folded_key){key_other(OWNER_OTHERS, OTHER_FOLDED), .first_item = NO_ITEM};
    fold.keys[FOLDED_IDLE] = (struct folded_key){key_idle(), .first_item = NO_ITEM};
    fold.keys[FOLDED_WHOLE_COMMAND] =
        (struct folded_key){key_whole_command(), .first_item = NO_ITEM};
    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct key *const key = &breakdown->items[i].key;

        /* Interrupts belong to no task, so each scope has them all. */
        if (by == BY_IRQ || key_filter_has(filter, key))
            add_item(&fold, i);
        else if (may_be_within(key, filter))
            fold.unassigned += key_fold_amount(&fold, &breakdown->items[i]);
    }
    return fold;
}

void key_fold_merge(struct key_fold *fold, size_t from, size_t into)
{
    for (size_t item; (item = fold->keys[from].first_item) != NO_ITEM;) {
        fold->keys[from].first_item = fold->next_item[item];
        fold->next_item[item] = fold->keys[into].first_item;
        fold->keys[into].first_item = item;
    }
}

void cpu_amounts_add(struct cpu_list *cpus, uint64_t *amounts, uint32_t cpu, uint64_t amount)
{
    size_t low = 0;

    for (size_t high = cpus->count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (cpus->cpus[middle] < cpu)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == cpus->count || cpus->cpus[low] != cpu) {
        memmove(cpus->cpus + low + 1, cpus->cpus + low, (cpus->count - low) * sizeof(*cpus->cpus));
        memmove(amounts + low + 1, amounts + low, (cpus->count++ - low) * sizeof(*amounts));
        cpus->cpus[low] = cpu;
        amounts[low] = 0;
    }
    amounts[low] += amount;
}

const uint64_t *key_fold_cpus(struct arena *arena, const struct key_fold *fold, size_t key,
                              struct cpu_list *cpus)
{
    const struct breakdown *const breakdown = fold->breakdown;
    size_t most = 0;

    FOLD_EACH_ITEM(item, fold, key)
        most = MIN(most + breakdown->items[item].entry_count, CPU_LIMIT);

    uint64_t *const amounts = ARENA_NEW(arena, uint64_t, most);

    *cpus = (struct cpu_list){.cpus = ARENA_NEW(arena, uint32_t, most)};
    FOLD_EACH_ITEM(item, fold, key) {
        for (size_t i = 0; i < breakdown->items[item].entry_count; i++) {
            const struct breakdown_entry *const entry = &breakdown->items[item].entries[i];

            if (entry->cpu != NO_CPU && is_seen(fold, entry))
                cpu_amounts_add(cpus, amounts, entry->cpu,
                                breakdown_entry_count(entry, breakdown_basis[breakdown->kind]));
        }
    }
    return amounts;
}
