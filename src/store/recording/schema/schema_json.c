/*
 * Every later release must read these keys, so never rename or remove a key. To add a key, add a
 * row here, and make sure that zero or empty is the right value for the files that lack it.
 */
#include "schema_json.h"

#include "schema_check.h"

enum {
    SCHEMA_BRACKET_LIMIT = 1 << 18, /* objects and lists take far more memory than their text */
    CHANNEL_LIMIT = 1 << 16,
    TERM_LIMIT = 256,
    GROUP_LIMIT = 256,
    BOUND_EVENT_LIMIT = 4 * GROUP_MEMBER_LIMIT,
};

static const char *const vendor_keys[] = {
    [VENDOR_OTHER] = "other", [VENDOR_INTEL] = "intel", [VENDOR_AMD] = "amd", [VENDOR_ARM] = "arm"};
static const char *const aggregation_keys[] = {[AGGREGATE_SUM] = "sum",
                                               [AGGREGATE_MEAN] = "mean",
                                               [AGGREGATE_MAX] = "max",
                                               [AGGREGATE_WEIGHTED] = "weighted"};
static const char *const ticks_keys[] = {
    [TICKS_NONE] = "none", [TICKS_ROUNDED] = "rounded", [TICKS_SAMPLED] = "sampled"};

#define LAYOUT(structure, ...)                               \
    static const struct object_layout structure##_layout = { \
        sizeof(struct structure), (const struct json_field[]){__VA_ARGS__, {0}}}
#define AT(structure, member) .offset = offsetof(struct structure, member)
#define ENUM(keys) FIELD_ENUM, .names = (keys), .limit = COUNT_OF(keys)
/* Only another tool's output has a scope or mode that is unknown. */
#define SCOPE FIELD_ENUM, .names = scope_names, .limit = SCOPE_UNKNOWN
#define MODE FIELD_ENUM, .names = mode_names, .limit = MODE_UNKNOWN
#define LIST(item, most) FIELD_LIST, .layout = &item##_layout, .limit = (most)
#define COUNT_AT(structure, member) .count_offset = offsetof(struct structure, member)

/* clang-format off */
LAYOUT(cpu,
    {"known", FIELD_FLAG, AT(cpu, known)},
    {"socket", FIELD_U32, AT(cpu, socket)},
    {"core", FIELD_U32, AT(cpu, core)},
    {"die", FIELD_U32, AT(cpu, die)},
    {"cluster", FIELD_U32, AT(cpu, cluster)},
    {"cache", FIELD_U32, AT(cpu, cache)},
    {"node", FIELD_U32, AT(cpu, node)},
    {"type", FIELD_U32, AT(cpu, type)},
    {"governor", FIELD_TEXT_OR_NULL, AT(cpu, governor)},
    {"cpu_instance", FIELD_U32, AT(cpu, instance[DOMAIN_CPU])},
    {"core_instance", FIELD_U32, AT(cpu, instance[DOMAIN_CORE])},
    {"cache_instance", FIELD_U32, AT(cpu, instance[DOMAIN_CACHE])},
    {"package_instance", FIELD_U32, AT(cpu, instance[DOMAIN_PACKAGE])},
    {"machine_instance", FIELD_U32, AT(cpu, instance[DOMAIN_MACHINE])});

LAYOUT(core_type,
    {"name", FIELD_TEXT, AT(core_type, name)},
    {"pmu", FIELD_TEXT_OR_NULL, AT(core_type, pmu)},
    {"key", FIELD_TEXT, AT(core_type, key)});

LAYOUT(machine,
    {"host", FIELD_TEXT, AT(machine, host)},
    {"name", FIELD_TEXT, AT(machine, name)},
    {"vendor", ENUM(vendor_keys), AT(machine, vendor)},
    {"family", FIELD_U32, AT(machine, family)},
    {"model", FIELD_U32, AT(machine, model)},
    {"stepping", FIELD_U32, AT(machine, stepping)},
    {"virtual", FIELD_FLAG, AT(machine, virtual_machine)},
    {"smt", FIELD_FLAG, AT(machine, smt)},
    {"sockets", FIELD_U32, AT(machine, socket_count)},
    {"nodes", FIELD_U32, AT(machine, node_count)},
    {"cpus", FIELD_MACHINE_CPUS, AT(machine, cpus), .layout = &cpu_layout, .limit = CPU_LIMIT},
    {"present", FIELD_CPUSET, AT(machine, present)},
    {"online", FIELD_CPUSET, AT(machine, online)},
    {"isolated", FIELD_CPUSET, AT(machine, isolated)},
    {"allowed", FIELD_CPUSET, AT(machine, allowed)},
    {"core_types", LIST(core_type, CORE_TYPE_LIMIT), AT(machine, core_types),
     COUNT_AT(machine, core_type_count)});

