#include "run.h"

#include <string.h>
#include <sys/param.h>

static uint32_t type_named(struct machine *machine, const char *name)
{
    uint32_t type = 0;

    while (type < machine->core_type_count && strcmp(machine->core_types[type].name, name) != 0)
        type++;
    if (type == machine->core_type_count && type < CORE_TYPE_LIMIT)
        machine->core_types[machine->core_type_count++] = (struct core_type){name, .key = ""};
    return type % CORE_TYPE_LIMIT;
}

static uint32_t id_at(const struct json_fields *fields, const json_t *topology, const char *key,
                      size_t index)
{
    return fields_whole(fields, json_array_get(json_object_get(topology, key), index), key,
                        UINT32_MAX, NO_NODE);
}

/* An instance of a domain is numbered by its first CPU. */
static void find_instances(struct machine *machine, uint32_t number)
{
    struct cpu *const cpu = &machine->cpus[number];

    for (uint32_t other = number + 1; other-- > 0;) {
        const struct cpu *const it = &machine->cpus[other];

        if (it->known && it->socket == cpu->socket)
            cpu->instance[DOMAIN_PACKAGE] = other;
        if (it->known && it->socket == cpu->socket && it->core == cpu->core)
            cpu->instance[DOMAIN_CORE] = other;
        if (it->known && it->cache == cpu->cache)
            cpu->instance[DOMAIN_CACHE] = other;
    }
}

static void place_cpus(const struct json_fields *fields, const json_t *topology,
                       struct cpu_list listed, struct machine *machine)
{
    for (uint32_t cpu = 0; cpu < machine->cpu_limit; cpu++)
        for (enum domain domain = 0; domain < DOMAIN_MACHINE; domain++)
            machine->cpus[cpu].instance[domain] = cpu;
    for (size_t i = 0; i < listed.count; i++) {
        struct cpu *const cpu = &machine->cpus[listed.cpus[i]];

        cpu->socket = id_at(fields, topology, "socket", i);
        cpu->core = id_at(fields, topology, "core", i);
        cpu->cache = id_at(fields, topology, "cache", i);
        cpu->node = id_at(fields, topology, "node", i);
        cpu->known = cpu->socket != NO_NODE;
        cpu->type = type_named(
            machine, fields_text(fields, json_array_get(json_object_get(topology, "type"), i),
                                 "type", "all"));
        cpuset_add(&machine->online, listed.cpus[i]);
    }
    CPUSET_EACH(cpu, &machine->online)
        if (machine->cpus[cpu].known)
            find_instances(machine, cpu);
}

static const struct machine *make_machine(const struct json_fields *fields,
                                          struct known_machine *known, const char *host,
                                          uint32_t cpu_limit)
{
    const struct cpu_list listed = fields_cpus(fields, MEMBER(known->topology, "cpu"));
    struct machine *const machine = ARENA_NEW(fields->arena, struct machine, 1);
    struct core_type types[CORE_TYPE_LIMIT] = {{"all", .key = ""}};

    for (size_t i = 0; i < listed.count; i++)
        cpu_limit = MAX(cpu_limit, listed.cpus[i] + 1);
    const size_t bytes = sizeof(*machine) + cpu_limit * sizeof(struct cpu);

    if (bytes > known->free_bytes)
        fields_refuse(fields, "topology", "the same in most lines of a file");
    known->free_bytes -= MIN(bytes, known->free_bytes);
    machine->host = host;
    machine->name = fields_text(fields, MEMBER(known->topology, "name"), "");
    machine->cpus = ARENA_NEW(fields->arena, struct cpu, cpu_limit);
    machine->cpu_limit = cpu_limit;
    machine->core_types = types;
    place_cpus(fields, known->topology, listed, machine);
    machine->core_type_count = MAX(machine->core_type_count, 1);
    machine->core_types = ARENA_COPY(fields->arena, types, machine->core_type_count);
    return machine;
}

