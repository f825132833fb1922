/* Constants and helpers that several sources use. */
#pragma once

#include "percore/base/number.h"
#include "percore/source/sources.h"

#define PROC_TICK_S ((double)TICK_NS / NS_PER_S)
/* A shorter period has too few ticks to give a useful share of time. */
#define PROC_SHORTEST_PERIOD_NS (50 * NS_PER_MS)
/* When a process or cgroup ends, what it did since the last read is lost. */
#define TASK_LONGEST_PERIOD_NS (NS_PER_S / 4)
/* The quickest energy counters wrap in about a minute, at a kilowatt. */
#define ENERGY_LONGEST_PERIOD_NS NS_PER_S

#define SYSROOT_OPENS_NOTHING "--sysroot opens no counters or devices"

#define QUANTITIES(table) .quantities = (table), .quantity_count = COUNT_OF(table)

static const struct remedy remedy_sudo = {"use sudo", "sudo percore"};
static const struct availability availability_present = {.absence = PRESENT};
static const struct availability availability_passive = {
    ABSENT_DENIED, "reading it interrupts a measured CPU", {.advice = "leave out --passive"}};

struct availability availability_unsupported(const char *cause);
struct availability availability_denied(const char *cause, struct remedy remedy);

/* Returns whether --passive forbids interrupting the CPU. */
bool passive_forbids(const struct source_context *context, uint32_t cpu);

/* Takes a release such as "5.19". */
bool kernel_is_at_least(const char *release);

/* Returns whether an errno means that rights are missing. */
bool is_refusal(int cause);

/* Adds a level that held for some time. A reading keeps its integral over microseconds. */
void reading_add_level(struct reading *total, uint64_t level, uint64_t elapsed_ns);

/* Remembers how long one kind of read takes. It starts zeroed. */
struct read_timer {
    uint64_t usual_ns;
    uint32_t repeats;
};

/*
 * Ends the timing of a read that began at `*now_ns`, and sets that to the present. Returns true if
 * the read took much longer than usual. The thread was then paused, perhaps between taking the
 * count and reading the clock, which would spoil a rate. So the caller reads again.
 */
bool read_was_paused(struct read_timer *timer, uint64_t *now_ns);

bool read_saw_hotplug(const struct read_context *context, uint32_t cpu);

/* Returns one measured, online CPU for each of the request's readings in the context's shard. */
struct cpuset request_cpus(const struct open_context *context, const struct request *request);
