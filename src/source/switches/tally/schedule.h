/*
 * Follows the scheduler through the records of all CPUs, which must come in the order of time. It
 * charges time, switches and waiting to the tally, and keeps the task table up to date.
 */
#pragma once

#include "tally.h"

/* Returns the task that ran as the record was written. */
struct task *schedule_follow(struct tally *tally, struct cpu_account *cpu,
                             const struct record *record);

/* Returns the task behind an id in a record of this CPU. It may be `idle` or `other`. */
struct task *schedule_task(struct tally *tally, struct cpu_account *cpu, struct task_id id);

/* Gives the CPU another mode, from a time that its records may not have reached yet. */
void schedule_change_mode(struct cpu_account *cpu, enum cpu_mode mode, uint64_t time_ns);

/* Makes that change, if it is due by this time. */
void schedule_apply_mode(struct tally *tally, struct cpu_account *cpu, uint64_t time_ns);

/* Charges the time until then to whoever runs. */
void schedule_advance(struct tally *tally, struct cpu_account *cpu, uint64_t time_ns);

/* What the CPU did after its last record is unknown, until it writes another. */
void schedule_lose(struct tally *tally, struct cpu_account *cpu);

/* Whether the CPU is in that state. */
bool schedule_is_lost(const struct cpu_account *cpu);
