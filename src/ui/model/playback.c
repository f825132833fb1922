#include "playback.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "percore/base/number.h"
#include "percore/metric/findings/findings.h"
#include "percore/monitor/monitor.h"
#include "percore/store/store.h"

#define FRAME_NS (100 * NS_PER_MS)
/* However long an interval was, its frame comes this soon. */
#define LONGEST_FRAME_NS (2 * NS_PER_S)

static const struct history *shown_of(const struct history *history)
{
    return ((const struct playback *)history)->shown;
}

static struct history_span span(const struct history *history)
{
    return shown_of(history)->span(shown_of(history));
}

static void at(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct playback *const playback = (const struct playback *)history;

    playback->shown->at(playback->shown,
                        time_ns == HISTORY_LATEST ? playback->playhead_ns : time_ns, snapshot);
}

static bool next(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    return shown_of(history)->next(shown_of(history), time_ns, snapshot);
}

struct playback *playback_open(struct store *store)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct playback *const playback = must_have(calloc(1, sizeof(*playback)));
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(ending); i++)
        sigaddset(&set, ending[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    *playback = (struct playback){
        .history = {.span = span, .at = at, .next = next},
        .store = store,
        .speed = 1,
        .signal_fd = signalfd(-1, &set, SFD_CLOEXEC),
    };
    playback_choose_run(playback, store->runs);
    return playback;
}

void playback_close(struct playback *playback)
{
    if (playback && playback->signal_fd >= 0)
        close(playback->signal_fd);
    if (playback)
        findings_log_free(playback->history.findings);
    free(playback);
}

/* Samples come a little early or late, which two digits hide. */
static uint64_t round_interval(uint64_t interval_ns)
{
    uint64_t unit_ns = 1;

    while (interval_ns / unit_ns >= 100)
        unit_ns *= 10;
    return (interval_ns + unit_ns / 2) / unit_ns * unit_ns;
}

void playback_move(struct playback *playback, uint64_t time_ns)
{
    const struct history *const history = playback->run->history;
    struct snapshot snapshot = {0};

    history->at(history, time_ns, &snapshot);
    if (snapshot.time_ns == history->span(history).oldest_ns)
        history->next(history, snapshot.time_ns, &snapshot);
    playback->schema = snapshot.schema;
    playback->playhead_ns = snapshot.time_ns;
    playback->due_ns = 0;
    history->at(history, MAX(snapshot.time_ns, 1) - 1, &snapshot);
    playback->interval_ns = round_interval(playback->playhead_ns - snapshot.time_ns);
    snapshot_free(&snapshot);
}

void playback_choose_run(struct playback *playback, const struct run *run)
{
    playback->run = run;
    findings_log_free(playback->history.findings);
    playback->history.findings = findings_log_new(FINDINGS_ON_DEMAND);
    playback->history.digests = run->history->digests;
    playback_move(playback, 0);
    playback->first_interval_ns = playback->interval_ns;
    playback->shown = store_regroup(playback->store, run, playback->schema->groups[0].group);
}

bool playback_show(struct playback *playback, const struct group *group, struct error *error)
{
    if (!store_has_events(playback->store, playback->run, group, playback->playhead_ns, error))
        return false;
    playback->shown = store_regroup(playback->store, playback->run, group);
    return true;
}

void playback_set_speed(struct playback *playback, double speed)
{
    playback->speed = speed;
    playback->due_ns = 0;
}

bool playback_is_at_end(const struct playback *playback)
{
    return playback->playhead_ns >= span(&playback->history).newest_ns;
}

/* As in a live run, a frame folds the samples that come faster than frames do. */
static void plan_frame(struct playback *playback)
{
    const struct history *const history = playback->shown;
    const uint64_t stride_ns = (uint64_t)(playback->speed * FRAME_NS);
    struct snapshot snapshot = {0};

    history->at(history, playback->playhead_ns + stride_ns + stride_ns / 32, &snapshot);
    if (snapshot.time_ns <= playback->playhead_ns)
        history->next(history, playback->playhead_ns, &snapshot);
    playback->next_ns = snapshot.time_ns;
    playback->due_ns =
        clock_now_ns() +
        (uint64_t)fmin((double)(snapshot.time_ns - playback->playhead_ns) / playback->speed,
                       LONGEST_FRAME_NS);
    snapshot_free(&snapshot);
}

uint32_t playback_wait(struct playback *playback, int fd, int timeout_ms)
{
    const bool moving = playback->playing && !playback_is_at_end(playback);
    struct pollfd fds[] = {{fd, POLLIN, 0}, {playback->signal_fd, POLLIN, 0}};

    if (!moving)
        playback->due_ns = 0;
    else if (!playback->due_ns)
        plan_frame(playback);

    const uint64_t now_ns = clock_now_ns();
    const int frame_ms = (int)howmany(MAX(playback->due_ns, now_ns) - now_ns, NS_PER_MS);

    poll(fds, COUNT_OF(fds), moving ? MIN(timeout_ms, frame_ms) : timeout_ms);
    if (fds[1].revents)
        return MONITOR_ENDED;
    if (fds[0].revents)
        return fds[0].revents & ~POLLIN ? MONITOR_HANGUP : MONITOR_INPUT;
    if (!moving || clock_now_ns() < playback->due_ns)
        return 0;
    playback_move(playback, playback->next_ns);
    return MONITOR_SAMPLE;
}
