/*
 * Parses /proc/interrupts and /proc/softirqs. Each has a heading that names a CPU for each column,
 * and a row for each source. Only irq_parser_new allocates, so the sampler may parse.
 */
#pragma once

#include <stdint.h>

#include "percore/base/arena.h"

struct irq_parser {
    uint32_t cpu_limit;
    uint32_t *cpus, *counts; /* by column: its CPU, and its count in the current row */
    size_t column_count;
    size_t ignored_count; /* further columns, of CPUs that the machine cannot have */
    bool is_ragged;       /* A row did not fit the heading, as when a CPU went during the read. */
    char *rest;
};

/* The texts lie in the parsed text. */
struct irq_row {
    const char *label; /* such as "24", "LOC" or "NET_RX" */
    const char *text;  /* what follows the counts */
    bool is_numbered;
    const char *within; /* the label of a row that counts these interrupts too, or NULL */
};

struct irq_parser irq_parser_new(struct arena *arena, uint32_t cpu_limit);

/* Parses the heading of a text, which the parser cuts into pieces. */
void irq_parser_begin(struct irq_parser *parser, char *text);

/* Parses the next row that counts interrupts for each CPU. Returns false after the last. */
bool irq_parser_next(struct irq_parser *parser, struct irq_row *row);

/* Returns the names of a numbered row's handlers, joined by ", ". It is "" without a handler. */
const char *irq_row_handlers(const struct irq_row *row);
