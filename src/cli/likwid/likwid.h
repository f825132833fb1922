/* percore --likwid: the command line of likwid-perfctr. */
#pragma once

#include "cli/options/options.h"
#include "tables.h"

enum likwid_task {
    LIKWID_MEASURE,
    LIKWID_LIST_GROUPS,
    LIKWID_LIST_EVENTS,
    LIKWID_EXPLAIN_GROUPS,
    LIKWID_DESCRIBE_CPU,
};

struct likwid_options {
    struct options common;
    enum likwid_task task;
    const char *cpus; /* of -c or -C; or NULL */
    bool pins;
    const char *search; /* -E; or NULL */
    uint64_t turn_ns;
    bool csv, stats;
};

/* argv[0] is passed over. */
bool likwid_parse(struct likwid_options *options, int argc, char **argv, struct error *error);
void likwid_print_help(void);

/* As a subcommand's run. */
int likwid_run(struct likwid_options *options, struct error *error);

/* ---- likwid_setup.c ---- */

/* What a value of -g means: an event string, a file, one of LIKWID's groups or one of ours. */
const struct group *likwid_find_group(struct arena *arena, const struct machine *machine,
                                      const char *text, struct error *error);

/* The CPUs of -c or -C as LIKWID reads them, as a plain list. */
const char *likwid_choose_cpus(const struct likwid_options *options, const struct machine *whole,
                               struct error *error);

/* Names the CPU and measures its nominal clock. The stream is standard output. */
struct likwid_output likwid_describe_cpu(const struct machine *machine);

/* ---- likwid_lists.c ---- */

/* Any task but LIKWID_MEASURE. */
bool likwid_list(const struct likwid_options *options, const struct machine *machine,
                 struct error *error);
