#include "key_state.h"

#include <stdlib.h>

bool keys_hide_others(const struct key_query *query)
{
    return query->listing.of_workload && query->by != BY_FUNCTION;
}

bool key_line_is_named(const struct key_line *line)
{
    return line->key->kind != KEY_OTHER && line->key->kind != KEY_IDLE;
}

void taken_window_free(struct taken_window *taken)
{
    key_window_free(&taken->window);
    arena_free(&taken->arena);
    *taken = (struct taken_window){0};
}

void taken_windows_free(struct taken_windows *windows)
{
    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        taken_window_free(&windows->taken[kind]);
    long_sum_free(&windows->long_sum);
    *windows = (struct taken_windows){0};
}

void keys_free(struct shown_keys *keys)
{
    arena_free(&keys->kept.arena);
    arena_free(&keys->shown.arena);
    free(keys->shown.states);
    *keys = (struct shown_keys){0};
}

void who_free(struct who *who)
{
    while (who->point_count)
        free(who->points[--who->point_count]);
    free(who->threads);
    *who = (struct who){0};
}
