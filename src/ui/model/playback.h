/* A file behind the view. Its history's latest snapshot is the one at the playhead. */
#pragma once

#include "percore/snapshot/history.h"

struct store;
struct run;

struct playback {
    struct history history; /* first, so that it converts */
    struct store *store;
    const struct run *run;
    const struct history *shown; /* the run, with one group in every schema */
    const struct schema *schema; /* the run's own, at the playhead */
    uint64_t playhead_ns;
    uint64_t interval_ns; /* about that of the sample at the playhead */
    uint64_t first_interval_ns;
    double speed;

    bool playing;
    uint64_t next_ns, due_ns; /* where the playhead goes next, and when; 0 if not yet planned */
    int signal_fd;
};

/* From here on SIGINT, SIGTERM, SIGHUP and SIGQUIT end the view. */
struct playback *playback_open(struct store *store);
void playback_close(struct playback *playback);

/* Goes to the first interval of a run, and shows its first group. */
void playback_choose_run(struct playback *playback, const struct run *run);

/* Fails if the file has nothing for the group at the playhead. */
bool playback_show(struct playback *playback, const struct group *group, struct error *error);

void playback_move(struct playback *playback, uint64_t time_ns);
void playback_set_speed(struct playback *playback, double speed);
bool playback_is_at_end(const struct playback *playback);

/* As monitor_wait; MONITOR_SAMPLE means that the playhead has moved on. */
uint32_t playback_wait(struct playback *playback, int fd, int timeout_ms);
