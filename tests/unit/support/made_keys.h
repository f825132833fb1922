/*
 * Gives a made run (made_run.h) breakdowns. Count with made_key_count or made_key_ran, and end each
 * interval with made_key_tick. Use made_keys_setup and made_keys_teardown; the state is a made_run.
 */
#pragma once

#include "made_run.h"
#include "percore/metric/table_keys.h"

int made_keys_setup(void **state);
int made_keys_teardown(void **state);

/* Binds the text of a group file to the run's events, in place of made_metric. Others are absent.
 */
void made_group(struct made_run *run, const char *text);

/* The ids are also the serials. The owner is OWNER_OTHERS, and the cgroup is "/". */
struct key made_thread(const char *name, int32_t tid, const char *command, int32_t pid);
struct key made_irq(enum key_kind kind, const char *name);
struct key made_cgroup(const char *path);

/*
 * Adds a count to the present interval. The key tells the kind of breakdown, except that the counts
 * of quotas and pressure go to that of cgroups. Their CPU is NO_CPU.
 */
void made_key_count(struct made_run *run, struct key key, uint32_t cpu, struct key_count count);

/* Adds CPU time, and a time of waiting that covers it. */
void made_key_ran(struct made_run *run, struct key key, uint32_t cpu, double time_s, double wait_s);

/* Works like made_tick, and ends a breakdown of each kind that has ever had a count. */
void made_key_tick(struct made_run *run, double seconds);

struct table *made_key_table(struct made_run *run, double from_s, double to_s,
                             struct key_table_request request);
