#include "tracepoints.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "source/common.h"

/*
 * Each has an `_entry` and an `_exit`. x86's other vectors are rare, except for irq_work, whose
 * exit cannot be sampled.
 */
static const struct pair {
    const char *path;
    enum site_kind kind;
    const char *name; /* of the field that tells the source; for a vector, its row's label */
} pairs[] = {
    {"irq/irq_handler", SITE_HANDLER, "irq"},
    {"irq/softirq", SITE_SOFTIRQ, "vec"},
    {"irq_vectors/local_timer", SITE_VECTOR, "LOC"},
    {"irq_vectors/reschedule", SITE_VECTOR, "RES"},
    {"irq_vectors/call_function", SITE_VECTOR, "CAL"},
    {"irq_vectors/call_function_single", SITE_VECTOR, "CAL"},
    {"irq_vectors/thermal_apic", SITE_VECTOR, "TRM"},
    {"irq_vectors/threshold_apic", SITE_VECTOR, "THR"},
    {"irq_vectors/x86_platform_ipi", SITE_VECTOR, "PLT"},
    {"ipi/ipi", SITE_IPI, "reason"},
};

/* A vector's number is the index of the first pair with its label. */
static bool find_vector(const char *label, struct site *site)
{
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i].kind == SITE_VECTOR && strcmp(pairs[i].name, label) == 0) {
            *site = (struct site){SITE_VECTOR, i};
            return true;
        }
    return false;
}

static bool describe(struct arena *arena, const struct pair *pair, bool is_exit,
                     struct irq_tracepoint *tracepoint)
{
    const char *const text = tracefs_text(
        arena, arena_printf(arena, "events/%s_%s/format", pair->path, is_exit ? "exit" : "entry"));

    *tracepoint = (struct irq_tracepoint){.is_exit = is_exit, .site.kind = pair->kind};
    return text &&
           tracepoint_format_parse(text, &tracepoint->id, &pair->name, &tracepoint->field, 1) &&
           (tracepoint->field.bytes || find_vector(pair->name, &tracepoint->site));
}

/* printk_formats has a line such as `0xffff8000 : "Timer broadcast interrupts"` for each text. */
static void find_ipi_sites(struct arena *arena, struct name_index *sites)
{
    for (char *rest = arena_strdup(arena, tracefs_text(arena, "printk_formats") ?: ""); rest;) {
        char *line = strsep(&rest, "\n");
        const struct site site = {SITE_IPI, strtoull(strsep(&line, "\""), NULL, 16)};

        if (line)
            *name_index_slot(arena, sites, strsep(&line, "\"")) = ARENA_COPY(arena, &site, 1);
    }
}

struct availability irq_tracepoints_find(struct arena *arena, struct irq_tracepoints *tracepoints)
{
    *tracepoints = (struct irq_tracepoints){0};
    for (const struct pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++) {
        struct irq_tracepoint entry, end;

        errno = 0;
        if (describe(arena, pair, false, &entry) && describe(arena, pair, true, &end)) {
            *ARENA_PUSH(arena, tracepoints->items, tracepoints->count) = entry;
            *ARENA_PUSH(arena, tracepoints->items, tracepoints->count) = end;
            if (pair->kind == SITE_IPI)
                find_ipi_sites(arena, &tracepoints->ipi_sites);
        } else if (is_refusal(errno)) {
            return availability_denied("tracefs needs root", remedy_sudo);
        }
    }
    if (tracepoints->count)
        return availability_present;
    return (struct availability){ABSENT_UNSUPPORTED, "tracefs is not mounted",
                                 REMEDY_COMMAND(MOUNT_TRACEFS)};
}

const struct irq_tracepoint *irq_tracepoints_decode(const struct irq_tracepoints *tracepoints,
                                                    const unsigned char *raw, size_t raw_bytes,
                                                    struct site *site)
{
    static const struct tracepoint_field common_type = {0, sizeof(uint16_t)};
    uint64_t id;

    if (!tracepoint_field_take(&common_type, raw, raw_bytes, &id))
        return NULL;
    for (size_t i = 0; i < tracepoints->count; i++) {
        const struct irq_tracepoint *const it = &tracepoints->items[i];

        if (it->id != id)
            continue;
        *site = it->site;
        return !it->field.bytes || tracepoint_field_take(&it->field, raw, raw_bytes, &site->number)
                   ? it
                   : NULL;
    }
    return NULL;
}

bool irq_tracepoints_site(const struct irq_tracepoints *tracepoints,
                          const struct irq_source *source, struct site *site)
{
    if (source->key.kind == KEY_SOFTIRQ || source->row.is_numbered) {
        *site =
            (struct site){source->row.is_numbered ? SITE_HANDLER : SITE_SOFTIRQ, source->number};
        return true;
    }

    const struct site *const ipi = name_index_find(&tracepoints->ipi_sites, source->row.text);

    if (ipi)
        *site = *ipi;
    return ipi || find_vector(source->row.label, site);
}
