/*
 * Culprits are the keys that caused a finding. A list of them covers one step or many, and has a
 * bounded length. It is one block of memory for free(), and never changes. NULL is the empty list.
 */
#pragma once

#include "percore/base/arena.h"
#include "percore/snapshot/key.h"

enum {
    MOST_CULPRITS = 16,
    /* A sentence names no more than this. More threads become their process, and so on. */
    MOST_NAMED = 5,
    /* A key is a bystander if another weighs this many times as much. */
    BYSTANDER_RATIO = 10,
    CULPRIT_VALUE_COUNT = 2,
    LONGEST_CULPRIT_NAME = 1024,
};

struct culprit {
    struct key key;     /* A task has no cgroup here, and no key has an owner. */
    uint64_t weight_ns; /* Its part of the effect. */
    uint64_t credit_ns; /* What is left of that to keep its place in a full list. */
    double lowest[CULPRIT_VALUE_COUNT], highest[CULPRIT_VALUE_COUNT]; /* NaN if never known. */
};

struct culprits {
    uint64_t known_ns; /* The length of the steps whose culprits are known. */
    size_t met_count;  /* There were at least this many, including those that found no room. */
    size_t count;
    struct culprit items[]; /* The heaviest first. */
};

/* Copies the items that deserve a place, with their names. It reorders `items`. */
struct culprits *culprits_new(struct culprit *items, size_t count, size_t met_count,
                              uint64_t known_ns);

/* Replaces a list with one that also covers the steps of a later list. */
void culprits_append(struct culprits **sum, const struct culprits *later);

/* Returns the key of a task's thread, process or command. A key that is wider already stays. */
struct key culprit_key_as(struct key key, enum key_kind kind);
