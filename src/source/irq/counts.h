/* Follows the rows of /proc/interrupts or /proc/softirqs, and tells what each gains on each CPU. */
#pragma once

#include "parser.h"
#include "percore/base/cpuset.h"
#include "percore/base/index.h"
#include "percore/snapshot/key.h"

/* A row, as one read found it. */
struct irq_source {
    struct irq_row row;
    struct key key;
    uint32_t number;         /* that of a numbered row; for a softirq, its place in the file */
    uint32_t handler_count;  /* Each interrupt runs them all. */
    const uint32_t *totals;  /* by column */
    uint32_t *gains;         /* by column, since the read before */
    bool is_incomplete;      /* The row is new or has restarted, so some interrupts are missing. */
    struct irq_source *part; /* the row whose interrupts are among these, or NULL */
};

struct irq_reading {
    struct arena arena;
    uint64_t clock_ns;
    struct cpu_list columns;
    struct irq_source **sources;
    size_t source_count;
    struct name_index by_label;
};

struct irq_counts {
    enum key_kind kind;
    int fd;
    char *text;
    size_t capacity;
    struct arena arena;
    struct irq_parser parser;
    struct irq_reading last;
    struct cpuset changed; /* CPUs that only one of the last two reads listed; they gained 0. */
};

/* `kind` is KEY_IRQ or KEY_SOFTIRQ. The counts must be closed even if this fails. */
bool irq_counts_open(struct irq_counts *counts, enum key_kind kind, uint32_t cpu_limit);
void irq_counts_close(struct irq_counts *counts);

/* Reads the file into `last`. After a failure, the next read has the gains of both. */
bool irq_counts_read(struct irq_counts *counts, uint64_t clock_ns);
