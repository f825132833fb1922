/* The tracepoints at which interrupts begin and end, and how their records name a row of /proc. */
#pragma once

#include "counts.h"
#include "durations.h"
#include "source/tracepoint/format.h"

struct irq_tracepoint {
    uint64_t id;
    bool is_exit;
    struct site site;
    struct tracepoint_field field; /* If it has bytes, it holds the site's number. */
};

struct irq_tracepoints {
    struct irq_tracepoint *items;
    size_t count;
    struct name_index ipi_sites; /* by the text of their rows */
};

/* Finds those that this kernel has. They are absent if it shows none. */
struct availability irq_tracepoints_find(struct arena *arena, struct irq_tracepoints *tracepoints);

/* Returns the tracepoint that wrote a record's raw data, and sets its site; or NULL. */
const struct irq_tracepoint *irq_tracepoints_decode(const struct irq_tracepoints *tracepoints,
                                                    const unsigned char *raw, size_t raw_bytes,
                                                    struct site *site);

/* Returns false if no tracepoint times this row. */
bool irq_tracepoints_site(const struct irq_tracepoints *tracepoints,
                          const struct irq_source *source, struct site *site);
