/* Parses the CPU expressions of -c and -C. doc/cpu-expressions.md gives the grammar. */
#pragma once

#include "percore/base/cpuset.h"
#include "percore/machine/machine.h"

/* Lists the CPUs in the order given. A CPU that does not exist or is named twice is an error. */
bool cpu_expression_parse(struct arena *arena, const struct machine *machine, const char *text,
                          struct cpu_list *list, struct error *error);

/* LIKWID's letters for its affinity domains: machine, socket, die, last-level cache, NUMA node. */
#define CPU_DOMAIN_KINDS "NSDCM"

struct cpu_domain {
    const char *name;     /* such as "S1" */
    struct cpu_list cpus; /* its CPUs in our cpuset, core by core; there may be none */
};

struct cpu_domains {
    struct cpu_domain *items;
    size_t count;
};

/* Returns the domains of one letter. A cpuset narrows the domains, but does not renumber them. */
struct cpu_domains cpu_domains_of(struct arena *arena, const struct machine *machine, char kind);
