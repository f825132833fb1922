#include "playback.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "interval.h"
#include "percore/base/number.h"
#include "percore/metric/findings/findings.h"
#include "percore/monitor/monitor.h"

#define FRAME_NS (100 * NS_PER_MS)
/* No frame stays longer than this, however long its interval was. */
#define LONGEST_FRAME_NS (2 * NS_PER_S)

void playback_open(struct playback *playback, struct store *store)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(ending); i++)
        sigaddset(&set, ending[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    *playback =
        (struct playback){.store = store, .speed = 1, .signal_fd = signalfd(-1, &set, SFD_CLOEXEC)};
    playback_choose_run(playback, store->runs);
}

void playback_close(struct playback *playback)
{
    if (playback->signal_fd >= 0)
        close(playback->signal_fd);
    findings_log_free(playback->findings);
}

uint64_t playback_interval_ns(struct playback *playback, uint64_t time_ns)
{
    if (!playback->interval_ns || playback->interval_at_ns != time_ns)
        playback->interval_ns = interval_around_ns(playback->run->history, time_ns);
    playback->interval_at_ns = time_ns;
    return playback->interval_ns;
}

void playback_choose_group(struct playback *playback, const struct group *group)
{
    playback->history = store_regroup(playback->store, playback->run, group);
    playback->history->findings = playback->findings;
}

void playback_choose_run(struct playback *playback, const struct run *run)
{
    struct snapshot first = {0};

    run->history->at(run->history, 0, &first);
    run->history->next(run->history, first.time_ns, &first);
    findings_log_free(playback->findings);
    playback->findings = findings_log_new(FINDINGS_ON_DEMAND);
    playback->run = run;
    playback_choose_group(playback, first.schema->groups[0].group);
    playback->interval_ns = 0;
    playback->first_interval_ns = playback_interval_ns(playback, first.time_ns);
    playback->has_interval = first.time_ns < run->history->span(run->history).newest_ns;
    playback->due_ns = 0;
    snapshot_free(&first);
}

/* As in a live run, one frame covers all the samples that come within a frame's time. */
uint64_t playback_next_ns(const struct playback *playback, const struct playhead *playhead)
{
    const struct history *const history = playhead->history;
    const uint64_t step_ns = (uint64_t)(playback->speed * FRAME_NS);
    struct snapshot snapshot = {0};

    history->at(history, playhead->current.time_ns + step_ns + step_ns / 32, &snapshot);
    if (snapshot.time_ns <= playhead->current.time_ns)
        history->next(history, playhead->current.time_ns, &snapshot);

    const uint64_t next_ns = snapshot.time_ns;

    snapshot_free(&snapshot);
    return next_ns;
}

uint32_t playback_wait(struct playback *playback, const struct playhead *playhead, int fd,
                       int timeout_ms)
{
    const uint64_t now_ns = clock_now_ns();
    struct pollfd fds[] = {{fd, POLLIN, 0}, {playback->signal_fd, POLLIN, 0}};

    if (playhead->paused) {
        playback->due_ns = 0;
    } else if (!playback->due_ns) {
        const double step_ns =
            (double)(playback_next_ns(playback, playhead) - playhead->current.time_ns);

        playback->due_ns = now_ns + (uint64_t)fmin(step_ns / playback->speed, LONGEST_FRAME_NS);
    }

    const int frame_ms = (int)howmany(MAX(playback->due_ns, now_ns) - now_ns, NS_PER_MS);

    poll(fds, COUNT_OF(fds), playhead->paused ? timeout_ms : MIN(timeout_ms, frame_ms));
    if (fds[1].revents)
        return MONITOR_ENDED;
    if (fds[0].revents)
        return fds[0].revents & ~POLLIN ? MONITOR_HANGUP : MONITOR_INPUT;
    if (playhead->paused || clock_now_ns() < playback->due_ns)
        return 0;
    playback->due_ns = 0;
    return MONITOR_SAMPLE;
}
