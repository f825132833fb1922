/* Sorts the items of a breakdown under the keys of one kind, such as threads under processes. */
#pragma once

#include "percore/snapshot/breakdown.h"

#define NO_ITEM SIZE_MAX

/* The places of the keys in a fold. The first three are always there, but may have no items. */
enum {
    FOLDED_OTHER,
    FOLDED_IDLE,
    FOLDED_WHOLE_COMMAND, /* It gets no column. */
    FOLDED_FIRST_KEY,
};

/* Which counts a fold takes. */
struct key_filter {
    enum scope scope;
    struct cpuset cpus;
    bool takes_no_cpu;        /* It takes the counts that belong to no CPU. */
    const struct key *within; /* or NULL */
    const char *region;       /* or NULL */
};

struct folded_key {
    struct key key;    /* Its cgroup is the one in which it ran most. */
    uint64_t amount;   /* the CPU time, or the number of interrupts */
    size_t first_item; /* or NO_ITEM */
    bool has_many_cgroups;
    uint64_t cgroup_lead_ns; /* by how much that cgroup is ahead of the others */
};

struct key_fold {
    const struct breakdown *breakdown;
    const struct key_filter *filter;
    enum by by;
    struct folded_key *keys;
    size_t count;
    size_t *next_item; /* by item: the next one of its key, or NO_ITEM */
    uint32_t *slots;   /* a hash table of indexes into `keys`; 0 is free */
    size_t slot_count;
    uint64_t unassigned; /* what the filter has left out only because its task is not known */
};

#define FOLD_EACH_ITEM(item, fold, key)                                 \
    for (size_t item = (fold)->keys[key].first_item; (item) != NO_ITEM; \
         (item) = (fold)->next_item[item])

/* It has room for `spare` calls of key_fold_add. Its keys point to the breakdown's names. */
struct key_fold key_fold_build(struct arena *arena, const struct breakdown *breakdown, enum by by,
                               const struct key_filter *filter, size_t spare);

/* Returns the place of a key, and adds it if it is new. One that is too coarse is FOLDED_OTHER. */
size_t key_fold_add(struct key_fold *fold, const struct key *given);

/* Moves the items of one key to another. */
void key_fold_merge(struct key_fold *fold, size_t from, size_t into);

/* Returns an item's CPU time, or its number of interrupts, on the CPUs of the fold. */
uint64_t key_fold_amount(const struct key_fold *fold, const struct breakdown_item *item);

/* Lists the CPUs on which a key was seen, and returns its amount on each. */
const uint64_t *key_fold_cpus(struct arena *arena, const struct key_fold *fold, size_t key,
                              struct cpu_list *cpus);

/* Adds to a CPU's amount, and keeps the list in order. Both arrays must have room for a new CPU. */
void cpu_amounts_add(struct cpu_list *cpus, uint64_t *amounts, uint32_t cpu, uint64_t amount);

/* Whether a key is in the scope, the task and the region of a filter. */
bool key_filter_has(const struct key_filter *filter, const struct key *key);
bool key_filter_takes(const struct key_filter *filter, uint32_t cpu);
