/* The moment of a history that is on screen, in a live run and in a file alike. Functions take the
 * name of the shown group, because no interval may begin before that group started counting. */
#pragma once

#include "percore/snapshot/history.h"

struct playhead {
    const struct history *history;
    bool in_file; /* each schema has the shown group alone, and the playhead pauses at the end */
    bool paused;
    struct snapshot previous, current; /* the interval that ends at the playhead */
};

/* Returns the named group of the schema at the playhead, or else that schema's first group. */
const struct bound_group *playhead_group(const struct playhead *playhead, const char *group);

/* Goes to the newest sample at or before a time, or else to the end of the oldest interval. */
void playhead_move(struct playhead *playhead, const char *group, uint64_t time_ns);

/* Goes one sample forward or back, if there is one. Direction 0 stays. */
void playhead_step(struct playhead *playhead, const char *group, int direction);

/* Goes forward to a time. The new interval covers all the samples on the way. */
void playhead_advance(struct playhead *playhead, const char *group, uint64_t time_ns);

uint64_t playhead_newest_ns(const struct playhead *playhead);
bool playhead_is_at_end(const struct playhead *playhead);

/* Returns true until the group's first interval has ended. */
bool playhead_is_waiting(const struct playhead *playhead);