LAYOUT(channel,
    {"name", FIELD_TEXT, AT(channel, name)},
    {"source", FIELD_TEXT, AT(channel, source)},
    {"unit", FIELD_TEXT, AT(channel, unit)},
    {"scale", FIELD_REAL, AT(channel, scale)},
    {"level", FIELD_FLAG, AT(channel, level)},
    {"scope", SCOPE, AT(channel, scope)},
    {"domain", ENUM(domain_names), AT(channel, domain)},
    {"fold", ENUM(aggregation_keys), AT(channel, aggregation)},
    {"ticks", ENUM(ticks_keys), AT(channel, ticks)},
    {"blind_spells", FIELD_FLAG, AT(channel, has_blind_spells)},
    {"readings", FIELD_READING_BY_CPU, AT(channel, reading_of_cpu)});

LAYOUT(group_event,
    {"name", FIELD_TEXT, AT(group_event, name)},
    {"counter", FIELD_TEXT, AT(group_event, counter)},
    {"options", FIELD_TEXT, AT(group_event, options)});

LAYOUT(tree_node,
    {"parent", FIELD_TEXT_OR_NULL, AT(tree_node, parent)},
    {"threshold", FIELD_FORMULA, AT(tree_node, threshold)},
    {"advice", FIELD_TEXT_OR_NULL, AT(tree_node, advice)},
    {"sample_events", FIELD_TEXT, AT(tree_node, sample_events)},
    {"has_children", FIELD_FLAG, AT(tree_node, has_children)});

LAYOUT(group_metric,
    {"name", FIELD_TEXT, AT(group_metric, name)},
    {"unit", FIELD_TEXT, AT(group_metric, label.unit)},
    {"formula", FIELD_FORMULA, AT(group_metric, formula)},
    {"fault", FIELD_TEXT_OR_NULL, AT(group_metric, fault)},
    {"meaning", FIELD_TEXT_OR_NULL, AT(group_metric, meaning)},
    {"node", FIELD_OBJECT, AT(group_metric, node), .layout = &tree_node_layout});

LAYOUT(group,
    {"name", FIELD_TEXT, AT(group, name)},
    {"path", FIELD_TEXT_OR_NULL, AT(group, path)},
    {"summary", FIELD_TEXT, AT(group, summary)},
    {"help", FIELD_TEXT, AT(group, help)},
    {"needs_smt_off", FIELD_FLAG, AT(group, needs_smt_off)},
    {"custom", FIELD_FLAG, AT(group, custom)},
    {"events", LIST(group_event, GROUP_MEMBER_LIMIT), AT(group, events),
     COUNT_AT(group, event_count)},
    {"metrics", LIST(group_metric, GROUP_MEMBER_LIMIT), AT(group, metrics),
     COUNT_AT(group, metric_count)},
    {"variants", FIELD_U64, AT(group, variant_count)});

LAYOUT(term,
    {"channel", FIELD_U64, AT(term, channel)},
    {"weight", FIELD_REAL, AT(term, weight)});

LAYOUT(binding,
    {"terms", LIST(term, TERM_LIMIT), AT(binding, terms), COUNT_AT(binding, term_count)},
    {"absent", ENUM(absence_names), AT(binding, absence)},
    {"cause", FIELD_TEXT_OR_NULL, AT(binding, cause)},
    {"advice", FIELD_TEXT_OR_NULL, AT(binding, remedy.advice)});

LAYOUT(bound_event,
    {"name", FIELD_TEXT, AT(bound_event, name)},
    {"counter", FIELD_TEXT, AT(bound_event, counter)},
    {"unit", FIELD_TEXT, AT(bound_event, unit)},
    {"scope", SCOPE, AT(bound_event, scope)},
    {"domain", ENUM(domain_names), AT(bound_event, domain)},
    {"fold", ENUM(aggregation_keys), AT(bound_event, aggregation)},
    {"constant", FIELD_FLAG, AT(bound_event, constant)},
    {"bindings", FIELD_LIST_BY_CORE_TYPE, AT(bound_event, bindings), .layout = &binding_layout,
     .limit = CORE_TYPE_LIMIT});

LAYOUT(bound_metric,
    {"name", FIELD_TEXT, AT(bound_metric, name)},
    {"unit", FIELD_TEXT, AT(bound_metric, label.unit)},
    {"formula", FIELD_FORMULA, AT(bound_metric, formula)},
    {"inputs", FIELD_METRIC_INPUTS, .offset = 0});