/* In a timeline, only the first line has the topology. */
static const struct machine *machine_of(const struct json_fields *fields,
                                        struct known_machine *known, const json_t *line,
                                        const struct cpuset *cpus)
{
    const char *const host = fields_text(fields, MEMBER(line, "host"), "");
    const bool is_same_host = known->machine && strcmp(known->machine->host, host) == 0;
    json_t *const topology = json_object_get(line, "topology")
                                 ?: is_same_host ? known->topology
                                                 : NULL;
    uint32_t cpu_limit = 1;

    CPUSET_EACH(cpu, cpus)
        cpu_limit = cpu + 1;
    if (is_same_host && cpu_limit <= known->machine->cpu_limit &&
        (topology == known->topology || json_equal(topology, known->topology)))
        return known->machine;
    json_incref(topology);
    json_decref(known->topology);
    known->topology = topology;
    return known->machine = make_machine(fields, known, host, cpu_limit);
}

static char *const *command_of(const struct json_fields *fields, const json_t *words)
{
    char **const command = ARENA_NEW(fields->arena, char *, json_array_size(words) + 1);

    for (size_t i = 0; i < json_array_size(words); i++)
        command[i] = (char *)fields_text(fields, json_array_get(words, i), "command", NULL);
    return json_is_array(words) ? command : NULL;
}

static const struct mpi_rank *rank_of(const struct json_fields *fields, const json_t *line)
{
    const struct mpi_rank rank = {
        fields_whole(fields, MEMBER(line, "rank"), (uint32_t)INT32_MAX + 1, UINT32_MAX),
        fields_whole(fields, MEMBER(line, "ranks"), (uint32_t)INT32_MAX + 1, 0)};

    return rank.number == UINT32_MAX ? NULL : ARENA_COPY(fields->arena, &rank, 1);
}

static const struct origin *origin_of(const struct json_fields *fields, const json_t *line)
{
    static const char *const no_names[1];
    const struct origin origin = {
        fields_text(fields, MEMBER(line, "tool"), ""),
        .timeless = !json_is_number(json_object_get(line, "time")),
        .column_names =
            json_is_null(json_array_get(json_object_get(line, "cpus"), 0)) ? no_names : NULL,
    };

    if (!*origin.tool && origin.timeless)
        fields_refuse(fields, "time", "a number");
    return *origin.tool ? ARENA_COPY(fields->arena, &origin, 1) : NULL;
}

struct schema schema_from_line(const struct json_fields *fields, struct known_machine *known,
                               const json_t *line, const struct cpuset *cpus,
                               const struct cpuset *of_columns)
{
    struct schema schema = {
        machine_of(fields, known, line, cpus),
        origin_of(fields, line),
        fields_number(fields, MEMBER(line, "start"), 0),
        command_of(fields, json_object_get(line, "command")),
        fields_text(fields, MEMBER(line, "label"), ""),
        .rank = rank_of(fields, line),
        .scope =
            fields_choice(fields, MEMBER(line, "scope"), scope_names, SCOPE_COUNT, SCOPE_UNKNOWN),
        .mode = fields_choice(fields, MEMBER(line, "mode"), mode_names, MODE_COUNT, MODE_UNKNOWN),
    };
    const struct cpu_list listed = fields_cpus(fields, MEMBER(known->topology, "measured"));
    const struct cpuset claimed = cpuset_from_list(&listed);
    const struct cpuset unknown = cpuset_difference(&claimed, &schema.machine->online);
    const struct cpuset measured = cpuset_union(of_columns, &claimed);
    const struct cpu_list pinned = fields_cpus(fields, MEMBER(line, "pinned"));

    if (cpuset_count(&unknown))
        fields_refuse(fields, "measured", "a list of the topology's CPUs");
    schema.target = fields_text(fields, MEMBER(line, "target"),
                                schema.scope == SCOPE_SYSTEM ? "all tasks" : "its tasks");
    schema.pinned = cpuset_from_list(&pinned);
    schema.measured = cpuset_to_list(fields->arena, &measured);
    return schema;
}
