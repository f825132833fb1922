#include "cpus.h"

#include <stdio.h>
#include <string.h>

#include "percore/machine/expression.h"

enum {
    LINE_CELLS = 80,
    CORES_INDENT = 6,
};

static bool print_expression(const struct listing *listing, struct error *error)
{
    struct cpu_list list;

    if (!cpu_expression_parse(listing->arena, listing->machine, listing->text, &list, error))
        return false;
    for (size_t i = 0; i < list.count; i++)
        printf("%u%c", list.cpus[i], i + 1 < list.count ? ',' : '\n');
    return true;
}

/* Formats the core at position `at` as "[0 8]", or "P[0 1]" on a hybrid, and moves past it. */
static const char *take_core(const struct listing *listing, const struct cpu_list *list, size_t *at)
{
    const struct machine *const machine = listing->machine;
    const struct cpu *const first = &machine->cpus[list->cpus[*at]];
    const char *threads = NULL;

    for (; *at < list->count &&
           machine->cpus[list->cpus[*at]].instance[DOMAIN_CORE] == first->instance[DOMAIN_CORE];
         ++*at)
        threads = text_join(listing->arena, threads, " ",
                            arena_printf(listing->arena, "%u", list->cpus[*at]));
    return arena_printf(listing->arena, "%s[%s]",
                        machine->core_type_count > 1 ? machine->core_types[first->type].name : "",
                        threads);
}

static void print_domain(const struct listing *listing, const struct cpu_domain *domain)
{
    int cells = printf("  %-*s", CORES_INDENT - 2, domain->name);

    for (size_t at = 0; at < domain->cpus.count;) {
        const char *const core = take_core(listing, &domain->cpus, &at);

        if (cells + (int)strlen(core) >= LINE_CELLS)
            cells = printf("\n%*s", CORES_INDENT, "") - 1;
        cells += printf(" %s", core);
    }
    puts(domain->cpus.count ? "" : " outside our cpuset");
}

static void print_set(struct arena *arena, const char *title, struct cpuset cpus)
{
    if (cpuset_count(&cpus))
        printf("%s: %s\n", title, cpuset_format(arena, &cpus));
}

static void print_topology(const struct listing *listing)
{
    static const char *const titles[] = {"Machine", "Sockets", "Dies", "Last-level caches",
                                         "NUMA nodes"};
    const struct machine *const machine = listing->machine;
    struct arena *const arena = listing->arena;

    puts(text_printable(arena, machine->name));
    print_set(arena, "Online", machine->online);
    print_set(arena, "Offline", cpuset_difference(&machine->present, &machine->online));
    print_set(arena, "Isolated", machine->isolated);
    print_set(arena, "Outside our cpuset", cpuset_difference(&machine->online, &machine->allowed));
    puts("Each [ ] is a core with its CPUs.");
    for (size_t kind = 0; kind < COUNT_OF(titles); kind++) {
        const struct cpu_domains domains = cpu_domains_of(arena, machine, CPU_DOMAIN_KINDS[kind]);

        printf("\n%s\n", titles[kind]);
        for (size_t i = 0; i < domains.count; i++)
            print_domain(listing, &domains.items[i]);
    }
}

bool list_cpus(const struct listing *listing, struct error *error)
{
    if (*listing->text)
        return print_expression(listing, error);
    print_topology(listing);
    return true;
}
