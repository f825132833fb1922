#include "playhead.h"

#include <sys/param.h>

const struct bound_group *playhead_group(const struct playhead *playhead, const char *group)
{
    return schema_find_group(playhead->current.schema, group) ?: playhead->current.schema->groups;
}

/* Returns the start of the oldest interval that can be shown. In a file the playhead may go back
 * before the group's start, because the group can have been counted earlier too. */
static uint64_t earliest_ns(const struct playhead *playhead, const char *group)
{
    const uint64_t oldest_ns = playhead->history->span(playhead->history).oldest_ns;

    if (playhead->in_file || !playhead->current.schema)
        return oldest_ns;
    return MAX(oldest_ns, playhead_group(playhead, group)->since_ns);
}

static void read_previous(struct playhead *playhead, const char *group)
{
    const uint64_t since_ns = playhead_group(playhead, group)->since_ns;

    playhead->history->at(playhead->history, MAX(playhead->current.time_ns, since_ns + 1) - 1,
                          &playhead->previous);
}

void playhead_move(struct playhead *playhead, const char *group, uint64_t time_ns)
{
    const struct history *const history = playhead->history;
    const uint64_t start_ns = earliest_ns(playhead, group);

    history->at(history, MAX(time_ns, start_ns), &playhead->current);
    if (playhead->current.time_ns <= start_ns)
        history->next(history, playhead->current.time_ns, &playhead->current);
    read_previous(playhead, group);
    playhead->paused |= playhead->in_file && playhead_is_at_end(playhead);
}

void playhead_step(struct playhead *playhead, const char *group, int direction)
{
    const struct history *const history = playhead->history;

    if (direction < 0 && playhead->previous.time_ns > earliest_ns(playhead, group))
        playhead_move(playhead, group, playhead->current.time_ns - 1);
    else if (direction > 0 && history->next(history, playhead->current.time_ns, &playhead->current))
        read_previous(playhead, group);
}

void playhead_advance(struct playhead *playhead, const char *group, uint64_t time_ns)
{
    snapshot_swap(&playhead->previous, &playhead->current);
    playhead->history->at(playhead->history, time_ns, &playhead->current);
    if (playhead->previous.time_ns < playhead_group(playhead, group)->since_ns)
        read_previous(playhead, group);
    playhead->paused |= playhead->in_file && playhead_is_at_end(playhead);
}

uint64_t playhead_newest_ns(const struct playhead *playhead)
{
    return playhead->history->span(playhead->history).newest_ns;
}

bool playhead_is_at_end(const struct playhead *playhead)
{
    return playhead->current.time_ns >= playhead_newest_ns(playhead);
}

bool playhead_is_waiting(const struct playhead *playhead)
{
    return playhead->previous.time_ns == playhead->current.time_ns;
}
