/* Describes the machine: its CPUs, their topology and their core types. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "percore/base/arena.h"
#include "percore/base/cpuset.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"
#define NO_NODE UINT32_MAX

enum {
    CORE_TYPE_LIMIT = 64
};

/* The part of the machine that a quantity belongs to, narrowest first. */
enum domain {
    DOMAIN_CPU,
    DOMAIN_CORE,
    DOMAIN_CACHE,
    DOMAIN_PACKAGE,
    DOMAIN_MACHINE,
    DOMAIN_COUNT,
};

extern const char *const domain_names[DOMAIN_COUNT];

enum vendor {
    VENDOR_OTHER,
    VENDOR_INTEL,
    VENDOR_AMD,
    VENDOR_ARM, /* any core of the Arm architecture, whoever made it */
};

struct cpu {
    const char *governor; /* the cpufreq governor when the CPU was first seen, or NULL */
    bool known; /* It has been online. Until then it is alone in each domain, and its ids are 0. */
    uint32_t package_id, die, cluster, core_id; /* as in the CPU's topology/ folder */
    uint32_t socket; /* its package_id, unless another package has that too */
    uint32_t core;   /* its core_id, unless another core of the socket has that too */
    uint32_t cache;  /* the last-level cache, numbered from 0 across the machine */
    uint32_t node;   /* NO_NODE if none of the machine's nodes lists it */
    uint32_t type;   /* index into machine.core_types */
    /* For each domain, which core, cache and so on the CPU is in, as a number below cpu_limit. */
    uint32_t instance[DOMAIN_COUNT];
};

/* The CPUs that have one design and one core PMU. */
struct core_type {
    const char *name; /* "P", "E", "E2" and so on; "all" if the machine has one type */
    const char *pmu;  /* its sysfs name, or NULL without a PMU */
    /* The model, as in mapfile.csv: "GenuineIntel-6-3C-3", or the MIDR "0x00000000410fd0c0". */
    const char *key;
    int64_t design;   /* Tells types with one PMU apart: Arm's MIDR, or Intel's L1D size in KiB. */
    int64_t strength; /* It is higher for the faster types of one machine. */
    bool has_unknown_codes; /* It may be an E-core, whose event codes differ from the model's. */
};

/* In a container, lxcfs replaces some of the kernel's files by ones that renumber the CPUs. */
struct lxcfs {
    bool covers_online, covers_stat;
};

struct machine {
    const char *host;
    const char *name; /* the CPU's brand */
    enum vendor vendor;
    uint32_t family, model, stepping; /* x86 */
    bool virtual_machine;
    bool has_aperf; /* x86's APERF and MPERF, from which the kernel measures the clock */
    struct lxcfs lxcfs;
    bool smt; /* Some core runs several threads. */
    uint32_t socket_count, node_count;

    struct cpu *cpus;   /* by Linux CPU number */
    uint32_t cpu_limit; /* one above the highest possible number */
    struct cpuset present, online;
    struct cpuset isolated; /* the CPUs of isolcpus and nohz_full */
    struct cpuset allowed;  /* the online CPUs of our cpuset, isolated ones too */

    struct core_type *core_types;
    size_t core_type_count;
};

/*
 * Reads the machine. The CPUs and core types of `earlier`, which may be NULL, keep their data and
 * their indexes, so that going offline loses nothing.
 */
const struct machine *machine_read(struct arena *arena, const struct machine *earlier,
                                   struct error *error);

/* Whether the CPU is of Intel's family 6 and one of `models`, which has a byte for each model. */
bool machine_is_intel_model(const struct machine *machine, const char *models);

/* The file that tells which CPUs are online, and its parser, which does not allocate. */
const char *machine_online_path(const struct machine *machine);
bool machine_parse_online(const struct machine *machine, const char *text, struct cpuset *online);

/* Returns the CPUs that are online now, or machine->online if that file cannot be read. */
struct cpuset machine_online_now(const struct machine *machine);

/* Returns the CPUs of machine->online that are still online. */
struct cpuset machine_still_online(const struct machine *machine);

/* Returns the known CPUs that are in the same core, cache or other domain as `cpu`. */
struct cpuset machine_domain_cpus(const struct machine *machine, enum domain domain, uint32_t cpu);
