#include "lists.h"

#include <ctype.h>
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/index.h"
#include "percore/catalog/catalog.h"
#include "percore/catalog/likwid/counters.h"
#include "percore/catalog/likwid/groups.h"
#include "setup.h"

/* Each of these counters has one event. LIKWID's codes for them mean nothing, so 0 is listed. */
static const struct {
    enum vendor vendor;
    const char *counter, *event;
} dedicated[] = {
    {VENDOR_INTEL, "FIXC0", "INSTR_RETIRED_ANY"},
    {VENDOR_INTEL, "FIXC1", "CPU_CLK_UNHALTED_CORE"},
    {VENDOR_INTEL, "FIXC2", "CPU_CLK_UNHALTED_REF"},
    {VENDOR_INTEL, "TMP0", "TEMP_CORE"},
    {VENDOR_INTEL, "PWR0", "PWR_PKG_ENERGY"},
    {VENDOR_INTEL, "PWR1", "PWR_PP0_ENERGY"},
    {VENDOR_INTEL, "PWR2", "PWR_PP1_ENERGY"},
    {VENDOR_INTEL, "PWR3", "PWR_DRAM_ENERGY"},
    {VENDOR_INTEL, "PWR4", "PWR_PLATFORM_ENERGY"},
    {VENDOR_AMD, "FIXC1", "ACTUAL_CPU_CLOCK"},
    {VENDOR_AMD, "FIXC2", "MAX_CPU_CLOCK"},
    {VENDOR_AMD, "PWR0", "RAPL_CORE_ENERGY"},
    {VENDOR_AMD, "PWR1", "RAPL_PKG_ENERGY"},
};

static void list_groups(struct arena *arena, const struct machine *machine)
{
    static const char heading[] = "Group name";
    const struct name_list names = catalog_group_names(arena);
    size_t cells = strlen(heading);

    for (size_t i = 0; i < names.count; i++)
        cells = MAX(cells, strlen(names.names[i]));
    printf("%*s\tDescription\n", (int)cells, heading);
    likwid_write_rule(stdout);
    for (size_t i = 0; i < names.count; i++) {
        struct error error;
        const struct group *const group = likwid_find_group(arena, machine, names.names[i], &error);

        printf("%*s\t%s\n", (int)cells, text_printable(arena, names.names[i]),
               text_printable(arena, group ? group->summary : error.text));
    }
}

static bool explain_groups(const struct options *options, const struct machine *machine,
                           struct error *error)
{
    struct arena *const arena = options->arena;

    for (size_t i = 0; i < options->group_names.count; i++) {
        const struct group *const group =
            likwid_find_group(arena, machine, options->group_names.names[i], error);

        if (!group)
            return false;
        printf("Group %s:\n", text_printable(arena, group->name));
        for (char *rest = arena_strdup(arena, group->help); rest;)
            puts(text_printable(arena, strsep(&rest, "\n")));
    }
    return true;
}

static void print_lines(const struct name_list *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        puts(lines->names[i]);
}

static void list_counters(struct arena *arena, const struct machine *machine)
{
    const struct pmu_list pmus = pmu_list_read(arena);
    struct name_list lines = {0};

    for (size_t i = 0; i < COUNT_OF(dedicated); i++)
        if (dedicated[i].vendor == machine->vendor)
            *ARENA_PUSH(arena, lines.names, lines.count) =
                arena_printf(arena, "%s, %s", dedicated[i].counter, dedicated[i].event);
    for (size_t i = 0; i < pmus.count; i++) {
        const char *const counter = likwid_counter_of(arena, machine, &pmus.pmus[i]);

        if (counter)
            *ARENA_PUSH(arena, lines.names, lines.count) =
                arena_printf(arena, "%s, %s", counter, text_printable(arena, pmus.pmus[i].name));
    }
    printf("This architecture has %zu counters.\nCounter tags(name, type):\n", lines.count);
    print_lines(&lines);
    putchar('\n');
}

/* Spells EVENT.MASK or EVENT:MASK as EVENT_MASK. Returns NULL if an event string cannot hold it. */
static const char *spell_as_likwid(struct arena *arena, const char *name)
{
    char *spelling = arena_strdup(arena, name);
    char *const joint = strpbrk(spelling, ".:");

    /* On Arm, LIKWID uses the names from sysfs, in upper case. */
    if (fnmatch("armv*/*/", name, 0) == 0) {
        spelling = strchr(spelling, '/') + 1;
        *strchr(spelling, '/') = '\0';
        for (char *at = spelling; *at; at++)
            *at = (char)toupper((unsigned char)*at);
    }
    if (joint)
        *joint = '_';
    for (const char *at = spelling; *at; at++)
        if (*at != '_' && !(joint ? isupper : isalpha)((unsigned char)*at) &&
            !isdigit((unsigned char)*at))
            return NULL;
    return spelling;
}

