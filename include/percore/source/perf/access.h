/* Finds out what perf_event_open lets us count, and explains its failures. */
#pragma once

#include "percore/source/perf/event.h"

/* These commands let a user open events. */
#define SET_PARANOID "sudo sysctl kernel.perf_event_paranoid="
#define ADD_CAPABILITY "docker run --cap-add PERFMON ..."

/* The settings that decide whether we may open events. */
struct perf_rights {
    uint64_t capabilities; /* the effective set, as bits */
    bool filtered;         /* by seccomp */
    bool has_level;
    int paranoid_level;
};

struct perf_rights perf_rights_read(struct arena *arena);

/* Returns the cause and the remedy for an open that failed with the errno `cause`. */
struct availability perf_explain(const struct source_context *context,
                                 const struct perf_location *location, int cause);

/* Opens an event, with its leader if it needs one, and closes it again. */
struct availability perf_try_open(const struct source_context *context,
                                  const struct encoding *encoding,
                                  const struct perf_location *location);

/* Tests whether we may count the target at all, in its mode. */
struct availability perf_check_access(const struct source_context *context);

/* Returns how many copies of an event a CPU can count at once. */
size_t perf_free_counters(const struct source_context *context, const struct encoding *encoding,
                          uint32_t cpu);
