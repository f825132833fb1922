#include "percore/machine/expression.h"

#include <string.h>

#include "percore/base/number.h"
#include "percore/base/text.h"

static bool parse_range(char *item, uint64_t *first, uint64_t *last)
{
    const char *const start = text_trim(strsep(&item, "-"));

    return number_parse(start, first) && number_parse(item ? text_trim(item) : start, last);
}

bool cpu_expression_parse(struct arena *arena, const struct machine *machine, const char *text,
                          struct cpu_list *list, struct error *error)
{
    struct cpuset named = {0};

    *list = (struct cpu_list){0};
    for (char *rest = arena_strdup(arena, text); rest;) {
        uint64_t cpu, last;

        if (!parse_range(strsep(&rest, ","), &cpu, &last))
            return error_set(error, STATUS_BAD_INPUT, "'%.200s' is not a CPU list such as 0,2-5",
                             text);
        for (;; cpu = cpu < last ? cpu + 1 : cpu - 1) {
            if (cpu >= machine->cpu_limit || !cpuset_has(&machine->present, (uint32_t)cpu))
                return error_set(error, STATUS_BAD_INPUT,
                                 "CPU %ju of '%.200s' does not exist; the CPUs are %s",
                                 (uintmax_t)cpu, text, cpuset_format(arena, &machine->present));
            if (cpuset_has(&named, (uint32_t)cpu))
                return error_set(error, STATUS_BAD_INPUT, "'%.200s' names CPU %ju twice", text,
                                 (uintmax_t)cpu);
            cpuset_add(&named, (uint32_t)cpu);
            *ARENA_PUSH(arena, list->cpus, list->count) = (uint32_t)cpu;
            if (cpu == last)
                break;
        }
    }
    return true;
}
