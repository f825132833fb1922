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

enum distribution {
    SCATTER,
    BALANCED,
    COMPACT_BALANCED,
};

static const char *const distribution_names[] = {"scatter", "balanced", "cbalanced"};

struct expression_parser {
    struct arena *arena;
    const struct machine *machine;
    const char *text;
    struct cpu_list *list;
    struct cpuset named;
    struct error *error;
};

/* Returns a key that the CPUs of one domain share, or UINT64_MAX if the CPU is in none. */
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

static int compare_topology(const void *left, const void *right, void *cpus)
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

/* Returns the smallest key from `lowest` up that an online CPU has, or UINT64_MAX. */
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
        qsort_r(allowed.cpus, allowed.count, sizeof(*allowed.cpus), compare_topology,
                machine->cpus);
    for (uint64_t key = 0; (key = next_key(machine, kind, key)) != UINT64_MAX; key++) {
        /* Sockets and dies are counted from 0, since their ids may have gaps. */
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

static bool fail_syntax(const struct expression_parser *parser)
{
    return error_set(parser->error, STATUS_BAD_INPUT,
                     "'%.200s' is not a CPU list such as 0,2-5, nor an expression such as S0:0-3, "
                     "E:N:4:1:2 or S:scatter",
                     parser->text);
}

static bool add_cpu(struct expression_parser *parser, uint64_t cpu)
{
    const struct machine *const machine = parser->machine;

    if (cpu >= machine->cpu_limit || !cpuset_has(&machine->present, (uint32_t)cpu))
        return error_set(parser->error, STATUS_BAD_INPUT,
                         "CPU %ju of '%.200s' does not exist; the CPUs are %s", (uintmax_t)cpu,
                         parser->text, cpuset_format(parser->arena, &machine->present));
    if (cpuset_has(&parser->named, (uint32_t)cpu))
        return error_set(parser->error, STATUS_BAD_INPUT, "'%.200s' names CPU %ju twice",
                         parser->text, (uintmax_t)cpu);
    cpuset_add(&parser->named, (uint32_t)cpu);
    *ARENA_PUSH(parser->arena, parser->list->cpus, parser->list->count) = (uint32_t)cpu;
    return true;
}

/* Adds the CPU at an index of a domain. Without a domain, the index is Linux's CPU number. */
static bool add_index(struct expression_parser *parser, const struct cpu_domain *domain,
                      uint64_t index)
{
    const struct machine *const machine = parser->machine;

    if (!domain || index < domain->cpus.count)
        return add_cpu(parser, domain ? domain->cpus.cpus[index] : index);
    return error_set(parser->error, STATUS_BAD_INPUT,
                     "'%.200s' needs index %ju of %s, which has %zu CPU%s%s", parser->text,
                     (uintmax_t)index, domain->name, domain->cpus.count,
                     domain->cpus.count == 1 ? "" : "s",
                     cpuset_equal(&machine->allowed, &machine->online) ? "" : " in our cpuset");
}

static bool add_list(struct expression_parser *parser, const struct cpu_domain *domain, char *list)
{
    while (list) {
        char *item = strsep(&list, ",");
        const char *const start = text_trim(strsep(&item, "-"));
        uint64_t index, last;

        if (!number_parse(start, &index) || !number_parse(item ? text_trim(item) : start, &last))
            return fail_syntax(parser);
        for (;; index = index < last ? index + 1 : index - 1) {
            if (!add_index(parser, domain, index))
                return false;
            if (index == last)
                break;
        }
    }
    return true;
}

/* Reorders a list: the first thread of each core, then the second of each, and so on. */
static void put_first_threads_first(const struct expression_parser *parser, struct cpu_list *list)
{
    const uint32_t *const by_core = ARENA_COPY(parser->arena, list->cpus, list->count);
    const struct cpu *const cpus = parser->machine->cpus;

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

/* Returns the letter of CPU_DOMAIN_KINDS with which a word starts in any case, or '\0'. */
static char kind_of(const char *word)
{
    return *strchrnul(CPU_DOMAIN_KINDS, toupper((unsigned char)*word));
}

static struct cpu_domain *find_domain(const struct expression_parser *parser, const char *name)
{
    if (!kind_of(name) || name[1 + strspn(name + 1, "0123456789")]) {
        fail_syntax(parser);
        return NULL;
    }

    const struct cpu_domains domains =
        cpu_domains_of(parser->arena, parser->machine, kind_of(name));
    const char *names = NULL;

    for (struct cpu_domain *it = domains.items; it < domains.items + domains.count; it++) {
        names = text_join(parser->arena, names, ", ", it->name);
        if (strcasecmp(it->name, name) != 0)
            continue;
        if (it->cpus.count)
            return it;
        error_set(parser->error, STATUS_BAD_INPUT, "'%.200s': no CPU of %s is in our cpuset",
                  parser->text, it->name);
        return NULL;
    }
    error_set(parser->error, STATUS_BAD_INPUT,
              "'%.200s': this machine has no domain %.20s, only %.400s", parser->text, name, names);
    return NULL;
}

/* Adds DOMAIN or DOMAIN:LIST. */
static bool add_domain(struct expression_parser *parser, const char *name, const char *list)
{
    struct cpu_domain *const domain = find_domain(parser, name);

    if (!domain)
        return false;
    if (list)
        put_first_threads_first(parser, &domain->cpus);
    return add_list(parser, domain,
                    list ? arena_strdup(parser->arena, list)
                         : arena_printf(parser->arena, "0-%zu", domain->cpus.count - 1));
}

/* Reads an optional field. If the field is missing, `value` keeps its default. */
static bool read_number(const struct expression_parser *parser, const char *field, uint64_t least,
                        uint64_t *value)
{
    if (!field)
        return true;
    if (!number_parse(field, value))
        return fail_syntax(parser);
    return (*value >= least && *value <= CPU_LIMIT) ||
           error_set(parser->error, STATUS_BAD_INPUT, "'%.200s': %.30s is not from %ju to %d",
                     parser->text, field, (uintmax_t)least, CPU_LIMIT);
}

/* Adds E:DOMAIN:COUNT[:CHUNK:STRIDE[:OFFSET]]. `fields` starts at DOMAIN. */
static bool add_chunks(struct expression_parser *parser, char *const *fields)
{
    const struct cpu_domain *const domain = find_domain(parser, fields[0]);
    uint64_t count = 0, chunk = 1, stride = 1, offset = 0;

    if (!domain || !read_number(parser, fields[1], 1, &count) ||
        !read_number(parser, fields[2], 1, &chunk) || !read_number(parser, fields[3], 1, &stride) ||
        !read_number(parser, fields[4], 0, &offset))
        return false;
    for (uint64_t i = 0; i < count; i++)
        if (!add_index(parser, domain, offset + i / chunk * stride + i % chunk))
            return false;
    return true;
}

/* Takes one CPU from each domain in turn. */
static bool add_scattered(struct expression_parser *parser, const struct cpu_domains *domains,
                          size_t count)
{
    const size_t end = parser->list->count + count;

    for (size_t index = 0; parser->list->count < end; index++)
        for (size_t i = 0; i < domains->count && parser->list->count < end; i++)
            if (index < domains->items[i].cpus.count &&
                !add_index(parser, &domains->items[i], index))
                return false;
    return true;
}

/* Takes an equal block of CPUs from each domain. */
static bool add_blocks(struct expression_parser *parser, const struct cpu_domains *domains,
                       size_t count)
{
    const size_t block = (count + domains->count - 1) / domains->count;

    for (size_t i = 0; i < count; i++)
        if (!add_index(parser, &domains->items[i / block], i % block))
            return false;
    return true;
}

/* Adds KIND:SPREAD[:COUNT], such as S:scatter:8. */
static bool add_distributed(struct expression_parser *parser, char *const *fields)
{
    const int distribution = text_choose(fields[1], distribution_names,
                                         COUNT_OF(distribution_names), "spread", parser->error);
    const struct cpu_domains all =
        cpu_domains_of(parser->arena, parser->machine, kind_of(fields[0]));
    const size_t available = cpuset_count(&parser->machine->allowed);
    struct cpu_domains used = {0};
    uint64_t count = available;

    if (distribution < 0)
        return error_prefix(parser->error, "'%.200s': ", parser->text);
    if (!read_number(parser, fields[2], 1, &count))
        return false;
    for (struct cpu_domain *domain = all.items; domain < all.items + all.count; domain++) {
        if (distribution != BALANCED)
            put_first_threads_first(parser, &domain->cpus);
        if (domain->cpus.count)
            *ARENA_PUSH(parser->arena, used.items, used.count) = *domain;
    }
    if (count > available || !used.count)
        return error_set(parser->error, STATUS_BAD_INPUT,
                         "'%.200s' asks for %ju CPUs, but we may use only %zu", parser->text,
                         (uintmax_t)count, available);
    return (distribution == SCATTER ? add_scattered : add_blocks)(parser, &used, count);
}

static bool add_part(struct expression_parser *parser, char *part)
{
    char *fields[MOST_FIELDS] = {0};
    size_t count = 0;

    do
        fields[count++] = text_trim(strsep(&part, ":"));
    while (part && count < MOST_FIELDS);
    if (part)
        return fail_syntax(parser);
    if (count == 1 && !isalpha((unsigned char)*fields[0]))
        return add_list(parser, NULL, fields[0]);
    if (strcasecmp(fields[0], "E") == 0 && (count == 3 || count >= 5))
        return add_chunks(parser, fields + 1);
    if (strcasecmp(fields[0], "L") == 0 && count == 3)
        return add_domain(parser, fields[1], fields[2]);
    if ((count == 2 || count == 3) && kind_of(fields[0]) && !fields[0][1] &&
        isalpha((unsigned char)*fields[1]))
        return add_distributed(parser, fields);
    return count <= 2 ? add_domain(parser, fields[0], fields[1]) : fail_syntax(parser);
}

bool cpu_expression_parse(struct arena *arena, const struct machine *machine, const char *text,
                          struct cpu_list *list, struct error *error)
{
    struct expression_parser parser = {arena, machine, text, list, .error = error};

    *list = (struct cpu_list){0};
    for (char *rest = arena_strdup(arena, text); rest;)
        if (!add_part(&parser, strsep(&rest, "@")))
            return false;
    return true;
}
