/* Describes groups of perf events, which the kernel schedules as a whole. */
#pragma once

#include "percore/source/perf/event.h"

struct perf_member {
    const struct encoding *encoding; /* Its address identifies the event. */
    const struct request *request;   /* NULL for a helper, such as a leader or a dummy */
    size_t event;                    /* its index in the `events` of a perf_group_list */
};

struct perf_group {
    struct perf_member *members; /* The leader comes first. */
    size_t count;
    bool multiplexed; /* It shares the counters with other groups of its PMU. */
    /*
     * The group is a copy that is switched on and off at random. That varies the length of the
     * kernel's rotation, so that no periodic load stays in step with it.
     */
    bool dithers;
};

/* The groups that are opened at one location. An event may be a member of several. */
struct perf_group_list {
    struct perf_group *groups;
    size_t count;
    struct scaled_event *events; /* Each event appears once, after those that scale it. */
    size_t event_count;
};

void perf_group_append(struct arena *arena, struct perf_group *group, struct perf_member member);
bool perf_group_has(const struct perf_group *group, const struct encoding *encoding);

/* Opens the members in order, up to the first failure. Returns how many `fds` it has filled. */
size_t perf_group_open(const struct perf_group *group, enum mode mode,
                       const struct perf_location *location, int *fds);

/* Returns how many members of `b` are also in `a`. */
size_t perf_group_overlap(const struct perf_group *a, const struct perf_group *b);

/* Returns whether a single group of the list has all these members. */
bool perf_groups_cover(const struct perf_group_list *list, const struct perf_group *members);