LAYOUT(bound_group,
    {"definition", FIELD_SHARED_GROUP, AT(bound_group, group), .layout = &group_layout},
    {"since_ns", FIELD_U64, AT(bound_group, since_ns)},
    {"events", LIST(bound_event, BOUND_EVENT_LIMIT), AT(bound_group, events),
     COUNT_AT(bound_group, event_count)},
    {"shown_events", FIELD_U64, AT(bound_group, shown_event_count)},
    {"metrics", LIST(bound_metric, GROUP_MEMBER_LIMIT), AT(bound_group, metrics),
     COUNT_AT(bound_group, metric_count)},
    {"missing", FIELD_TEXT_OR_NULL, AT(bound_group, missing)});

LAYOUT(mpi_rank,
    {"number", FIELD_U32, AT(mpi_rank, number)},
    {"count", FIELD_U32, AT(mpi_rank, count)});

LAYOUT(schema,
    {"machine", FIELD_REQUIRED_OBJECT, AT(schema, machine), .layout = &machine_layout},
    {"start", FIELD_REAL, AT(schema, start_unix_s)},
    {"command", FIELD_WORDS, AT(schema, command)},
    {"label", FIELD_TEXT, AT(schema, label)},
    {"rank", FIELD_OBJECT, AT(schema, rank), .layout = &mpi_rank_layout},
    {"scope", SCOPE, AT(schema, scope)},
    {"mode", MODE, AT(schema, mode)},
    {"target", FIELD_TEXT, AT(schema, target)},
    {"measured", FIELD_CPU_LIST, AT(schema, measured)},
    {"pinned", FIELD_CPUSET, AT(schema, pinned)},
    {"readings", FIELD_U64, AT(schema, reading_count)},
    {"presence", FIELD_READING_BY_CPU, AT(schema, presence_of_cpu)},
    {"channels", LIST(channel, CHANNEL_LIMIT), AT(schema, channels),
     COUNT_AT(schema, channel_count)},
    {"groups", LIST(bound_group, GROUP_LIMIT), AT(schema, groups), COUNT_AT(schema, group_count)},
    {"evidence", FIELD_OBJECT, AT(schema, evidence), .layout = &bound_group_layout});
/* clang-format on */

char *schema_to_json(const struct schema *schema)
{
    struct arena scratch = {0};
    const struct json_codec codec = {.arena = &scratch, .schema = schema};
    json_t *const json = json_codec_write(&codec, &schema_layout, schema);
    char *const text = must_have(json_dumps(json, JSON_COMPACT));

    json_decref(json);
    arena_free(&scratch);
    return text;
}

/* Counts objects and lists. Brackets in strings, as in a formula's {cache-misses}, are skipped. */
static size_t count_brackets(const char *text, size_t length)
{
    size_t count = 0;
    bool in_string = false;

    for (size_t i = 0; i < length; i++) {
        in_string ^= text[i] == '"';
        count += !in_string && (text[i] == '{' || text[i] == '[');
        i += text[i] == '\\';
    }
    return count;
}

static json_t *parse(const char *text, size_t length, struct error *error)
{
    json_error_t fault;

    if (length > SCHEMA_LIMIT_BYTES || count_brackets(text, length) > SCHEMA_BRACKET_LIMIT) {
        error_set(error, STATUS_BAD_INPUT, "is past the limit of %d MiB or %d brackets",
                  SCHEMA_LIMIT_BYTES >> 20, SCHEMA_BRACKET_LIMIT);
        return NULL;
    }

    json_t *const json = json_loadb(text, length, 0, &fault);

    if (!json)
        error_set(error, STATUS_BAD_INPUT, "is not JSON: %s", fault.text);
    return json;
}

const struct schema *schema_from_json(struct schema_cache *cache, const char *text, size_t length,
                                      struct error *error)
{
    struct schema *const schema = ARENA_NEW(&cache->arena, struct schema, 1);
    const struct json_codec codec = {&cache->arena, error, schema, cache};
    json_t *const json =
        json_codec_charge(&codec, sizeof(*schema) + sizeof(struct machine) + length)
            ? parse(text, length, error)
            : NULL;
    const bool valid = json && json_codec_read(&codec, &schema_layout, json, schema) &&
                       schema_check(schema, error);

    json_decref(json);
    if (!valid)
        error_prefix(error, "the schema%s", *error->text == '\'' ? "'s " : " ");
    return valid ? schema : NULL;
}
