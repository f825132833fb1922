/* The scene's window of time. */
#include "shown_table.h"

#include <stdlib.h>
#include <sys/param.h>

static void forget(struct snapshot *snapshot)
{
    snapshot_free(snapshot);
    *snapshot = (struct snapshot){0};
}

/* In a file, a mark may also lie after the group has started anew. */
static bool is_of_another_start(const struct scene *scene, const struct snapshot *mark,
                                const struct bound_group *bound)
{
    return scene->replays && mark->schema &&
           (mark->schema->groups->since_ns != bound->since_ns ||
            mark->schema->groups->group != bound->group);
}

/* Whatever belongs to one group's run goes when another starts. */
static void adopt_group(struct scene *scene, const struct bound_group *bound)
{
    const size_t counts[ROW_KIND_COUNT] = {bound->event_count, bound->metric_count};

    if (bound->group == scene->group && bound->since_ns == scene->since_ns)
        return;
    forget(&scene->start);
    baseline_clear(&scene->baseline);
    if (scene->mark.time_ns < bound->since_ns || is_of_another_start(scene, &scene->mark, bound))
        forget(&scene->mark);
    scene->since_ns = bound->since_ns;
    if (bound->group == scene->group)
        return;
    scene->group = bound->group;
    scene->sort = SORT_NONE;
    scene->chosen_row = 0;
    for (size_t kind = 0; kind < ROW_KIND_COUNT; kind++) {
        free(scene->row_states[kind]);
        scene->row_states[kind] = must_have(calloc(counts[kind] + 1, sizeof(struct row_state)));
    }
}

static void read_previous(struct scene *scene)
{
    const uint64_t time_ns = MAX(scene->current.time_ns, scene->since_ns + 1) - 1;

    scene->history->at(scene->history, time_ns, &scene->previous);
}

static void read_latest(struct scene *scene, const char *name)
{
    scene->history->at(scene->history, HISTORY_LATEST, &scene->current);

    const struct bound_group *const bound = schema_find_group(scene->current.schema, name);

    adopt_group(scene, bound ? bound : &scene->current.schema->groups[0]);
}

void scene_show_group(struct scene *scene, const char *name)
{
    struct snapshot latest = {0};

    scene->history->at(scene->history, HISTORY_LATEST, &latest);

    const struct bound_group *const bound = schema_find_group(latest.schema, name);

    if (!scene->replays)
        scene->paused = scene->paused && bound && bound->since_ns <= scene->previous.time_ns;
    else if (scene_is_marked(scene))
        scene->history->at(scene->history, scene->mark.time_ns, &scene->mark);
    if (scene->paused && !scene->replays) {
        adopt_group(scene, bound);
    } else {
        read_latest(scene, name);
        read_previous(scene);
    }
    snapshot_free(&latest);
    scene_rebuild(scene);
}

void scene_advance(struct scene *scene)
{
    if (scene->paused || scene->history->span(scene->history).newest_ns == scene->current.time_ns)
        return;
    snapshot_swap(&scene->previous, &scene->current);
    read_latest(scene, scene->group->name);
    if (scene->previous.time_ns < scene->since_ns)
        read_previous(scene);
    scene_rebuild(scene);
}

void scene_resume(struct scene *scene)
{
    scene->paused = false;
    scene_show_group(scene, scene->group->name);
}

/* The end of the oldest interval that is left lies after this. */
static uint64_t earliest_ns(const struct scene *scene)
{
    return MAX(scene->replays ? 0 : scene->since_ns,
               scene->history->span(scene->history).oldest_ns);
}

static void go_to(struct scene *scene, uint64_t time_ns)
{
    const struct history *const history = scene->history;

    history->at(history, MAX(time_ns, earliest_ns(scene)), &scene->current);
    if (scene->current.time_ns <= earliest_ns(scene))
        history->next(history, scene->current.time_ns, &scene->current);
    if (scene->replays)
        adopt_group(scene, scene->current.schema->groups);
    read_previous(scene);
}

void scene_seek(struct scene *scene, uint64_t time_ns)
{
    scene->paused = true;
    go_to(scene, time_ns);
    scene_rebuild(scene);
}

void scene_step(struct scene *scene, int direction)
{
    const struct history *const history = scene->history;

    scene->paused = true;
    if (direction < 0 && scene->previous.time_ns > earliest_ns(scene))
        go_to(scene, scene->current.time_ns - 1);
    else if (direction > 0 && history->next(history, scene->current.time_ns, &scene->current))
        go_to(scene, scene->current.time_ns);
    scene_rebuild(scene);
}

void scene_set_mark(struct scene *scene, bool marked)
{
    scene->range_ended = false;
    if (marked)
        snapshot_copy(&scene->mark, &scene->current);
    else
        forget(&scene->mark);
    scene_rebuild(scene);
}

bool scene_is_marked(const struct scene *scene)
{
    return scene->mark.schema;
}

bool scene_is_waiting(const struct scene *scene)
{
    return scene->previous.time_ns == scene->current.time_ns;
}

struct window scene_window(struct scene *scene)
{
    const struct snapshot *const mark = &scene->mark, *const current = &scene->current;

    if (scene_is_marked(scene) && mark->time_ns != current->time_ns)
        return mark->time_ns < current->time_ns ? (struct window){mark, current}
                                                : (struct window){current, mark};
    if (!scene->cumulative)
        return (struct window){&scene->previous, current};
    if (!scene->start.schema)
        scene->history->at(scene->history, scene->since_ns, &scene->start);
    return (struct window){&scene->start, current};
}

void scene_set_baseline(struct scene *scene)
{
    const struct window window = scene_window(scene);

    baseline_set(&scene->baseline, window.from, window.to);
    scene_rebuild(scene);
}

void scene_free(struct scene *scene)
{
    snapshot_free(&scene->previous);
    snapshot_free(&scene->current);
    snapshot_free(&scene->start);
    snapshot_free(&scene->mark);
    baseline_clear(&scene->baseline);
    trend_clear(&scene->trend);
    for (size_t kind = 0; kind < ROW_KIND_COUNT; kind++)
        free(scene->row_states[kind]);
    arena_free(&scene->findings.arena);
    arena_free(&scene->arena);
}
