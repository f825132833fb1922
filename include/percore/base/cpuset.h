/* Sets and ordered lists of Linux CPU numbers. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "percore/base/arena.h"

enum {
    CPU_LIMIT = 8192, /* the largest CONFIG_NR_CPUS that Linux allows */
};

/* This has the layout of the kernel's affinity masks. A zeroed set is empty. */
struct cpuset {
    uint64_t words[CPU_LIMIT / 64];
};

struct cpu_list {
    uint32_t *cpus;
    size_t count;
};

#define CPUSET_EACH(cpu, set) \
    for (uint32_t cpu = cpuset_next(set, 0); (cpu) < CPU_LIMIT; (cpu) = cpuset_next(set, (cpu) + 1))

void cpuset_add(struct cpuset *set, uint32_t cpu);
void cpuset_remove(struct cpuset *set, uint32_t cpu);
bool cpuset_has(const struct cpuset *set, uint32_t cpu);
/* Returns the lowest member that is at least `cpu`, or CPU_LIMIT. */
uint32_t cpuset_next(const struct cpuset *set, uint32_t cpu);
size_t cpuset_count(const struct cpuset *set);
bool cpuset_equal(const struct cpuset *a, const struct cpuset *b);
struct cpuset cpuset_union(const struct cpuset *a, const struct cpuset *b);
struct cpuset cpuset_intersection(const struct cpuset *a, const struct cpuset *b);
struct cpuset cpuset_difference(const struct cpuset *a, const struct cpuset *b);

/* These use the kernel's list format, "0-3,8", which may be empty. Parsing does not allocate. */
bool cpuset_parse(const char *text, struct cpuset *set);
const char *cpuset_format(struct arena *arena, const struct cpuset *set);
/* Parses the kernel's mask format, "00000001,0000000f". */
bool cpuset_parse_mask(const char *text, struct cpuset *set);

struct cpuset cpuset_from_list(const struct cpu_list *list);
struct cpu_list cpuset_to_list(struct arena *arena, const struct cpuset *set);

/* Thread 0 means the calling thread. On failure errno is set. */
bool affinity_get(pid_t thread, struct cpuset *set);
bool affinity_set(pid_t thread, const struct cpuset *set);
