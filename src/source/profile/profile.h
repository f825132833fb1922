/* Gives samples their functions, and sums those of an interval into a breakdown. */
#pragma once

#include "percore/snapshot/breakdown_sum.h"
#include "record.h"
#include "weights.h"

/* Records from all rings, up to a time. A zeroed one is empty. */
struct profile_batch {
    struct arena arena;
    struct profile_record *records; /* on the heap, in the order of each ring */
    size_t record_count;
    uint64_t until_ns;

    /* These are set if the batch ends an interval. */
    struct period period;
    struct sample_weights *weights; /* for each event that ran, in the order of the CPUs */
    size_t weight_count, cpu_count;
    const struct breakdown *tasks; /* It tells whose the threads are; or NULL. */
};

struct profile_settings {
    enum scope scope;
    bool keeps_threads;
    bool loads_kernel; /* at once, so that the loading is not in the profile itself */
    bool hides_tasks;  /* Tasks outside percore's pid namespace have the idle task's id. */
};

struct profile *profile_new(struct profile_settings settings);
void profile_free(struct profile *profile);

/* Sorts the batch. If that ends an interval, it returns the breakdown, which the caller frees. */
struct breakdown_sum *profile_take(struct profile *profile, struct profile_batch *batch);

void profile_batch_free(struct profile_batch *batch);
