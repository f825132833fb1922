/*
 * A breakdown says who caused the counts of a period: for each key and each CPU that it was seen
 * on, what it counted there. Unlike a snapshot it is sparse, and holds gains rather than totals.
 * With `other` and `idle`, its keys add up to what the CPUs counted.
 */
#pragma once

#include "percore/base/number.h"
#include "percore/snapshot/key.h"
#include "percore/snapshot/snapshot.h"

/* A breakdown ends at a snapshot: at the first after each multiple of this time, at most. */
#define BREAKDOWN_PERIOD_NS (100 * NS_PER_MS)

/* The CPU of an entry whose counts belong to no CPU. */
#define NO_CPU UINT32_MAX

/* Only a coverage below 1 marks an estimate, so one that covers all its time gets this. */
#define COVERAGE_OF_A_KEY_ESTIMATE 0.999

enum breakdown_kind {
    BREAKDOWN_TASKS,   /* by thread; it also gives processes, commands and cgroups */
    BREAKDOWN_CGROUPS, /* the quotas and the pressure of the cgroups whose tasks ran */
    BREAKDOWN_IRQS,
    BREAKDOWN_FUNCTIONS, /* by function, and by thread if the tasks are tracked */
    BREAKDOWN_REGIONS,   /* by region and thread; it starts once the command has used a marker */
    BREAKDOWN_KIND_COUNT,
};

/* Why a live run makes the breakdowns of a kind. Each level includes those before it. */
enum tracking_level {
    TRACKING_OFF,
    TRACKING_FOR_METRICS,  /* only if a metric cannot be had in another way */
    TRACKING_FOR_FINDINGS, /* only times, and from a moment after the start */
    TRACKING_ON,           /* with each channel's counts, for any table that may be asked for */
    TRACKING_NAMED,        /* also what costs more, since the user has asked for this breakdown */
};

/* The quantity that each entry of a kind has. See `covered` below. */
extern const enum key_quantity breakdown_basis[BREAKDOWN_KIND_COUNT];

/* Bits that tell why a count is an estimate. */
enum {
    ESTIMATE_SAMPLED = 1 << 0,    /* A timer sampled who ran, or functions were sampled. */
    ESTIMATE_POLLED = 1 << 1,     /* It was read from /proc at intervals. */
    ESTIMATE_INCOMPLETE = 1 << 2, /* A part of it may stand under `other`, or be missing. */
    ESTIMATE_UNSCALED = 1 << 3,   /* What it does not cover is under `other`: do not scale it up. */
    ESTIMATE_THROTTLED = 1 << 4,  /* The kernel paused sampling, and the other samples stand in. */
};

/*
 * `covered` is the part of the entry's basis in which the counter counted. For a task, that is CPU
 * time in ns. If it differs from the basis, as under multiplexing, a table scales `count` by their
 * ratio and marks it as an estimate. A counter that an entry lacks was not counted at all.
 */
struct key_count {
    uint32_t counter;   /* an enum key_quantity, or KEY_FIRST_CHANNEL plus a channel's index */
    uint32_t estimates; /* ESTIMATE bits; 0 if the count is exact */
    uint64_t count;     /* raw, as in struct reading */
    uint64_t covered;
    uint64_t samples; /* on which a function's count rests */
};

struct breakdown_entry {
    uint32_t cpu;
    struct key_count *counts; /* in the order of `counter` */
    size_t counter_count;
};

struct breakdown_item {
    struct key key;
    struct breakdown_entry *entries; /* in the order of `cpu` */
    size_t entry_count;
};

/*
 * A breakdown of tasks may have more CPUs and owners than the run measures, because findings name
 * those who disturb it. Tables take only their own CPUs, and the keys for which key_in_scope holds.
 */
struct breakdown {
    enum breakdown_kind kind;
    struct period period;
    uint64_t watched_ns;          /* the part of the period that it covers; normally all */
    struct breakdown_item *items; /* Each key is here once, with the last names that it had. */
    size_t item_count;
};

bool key_in_scope(const struct key *key, enum scope scope);

/* Returns NULL if the entry lacks the counter. */
const struct key_count *breakdown_entry_find(const struct breakdown_entry *entry, uint32_t counter);

/* Returns a count as it is stored, or 0 if the entry lacks it. */
uint64_t breakdown_entry_count(const struct breakdown_entry *entry, uint32_t counter);

/* Copies a breakdown with all its names and counts. */
struct breakdown *breakdown_copy(struct arena *arena, const struct breakdown *original);

/* Those who take every interval of a live run in turn. */
enum breakdown_follower {
    FOLLOWER_RECORDER,
    FOLLOWER_TIMELINE,
    FOLLOWER_COUNT,
};

/*
 * Gives the breakdowns of one history. It holds those of single intervals, and sums of many, so
 * that a long window needs few. A live run keeps only sums of its distant past.
 */
struct breakdown_store {
    /* Returns the end of the newest breakdown of a kind, or 0 if there is none. */
    uint64_t (*newest_ns)(struct breakdown_store *store, enum breakdown_kind kind);
    /*
     * Finds the longest breakdown that starts at `window.from_ns` and ends by `window.to_ns`. If
     * there is none, it finds the shortest of those that end first after `window.from_ns`. It
     * returns a copy in the arena, or NULL if nothing ends after that time.
     */
    const struct breakdown *(*find)(struct breakdown_store *store, struct arena *arena,
                                    enum breakdown_kind kind, struct period window);
    /*
     * Says that a follower has taken all up to the end of a breakdown. However far it then falls
     * behind, `find` gives one that starts there. This is NULL if the store forgets nothing.
     */
    void (*keep_after)(struct breakdown_store *store, enum breakdown_follower follower,
                       enum breakdown_kind kind, uint64_t time_ns);
};
