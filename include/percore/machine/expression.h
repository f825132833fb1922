/* The CPU expressions of -c and -C. doc/cpu-expressions.md gives the grammar. */
#pragma once

#include "percore/base/cpuset.h"
#include "percore/machine/machine.h"

/* The CPUs in the order given. One that does not exist or is named twice is an error. */
bool cpu_expression_parse(struct arena *arena, const struct machine *machine, const char *text,
                          struct cpu_list *list, struct error *error);

/* The letters of the kinds of domain: machine, socket, die, last-level cache and NUMA node. */
#define CPU_DOMAIN_KINDS "NSDCM"

struct cpu_domain {
    const char *name;     /* such as "S1" */
    struct cpu_list cpus; /* those in our cpuset, core by core; may be none */
};

struct cpu_domains {
    struct cpu_domain *items;
    size_t count;
};

/* A cpuset narrows the domains, but does not renumber them. */
struct cpu_domains cpu_domains_of(struct arena *arena, const struct machine *machine, char kind);
