/*
 * Asks the kernel for the function at one address, through a BPF program that is attached to
 * nothing. To list all its functions in /proc/kallsyms, the kernel needs 50 ms or more, and their
 * names take megabytes.
 */
#pragma once

#include "symbols/demangle.h"
#include "symbols/range_map.h"

/* The functions that the kernel has named so far. */
struct known_functions {
    struct range_map ranges;
    struct demangler demangler;
};

struct kernel_query {
    int program_fd, answer_fd;
    struct known_functions built_in;
    struct known_functions loaded; /* of modules and BPF programs, which come and go */
};

/* Returns NULL without CAP_BPF and CAP_PERFMON, before Linux 5.14, or if addresses are hidden. */
struct kernel_query *kernel_query_open(void);

/* It accepts NULL. */
void kernel_query_close(struct kernel_query *query);

/* Returns NULL if no function covers the address. */
const struct function *kernel_query_find(struct kernel_query *query, uint64_t address,
                                         bool *is_built_in);

void kernel_query_forget_loaded(struct kernel_query *query);