/* Formats an event's line. Returns NULL unless it is a single code on one of LIKWID's counters. */
static const char *describe_event(struct arena *arena, const struct machine *machine,
                                  const char *name, const struct encoding_sum *sum)
{
    if (sum->count != 1 || sum->terms[0].weight != 1)
        return NULL;

    const struct encoding *const encoding = &sum->terms[0].encoding;
    const char *const counter = likwid_counter_of(arena, machine, encoding->pmus[0]);
    const uint64_t config = encoding->config[0];
    const uint64_t high_code = machine->vendor == VENDOR_AMD ? config >> 32 & 0xf : 0;
    const bool has_mask = machine->vendor != VENDOR_ARM;

    if (!counter || encoding->type < PERF_TYPE_RAW)
        return NULL;
    return arena_printf(arena, "%s, 0x%jX, 0x%jX, %.*s", name,
                        (uintmax_t)(has_mask ? high_code << 8 | (config & 0xff) : config),
                        (uintmax_t)(has_mask ? config >> 8 & 0xff : 0),
                        (int)strcspn(counter, "0123456789"), counter);
}

static struct name_list describe_events(struct arena *arena, const struct machine *machine,
                                        const struct event_matches *matches, const char *text)
{
    struct name_index seen = {0};
    struct name_list lines = {0};

    for (size_t i = 0; i < COUNT_OF(dedicated); i++)
        if (dedicated[i].vendor == machine->vendor && strcasestr(dedicated[i].event, text))
            *ARENA_PUSH(arena, lines.names, lines.count) =
                arena_printf(arena, "%s, 0x0, 0x0, %s", dedicated[i].event, dedicated[i].counter);
    /* LIKWID's aliases come first, since they hide vendor events of the same spelling. */
    for (size_t pass = 0; pass < 2; pass++) {
        for (struct event_match *it = matches->items; it < matches->items + matches->count; it++) {
            const char *const name = spell_as_likwid(arena, it->name);

            if (!name || !strcasestr(name, text) || name_index_find(&seen, name) ||
                (pass == 0 && strcmp(it->origin, "LIKWID") != 0))
                continue;

            const char *const line = describe_event(arena, machine, name, &it->sum);

            *name_index_slot(arena, &seen, name) = it;
            if (line)
                *ARENA_PUSH(arena, lines.names, lines.count) = line;
        }
    }
    return lines;
}

static bool list_events(const struct likwid_options *options, const struct machine *machine,
                        struct error *error)
{
    struct arena *const arena = options->common.arena;
    struct catalog *const catalog = catalog_new(machine, options->common.monitor.events_dir);
    struct event_matches matches;
    const bool searched = catalog_search(arena, catalog, "", &matches, error);

    if (searched) {
        const struct name_list lines =
            describe_events(arena, machine, &matches, options->search ?: "");

        if (options->search) {
            printf("Found %zu event(s) with search key %s:\n", lines.count,
                   text_printable(arena, options->search));
        } else {
            list_counters(arena, machine);
            printf("This architecture has %zu events.\nEvent tags (tag, id, umask, counters):\n",
                   lines.count);
        }
        print_lines(&lines);
    }
    catalog_free(catalog);
    return searched;
}

static void describe_cpu(const struct machine *machine)
{
    const struct likwid_output output = likwid_describe_cpu(machine);
    const struct likwid_cpu *const cpu = likwid_cpu_of(machine);

    likwid_write_banner(&output);
    printf("CPU family:\t%u\nCPU model:\t%u\nCPU short:\t%s\nCPU stepping:\t%u\n", machine->family,
           machine->model, cpu ? cpu->folder : "unknown", machine->stepping);
    likwid_write_rule(stdout);
}

bool likwid_list(const struct likwid_options *options, const struct machine *machine,
                 struct error *error)
{
    switch (options->task) {
    case LIKWID_LIST_EVENTS:
        return list_events(options, machine, error);
    case LIKWID_EXPLAIN_GROUPS:
        return explain_groups(&options->common, machine, error);
    case LIKWID_LIST_GROUPS:
        list_groups(options->common.arena, machine);
        return true;
    default:
        describe_cpu(machine);
        return true;
    }
}
