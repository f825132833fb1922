/*
 * The functions of the kernel, its modules and its BPF programs. They are asked for one by one
 * where that is allowed, and else read from /proc/kallsyms.
 */
#pragma once

#include <stdio.h>

#include "kernel_query.h"
#include "symbols/symbol_table.h"

/* The kernel itself, or what kallsyms lists under one name in brackets. */
struct kernel_part {
    char *file;
    struct symbol_table table;
    struct symbol_list list; /* only while kallsyms is read */
};

/* A zeroed one has no query, and has not read kallsyms yet. */
struct kernel_symbols {
    struct kernel_query *query;
    struct kernel_part *parts; /* The kernel itself comes first. */
    size_t part_count;
    const char *reason; /* why code that no symbol covers has no name */

    uint64_t modules_checksum;
    uint64_t reread_ns; /* It is not read again before this time. */
    bool is_stale;      /* Code has come or gone since the last read. */
    bool is_checked;    /* The modules have been looked at since the last sweep. */
    bool has_missed;    /* An address outside the kernel itself was met while it was stale. */
};

void kernel_symbols_init(struct kernel_symbols *kernel);
void kernel_symbols_free(struct kernel_symbols *kernel);

/* Reads text in the format of /proc/kallsyms, in place of what was read before. */
void kernel_symbols_parse(struct kernel_symbols *kernel, FILE *stream);

struct function kernel_symbols_find(struct kernel_symbols *kernel, uint64_t address);

/* As in symbols_sweep. */
void kernel_symbols_sweep(struct kernel_symbols *kernel);
