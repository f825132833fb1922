/* The kernel's CPU lists, and the expressions of -c and -C. */
#include "percore/machine/expression.h"
#include "texts.h"

enum {
    CPU_COUNT = 16
};

/* Two sockets of four cores, with CPU 15 missing, 14 offline and 2 outside our cpuset. */
static struct machine make_machine(struct cpu cpus[CPU_COUNT])
{
    struct machine machine = {.cpus = cpus, .cpu_limit = CPU_COUNT, .socket_count = 2};

    for (uint32_t cpu = 0; cpu < CPU_COUNT; cpu++) {
        const uint32_t core = cpu % 8, socket = core / 4;

        cpus[cpu] = (struct cpu){.known = cpu < 14,
                                 socket,
                                 core % 4,
                                 .cache = core / 2,
                                 .node = socket,
                                 .instance = {cpu, core, core / 2 * 2, socket * 4, 0}};
    }
    cpuset_parse("0-14", &machine.present);
    cpuset_parse("0-13", &machine.online);
    cpuset_parse("0-1,3-13", &machine.allowed);
    return machine;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error = {0};
    struct cpu cpus[CPU_COUNT];
    const struct machine machine = make_machine(cpus);
    const char *const text = fuzz_text(&arena, data, size);
    struct cpuset set, again;
    struct cpu_list list;

    if (cpuset_parse(text, &set))
        REQUIRE(cpuset_parse(cpuset_format(&arena, &set), &again) && cpuset_equal(&set, &again));
    if (fuzz_outcome(cpu_expression_parse(&arena, &machine, text, &list, &error), &error)) {
        set = cpuset_from_list(&list);
        set = cpuset_intersection(&set, &machine.present);
        REQUIRE(list.count && cpuset_count(&set) == list.count);
    }
    arena_free(&arena);
    return 0;
}
