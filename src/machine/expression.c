#include "percore/machine/expression.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "percore/base/number.h"
#include "percore/base/text.h"

enum {
    MOST_FIELDS = 6 /* E:DOMAIN:COUNT:CHUNK:STRIDE:OFFSET */
};

enum spread {
    SCATTER,
    BALANCED,
    COMPACT_BALANCED,
};

static const char *const spread_names[] = {"scatter", "balanced", "cbalanced"};

struct selection {
    struct arena *arena;
    const struct machine *machine;
    const char *text;
    struct cpu_list *list;
    struct cpuset named;
    struct error *error;
};

/* UINT64_MAX for a CPU that is in no domain of the kind. */
static uint64_t key_of(const struct cpu *cpu, char kind)
{
    switch (kind) {
    case 'S':
        return cpu->socket;
    case 'D':
        return (uint64_t)cpu->socket << 32 | cpu->die;
    case 'C':
        return cpu->cache;
    case 'M':
        return cpu->node == NO_NODE ? UINT64_MAX : cpu->node;
    default:
        return 0;
    }
}

static int by_place(const void *left, const void *right, void *cpus)
{
    const uint32_t x = *(const uint32_t *)left, y = *(const uint32_t *)right;
    const struct cpu *const a = (const struct cpu *)cpus + x;
    const struct cpu *const b = (const struct cpu *)cpus + y;
    const uint32_t keys[][2] = {
        {a->socket, b->socket}, {a->die, b->die}, {a->cluster, b->cluster},
        {a->core, b->core},     {x, y},
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

/* UINT64_MAX if there is none. */
static uint64_t next_key(const struct machine *machine, char kind, uint64_t lowest)
{
    uint64_t next = UINT64_MAX;

    CPUSET_EACH(cpu, &machine->online) {
        const uint64_t key = key_of(&machine->cpus[cpu], kind);

        if (key >= lowest && key < next)
            next = key;
    }
    return next;
}

struct cpu_domains cpu_domains_of(struct arena *arena, const struct machine *machine, char kind)
{
    const struct cpu_list allowed = cpuset_to_list(arena, &machine->allowed);
    struct cpu_domains domains = {0};

    if (allowed.count)
        qsort_r(allowed.cpus, allowed.count, sizeof(*allowed.cpus), by_place, machine->cpus);
    for (uint64_t key = 0; (key = next_key(machine, kind, key)) != UINT64_MAX; key++) {
        /* The ids of sockets and dies may have gaps, or start at any number. */
        const size_t number = kind == 'S' || kind == 'D' ? domains.count : key;
        struct cpu_domain domain = {
            .name = kind == 'N' ? "N" : arena_printf(arena, "%c%zu", kind, number)};

        for (size_t i = 0; i < allowed.count; i++)
            if (key_of(&machine->cpus[allowed.cpus[i]], kind) == key)
                *ARENA_PUSH(arena, domain.cpus.cpus, domain.cpus.count) = allowed.cpus[i];
        *ARENA_PUSH(arena, domains.items, domains.count) = domain;
    }
    return domains;
}

static bool fail_syntax(const struct selection *selection)
{
    return error_set(selection->error, STATUS_BAD_INPUT,
                     "'%.200s' is not a CPU list such as 0,2-5, nor an expression such as S0:0-3, "
                     "E:N:4:1:2 or S:scatter",
                     selection->text);
}

static bool add_cpu(struct selection *selection, uint64_t cpu)
{
    const struct machine *const machine = selection->machine;

    if (cpu >= machine->cpu_limit || !cpuset_has(&machine->present, (uint32_t)cpu))
        return error_set(selection->error, STATUS_BAD_INPUT,
                         "CPU %ju of '%.200s' does not exist; the CPUs are %s", (uintmax_t)cpu,
                         selection->text, cpuset_format(selection->arena, &machine->present));
    if (cpuset_has(&selection->named, (uint32_t)cpu))
        return error_set(selection->error, STATUS_BAD_INPUT, "'%.200s' names CPU %ju twice",
                         selection->text, (uintmax_t)cpu);
    cpuset_add(&selection->named, (uint32_t)cpu);
    *ARENA_PUSH(selection->arena, selection->list->cpus, selection->list->count) = (uint32_t)cpu;
    return true;
}

/* Without a domain, the index is Linux's number. */
static bool add_index(struct selection *selection, const struct cpu_domain *domain, uint64_t index)
{
    const struct machine *const machine = selection->machine;

    if (!domain || index < domain->cpus.count)
        return add_cpu(selection, domain ? domain->cpus.cpus[index] : index);
    return error_set(selection->error, STATUS_BAD_INPUT,
                     "'%.200s' needs index %ju of %s, which has %zu CPU%s%s", selection->text,
                     (uintmax_t)index, domain->name, domain->cpus.count,
                     domain->cpus.count == 1 ? "" : "s",
                     cpuset_equal(&machine->allowed, &machine->online) ? "" : " in our cpuset");
}

static bool add_list(struct selection *selection, const struct cpu_domain *domain, char *list)
{
    while (list) {
        char *item = strsep(&list, ",");
        const char *const start = text_trim(strsep(&item, "-"));
        uint64_t index, last;

        if (!number_parse(start, &index) || !number_parse(item ? text_trim(item) : start, &last))
            return fail_syntax(selection);
        for (;; index = index < last ? index + 1 : index - 1) {
            if (!add_index(selection, domain, index))
                return false;
            if (index == last)
                break;
        }
    }
    return true;
}

/* Each core's first thread, then each one's second, and so on. */
static void put_first_threads_first(const struct selection *selection, struct cpu_list *list)
{
    const uint32_t *const by_core = ARENA_COPY(selection->arena, list->cpus, list->count);
    const struct cpu *const cpus = selection->machine->cpus;

    for (size_t placed = 0, wanted = 0; placed < list->count; wanted++) {
        for (size_t i = 0, thread = 0; i < list->count; i++) {
            const bool is_sibling = i && cpus[by_core[i]].instance[DOMAIN_CORE] ==
                                             cpus[by_core[i - 1]].instance[DOMAIN_CORE];

            thread = is_sibling ? thread + 1 : 0;
            if (thread == wanted)
                list->cpus[placed++] = by_core[i];
        }
    }
}

static bool is_kind(const char *word)
{
    return *word && strchr(CPU_DOMAIN_KINDS, toupper((unsigned char)*word));
}

static struct cpu_domains domains_named_like(const struct selection *selection, const char *word)
{
    return cpu_domains_of(selection->arena, selection->machine,
                          (char)toupper((unsigned char)*word));
}

static struct cpu_domain *find_domain(const struct selection *selection, const char *name)
{
    if (!is_kind(name) || name[1 + strspn(name + 1, "0123456789")]) {
        fail_syntax(selection);
        return NULL;
    }

    const struct cpu_domains domains = domains_named_like(selection, name);
    const char *names = NULL;

    for (struct cpu_domain *it = domains.items; it < domains.items + domains.count; it++) {
        names = text_join(selection->arena, names, ", ", it->name);
        if (strcasecmp(it->name, name) != 0)
            continue;
        if (it->cpus.count)
            return it;
        error_set(selection->error, STATUS_BAD_INPUT, "'%.200s': no CPU of %s is in our cpuset",
                  selection->text, it->name);
        return NULL;
    }
    error_set(selection->error, STATUS_BAD_INPUT,
              "'%.200s': this machine has no domain %.20s, only %.400s", selection->text, name,
              names);
    return NULL;
}

/* DOMAIN and DOMAIN:LIST. */
static bool add_domain(struct selection *selection, const char *name, const char *list)
{
    struct cpu_domain *const domain = find_domain(selection, name);

    if (!domain)
        return false;
    if (list)
        put_first_threads_first(selection, &domain->cpus);
    return add_list(selection, domain,
                    list ? arena_strdup(selection->arena, list)
                         : arena_printf(selection->arena, "0-%zu", domain->cpus.count - 1));
}

/* Leaves the value alone if the field is missing. */
static bool read_number(const struct selection *selection, const char *field, uint64_t least,
                        uint64_t *value)
{
    if (!field)
        return true;
    if (!number_parse(field, value))
        return fail_syntax(selection);
    return (*value >= least && *value <= CPU_LIMIT) ||
           error_set(selection->error, STATUS_BAD_INPUT, "'%.200s': %.30s is not from %ju to %d",
                     selection->text, field, (uintmax_t)least, CPU_LIMIT);
}

/* The fields of E:DOMAIN:COUNT[:CHUNK:STRIDE[:OFFSET]], from DOMAIN on. */
static bool add_chunks(struct selection *selection, char *const *fields)
{
    const struct cpu_domain *const domain = find_domain(selection, fields[0]);
    uint64_t count = 0, chunk = 1, stride = 1, offset = 0;

    if (!domain || !read_number(selection, fields[1], 1, &count) ||
        !read_number(selection, fields[2], 1, &chunk) ||
        !read_number(selection, fields[3], 1, &stride) ||
        !read_number(selection, fields[4], 0, &offset))
        return false;
    for (uint64_t i = 0; i < count; i++)
        if (!add_index(selection, domain, offset + i / chunk * stride + i % chunk))
            return false;
    return true;
}

static bool add_scattered(struct selection *selection, const struct cpu_domains *domains,
                          size_t count)
{
    const size_t end = selection->list->count + count;

    for (size_t index = 0; selection->list->count < end; index++)
        for (size_t i = 0; i < domains->count && selection->list->count < end; i++)
            if (index < domains->items[i].cpus.count &&
                !add_index(selection, &domains->items[i], index))
                return false;
    return true;
}

static bool add_blocks(struct selection *selection, const struct cpu_domains *domains, size_t count)
{
    const size_t block = (count + domains->count - 1) / domains->count;

    for (size_t i = 0; i < count; i++)
        if (!add_index(selection, &domains->items[i / block], i % block))
            return false;
    return true;
}

/* KIND:SPREAD[:COUNT]. */
static bool add_spread(struct selection *selection, char *const *fields)
{
    const int spread =
        text_choose(fields[1], spread_names, COUNT_OF(spread_names), "spread", selection->error);
    const struct cpu_domains all = domains_named_like(selection, fields[0]);
    const size_t available = cpuset_count(&selection->machine->allowed);
    struct cpu_domains used = {0};
    uint64_t count = available;

    if (spread < 0)
        return error_prefix(selection->error, "'%.200s': ", selection->text);
    if (!read_number(selection, fields[2], 1, &count))
        return false;
    for (struct cpu_domain *domain = all.items; domain < all.items + all.count; domain++) {
        if (spread != BALANCED)
            put_first_threads_first(selection, &domain->cpus);
        if (domain->cpus.count)
            *ARENA_PUSH(selection->arena, used.items, used.count) = *domain;
    }
    if (count > available || !used.count)
        return error_set(selection->error, STATUS_BAD_INPUT,
                         "'%.200s' asks for %ju CPUs, but we may use only %zu", selection->text,
                         (uintmax_t)count, available);
    return (spread == SCATTER ? add_scattered : add_blocks)(selection, &used, count);
}

static bool add_part(struct selection *selection, char *part)
{
    char *fields[MOST_FIELDS] = {0};
    size_t count = 0;

    do
        fields[count++] = text_trim(strsep(&part, ":"));
    while (part && count < MOST_FIELDS);
    if (part)
        return fail_syntax(selection);
    if (count == 1 && !isalpha((unsigned char)*fields[0]))
        return add_list(selection, NULL, fields[0]);
    if (strcasecmp(fields[0], "E") == 0 && (count == 3 || count >= 5))
        return add_chunks(selection, fields + 1);
    if (strcasecmp(fields[0], "L") == 0 && count == 3)
        return add_domain(selection, fields[1], fields[2]);
    if ((count == 2 || count == 3) && is_kind(fields[0]) && !fields[0][1] &&
        isalpha((unsigned char)*fields[1]))
        return add_spread(selection, fields);
    return count <= 2 ? add_domain(selection, fields[0], fields[1]) : fail_syntax(selection);
}

bool cpu_expression_parse(struct arena *arena, const struct machine *machine, const char *text,
                          struct cpu_list *list, struct error *error)
{
    struct selection selection = {arena, machine, text, list, .error = error};

    *list = (struct cpu_list){0};
    for (char *rest = arena_strdup(arena, text); rest;)
        if (!add_part(&selection, strsep(&rest, "@")))
            return false;
    return true;
}
