#include "pause.h"

#include <stdlib.h>
#include <string.h>

#include "percore/base/heap.h"
#include "percore/base/number.h"

/* Cold caches and traps to a hypervisor slow a read by less than this. */
#define SHORTEST_PAUSE_NS (100 * NS_PER_US)

void pause_init(struct pause *pause, const struct perf_tap *tap)
{
    *pause = (struct pause){.tap = tap};
    pause->joined = must_have(calloc(tap->member_count + 1, sizeof(*pause->joined)));
    pause->places = must_have(calloc(2 * tap->member_count, sizeof(*pause->places)));
}

void pause_free(const struct pause *pause)
{
    free(pause->joined);
    free(pause->places);
}

/* The kernel takes the running time before any value, and the clock after the tap's members. */
uint64_t pause_detect(struct pause *pause, const struct perf_values *sample)
{
    const int64_t lag_ns = (int64_t)(sample->values[pause->tap->member_count] - sample->running_ns);
    const int64_t pause_ns = pause->has_lag ? lag_ns - pause->lag_ns : 0;

    pause->has_lag = true;
    pause->lag_ns = lag_ns;
    return pause_ns >= (int64_t)SHORTEST_PAUSE_NS ? (uint64_t)pause_ns : 0;
}

struct group_gain pause_join(struct pause *pause, struct group_gain *gain, struct task *task,
                             uint64_t own_ns)
{
    const size_t count = gain->member_count;
    size_t *const joined_places = pause->places, *const rest_places = pause->places + count;
    struct group_gain joined = *gain;

    for (size_t i = 0; i < count; i++) {
        joined_places[i] = pause->tap->counts_in_pause[i] ? gain->places[i] : 0;
        rest_places[i] = pause->tap->counts_in_pause[i] ? 0 : gain->places[i];
    }
    for (size_t i = 0; i <= count; i++)
        pause->joined[i] += gain->values[i];
    if (own_ns > pause->longest_ns) {
        pause->longest = task;
        pause->longest_ns = own_ns;
    }
    pause->is_open = true;
    gain->places = rest_places;
    joined.values = pause->joined;
    joined.places = joined_places;
    return joined;
}

void pause_close(struct pause *pause)
{
    memset(pause->joined, 0, (pause->tap->member_count + 1) * sizeof(*pause->joined));
    pause->is_open = false;
    pause->longest = NULL;
    pause->longest_ns = 0;
}
