/* The open groups of one CPU or uncore domain. They are started, read and lost together. */
#pragma once

#include "group.h"
#include "percore/source/perf/tap.h"

struct counter_set {
    struct arena arena;
    size_t users;       /* The readers of two plans share a set that still works. */
    atomic_bool broken; /* The next plan must open it again. */
    bool dithers;
    struct open_location *locations; /* one for each thread or box */
    size_t location_count;
};

struct counter_set *counter_set_new(void);
void counter_set_release(struct counter_set *set);

/*
 * Opens the groups, which must outlive the set, at one location. Their counts go to `cpu`'s
 * readings. On failure nothing of this call stays open, and errno is set.
 */
bool counter_set_add(struct counter_set *set, const struct perf_group_list *groups, enum mode mode,
                     const struct perf_location *where, uint32_t cpu);

void counter_set_start(struct counter_set *set);
void counter_set_stop(const struct counter_set *set);
void counter_set_dither(const struct counter_set *set, bool on);
void counter_set_read(struct counter_set *set, struct read_context *context);

void counter_set_list_taps(const struct counter_set *set, struct arena *arena,
                           struct perf_tap_list *list);
void counter_set_hold(const struct counter_set *set);
