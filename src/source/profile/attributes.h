/* Chooses which events are sampled, and how they are opened. */
#pragma once

#include "percore/source/perf/event.h"
#include "percore/source/tracker.h"

/* The `counter` of the event that reports forks, execs and mappings. */
#define SIDE_BAND UINT32_MAX

/* What a read of a sampled event returns. */
struct sampled_values {
    uint64_t count, running_ns;
};

struct channel_list {
    uint32_t *channels;
    size_t count;
};

/* Lists the channels of the shown groups that are perf events of a CPU, and no clocks. */
struct channel_list channels_to_sample(struct arena *arena, const struct tracker_context *context,
                                       uint32_t cpu);

/* Returns the attributes of an event that only holds a ring. */
struct perf_event_attr ring_attributes(void);

/* Asks for the most that may work. `counter` is KEY_TIME_NS, SIDE_BAND or that of a channel. */
struct perf_event_attr sampled_attributes(const struct tracker_context *context, uint32_t counter,
                                          const struct perf_location *location,
                                          uint32_t frequency_hz);

/* Changes attributes that were refused to the next best. Returns false if there are none. */
bool attributes_ask_less(struct perf_event_attr *attr, enum mode run_mode);
