/* A run on a made-up machine, whose snapshots a test fills in by hand. */
#pragma once

#include "percore/metric/table.h"
#include "percore/snapshot/ring.h"

enum {
    MADE_CPU_COUNT = 8, /* 2 sockets of 2 cores; siblings are 0-1, 2-3 and so on */
    MADE_MOST_EVENTS = 24,
};

struct made_run {
    struct arena arena;
    struct machine machine;
    struct schema schema;
    struct bound_group group; /* also the evidence */
    struct channel channels[MADE_MOST_EVENTS];
    struct bound_event events[MADE_MOST_EVENTS];
    struct bound_metric metrics[MADE_MOST_EVENTS];
    struct binding bindings[MADE_MOST_EVENTS][2];
    struct cpuset offline;
    struct snapshot now;
    struct ring *ring;
    size_t ring_bytes;      /* may be changed before the first count or tick */
    struct made_keys *keys; /* see made_keys.h */
};

/* Setup and teardown for cmocka. Every CPU is measured, and all are of core type 0 of 2. */
int made_run_setup(void **state);
int made_run_teardown(void **state);

/* Events and metrics come before the first count or tick. Returns the event's index. */
size_t made_event(struct made_run *run, const char *name, enum domain domain,
                  enum aggregation aggregation);
void made_metric(struct made_run *run, const char *name, const char *formula);

/* Takes the first snapshot. The first count or tick does so by itself. */
void made_start(struct made_run *run);

uint64_t made_ns(double seconds);

/* One read of a counter, which is watched for `enabled_s`. */
void made_count(struct made_run *run, size_t event, uint32_t cpu, double count, double enabled_s,
                double running_s);

/* Lets time pass, and takes a snapshot. */
void made_tick(struct made_run *run, double seconds);

/* From here on each tick fills a log of findings, as in a live run. */
void made_follow(struct made_run *run);

struct table *made_table(struct made_run *run, double from_s, double to_s, enum by by);
