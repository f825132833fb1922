/* Parses the command line of likwid-perfctr, for `percore --likwid`. */
#pragma once

#include "cli/options/options.h"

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
    const char *cpus;   /* -c or -C; or NULL */
    bool pins;          /* the CPUs came with -C */
    const char *search; /* -E; or NULL */
    uint64_t turn_ns;   /* -T */
    bool csv, stats, markers;
};

/* argv[0] is skipped. */
bool likwid_parse(struct likwid_options *options, int argc, char **argv, struct error *error);
void likwid_print_help(void);
