/*
 * Follows the scheduler through the records of all CPUs, which must come in the order of time. It
 * charges time, switches and waiting to the accounting, and keeps the task table up to date.
 */
#pragma once

#include "accounting.h"

/* Returns the task that ran as the record was written. */
struct task *schedule_follow(struct accounting *accounting, struct cpu_account *cpu,
                             const struct record *record);

/* Returns the task behind an id in a record of this CPU. It may be `idle` or `other`. */
struct task *schedule_task(struct accounting *accounting, struct cpu_account *cpu,
                           struct task_id id);

/* Gives the CPU another mode, from a time that its records may not have reached yet. */
void schedule_change_mode(struct cpu_account *cpu, enum cpu_mode mode, uint64_t time_ns);

/* Makes that change, if it is due by this time. */
void schedule_apply_mode(struct accounting *accounting, struct cpu_account *cpu, uint64_t time_ns);

/* Charges the time until then to whoever runs. */
void schedule_advance(struct accounting *accounting, struct cpu_account *cpu, uint64_t time_ns);

/* What the CPU did after its last record is unknown, until it writes another. */
void schedule_lose(struct accounting *accounting, struct cpu_account *cpu);

/* Whether the CPU is in that state. */
bool schedule_is_lost(const struct cpu_account *cpu);
