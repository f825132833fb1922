/* Plays a file: holds the run and the group that are shown, and times the playhead's steps. */
#pragma once

#include "percore/store/store.h"
#include "playhead.h"

struct playback {
    struct store *store;
    const struct run *run;
    struct history *history;       /* the run, with only the shown group in each schema */
    struct findings_log *findings; /* of the run; it is kept when the group changes */
    bool has_interval;             /* false if the run is one sample, such as a summary */
    uint64_t first_interval_ns;
    uint64_t interval_ns,
        interval_at_ns; /* the last result of playback_interval_ns, and its time */
    double speed;
    uint64_t due_ns; /* the clock time of the next step; 0 if it has to be worked out */
    int signal_fd;
};

/* Starts with the store's first run. From now on SIGINT, SIGTERM, SIGHUP and SIGQUIT are blocked,
 * and playback_wait reports them as MONITOR_ENDED. */
void playback_open(struct playback *playback, struct store *store);
void playback_close(struct playback *playback);

/* These two replace the playback's history. A run starts with its first group. */
void playback_choose_run(struct playback *playback, const struct run *run);
void playback_choose_group(struct playback *playback, const struct group *group);

/* Returns the interval at which the run was sampled around a sample. */
uint64_t playback_interval_ns(struct playback *playback, uint64_t time_ns);

/* Returns the time of the sample that the next frame shows. */
uint64_t playback_next_ns(const struct playback *playback, const struct playhead *playhead);

/* Works like monitor_wait. MONITOR_SAMPLE means that the playhead's next step is due. */
uint32_t playback_wait(struct playback *playback, const struct playhead *playhead, int fd,
                       int timeout_ms);
