/* What the sources share. */
#pragma once

#include "percore/base/number.h"
#include "percore/source/sources.h"

#define PROC_TICK_S ((double)TICK_NS / NS_PER_S)
/* Over fewer ticks, a share of time says next to nothing. */
#define PROC_SHORTEST_PERIOD_NS (50 * NS_PER_MS)

/* What a process or cgroup does after its last read is lost with it. */
#define TASK_LONGEST_PERIOD_NS (NS_PER_S / 4)

/* The quickest energy counters wrap in about a minute, at a kilowatt. */
#define ENERGY_LONGEST_PERIOD_NS NS_PER_S

#define SYSROOT_OPENS_NOTHING "--sysroot opens no counters or devices"

#define QUANTITIES(table) .quantities = (table), .quantity_count = COUNT_OF(table)

static const struct availability availability_present = {.absence = PRESENT};
static const struct remedy remedy_sudo = {"use sudo", "sudo percore"};

struct availability availability_unsupported(const char *cause);
struct availability availability_denied(const char *cause, struct remedy remedy);
struct availability availability_passive(void);

/* `release` is written as in "5.19". */
bool kernel_is_at_least(const char *release);

/* Whether an errno means that rights are missing. */
bool is_refusal(int cause);

/* A level is kept as its integral over microseconds. */
void reading_add_level(struct reading *total, uint64_t level, uint64_t elapsed_ns);

bool read_saw_hotplug(const struct read_context *context, uint32_t cpu);

/* The online CPU of `cpu`'s domain that is best interrupted; CPU_LIMIT if there is none. */
uint32_t quietest_cpu(const struct source_context *context, enum domain domain, uint32_t cpu);

/* One measured, online CPU for each of the request's readings that fall to the order's share. */
struct cpuset request_cpus(const struct open_context *context, const struct request *request);
