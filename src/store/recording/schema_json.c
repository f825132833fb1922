/*
 * The keys are a promise. Add one with a row here, such that zero or empty is right for the files
 * that lack it; never rename or remove one.
 */
#include "schema_json.h"

#include "json_codec.h"

enum {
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

#define SHAPE(structure, ...)                                \
    static const struct object_layout structure##_layout = { \
        sizeof(struct structure), (const struct field[]){__VA_ARGS__, {0}}}
#define AT(structure, member) .offset = offsetof(struct structure, member)
#define ENUM(keys) &enum_field, .names = (keys), .limit = COUNT_OF(keys)
/* Only another tool's output has a scope or mode that is unknown. */
#define SCOPE &enum_field, .names = scope_names, .limit = SCOPE_UNKNOWN
#define MODE &enum_field, .names = mode_names, .limit = MODE_UNKNOWN
#define LIST(item, most) &list_field, .layout = &item##_layout, .limit = (most)
#define COUNT_AT(structure, member) .count_offset = offsetof(struct structure, member)

/* clang-format off */
SHAPE(cpu,
    {"known", &flag_field, AT(cpu, known)},
    {"socket", &u32_field, AT(cpu, socket)},
    {"core", &u32_field, AT(cpu, core)},
    {"die", &u32_field, AT(cpu, die)},
    {"cluster", &u32_field, AT(cpu, cluster)},
    {"cache", &u32_field, AT(cpu, cache)},
    {"node", &u32_field, AT(cpu, node)},
    {"type", &u32_field, AT(cpu, type)},
    {"governor", &text_or_null_field, AT(cpu, governor)},
    {"cpu_instance", &u32_field, AT(cpu, instance[DOMAIN_CPU])},
    {"core_instance", &u32_field, AT(cpu, instance[DOMAIN_CORE])},
    {"cache_instance", &u32_field, AT(cpu, instance[DOMAIN_CACHE])},
    {"package_instance", &u32_field, AT(cpu, instance[DOMAIN_PACKAGE])},
    {"machine_instance", &u32_field, AT(cpu, instance[DOMAIN_MACHINE])});

SHAPE(core_type,
    {"name", &text_field, AT(core_type, name)},
    {"pmu", &text_or_null_field, AT(core_type, pmu)},
    {"key", &text_field, AT(core_type, key)});

SHAPE(machine,
    {"host", &text_field, AT(machine, host)},
    {"name", &text_field, AT(machine, name)},
    {"vendor", ENUM(vendor_keys), AT(machine, vendor)},
    {"family", &u32_field, AT(machine, family)},
    {"model", &u32_field, AT(machine, model)},
    {"stepping", &u32_field, AT(machine, stepping)},
    {"virtual", &flag_field, AT(machine, virtual_machine)},
    {"smt", &flag_field, AT(machine, smt)},
    {"sockets", &u32_field, AT(machine, socket_count)},
    {"nodes", &u32_field, AT(machine, node_count)},
    {"cpus", &cpus_field, .layout = &cpu_layout},
    {"present", &cpuset_field, AT(machine, present)},
    {"online", &cpuset_field, AT(machine, online)},
    {"isolated", &cpuset_field, AT(machine, isolated)},
    {"allowed", &cpuset_field, AT(machine, allowed)},
    {"core_types", LIST(core_type, CORE_TYPE_LIMIT), AT(machine, core_types),
     COUNT_AT(machine, core_type_count)});

SHAPE(channel,
    {"name", &text_field, AT(channel, name)},
    {"source", &text_field, AT(channel, source)},
    {"unit", &text_field, AT(channel, unit)},
    {"scale", &real_field, AT(channel, scale)},
    {"level", &flag_field, AT(channel, level)},
    {"scope", SCOPE, AT(channel, scope)},
    {"domain", ENUM(domain_names), AT(channel, domain)},
    {"fold", ENUM(aggregation_keys), AT(channel, aggregation)},
    {"ticks", ENUM(ticks_keys), AT(channel, ticks)},
    {"blind_spells", &flag_field, AT(channel, has_blind_spells)},
    {"readings", &by_cpu_field, AT(channel, reading_of_cpu)});

SHAPE(group_event,
    {"name", &text_field, AT(group_event, name)},
    {"counter", &text_field, AT(group_event, counter)},
    {"options", &text_field, AT(group_event, options)});

SHAPE(group_metric,
    {"name", &text_field, AT(group_metric, name)},
    {"formula", &formula_field, AT(group_metric, formula)},
    {"fault", &text_or_null_field, AT(group_metric, fault)});

SHAPE(group,
    {"name", &text_field, AT(group, name)},
    {"path", &text_or_null_field, AT(group, path)},
    {"summary", &text_field, AT(group, summary)},
    {"help", &text_field, AT(group, help)},
    {"needs_smt_off", &flag_field, AT(group, needs_smt_off)},
    {"custom", &flag_field, AT(group, custom)},
    {"events", LIST(group_event, GROUP_MEMBER_LIMIT), AT(group, events),
     COUNT_AT(group, event_count)},
    {"metrics", LIST(group_metric, GROUP_MEMBER_LIMIT), AT(group, metrics),
     COUNT_AT(group, metric_count)});

SHAPE(term,
    {"channel", &u64_field, AT(term, channel)},
    {"weight", &real_field, AT(term, weight)});

SHAPE(binding,
    {"terms", LIST(term, TERM_LIMIT), AT(binding, terms), COUNT_AT(binding, term_count)},
    {"absent", ENUM(absence_names), AT(binding, absence)},
    {"cause", &text_or_null_field, AT(binding, cause)},
    {"advice", &text_or_null_field, AT(binding, remedy.advice)});

SHAPE(bound_event,
    {"name", &text_field, AT(bound_event, name)},
    {"counter", &text_field, AT(bound_event, counter)},
    {"unit", &text_field, AT(bound_event, unit)},
    {"scope", SCOPE, AT(bound_event, scope)},
    {"domain", ENUM(domain_names), AT(bound_event, domain)},
    {"fold", ENUM(aggregation_keys), AT(bound_event, aggregation)},
    {"constant", &flag_field, AT(bound_event, constant)},
    {"bindings", &by_type_field, AT(bound_event, bindings), .layout = &binding_layout});

SHAPE(bound_metric,
    {"name", &text_field, AT(bound_metric, name)},
    {"formula", &formula_field, AT(bound_metric, formula)},
    {"inputs", &inputs_field, .offset = 0});

SHAPE(bound_group,
    {"definition", &shared_group_field, AT(bound_group, group), .layout = &group_layout},
    {"since_ns", &u64_field, AT(bound_group, since_ns)},
    {"events", LIST(bound_event, BOUND_EVENT_LIMIT), AT(bound_group, events),
     COUNT_AT(bound_group, event_count)},
    {"shown_events", &u64_field, AT(bound_group, shown_event_count)},
    {"metrics", LIST(bound_metric, GROUP_MEMBER_LIMIT), AT(bound_group, metrics),
     COUNT_AT(bound_group, metric_count)},
    {"missing", &text_or_null_field, AT(bound_group, missing)});

SHAPE(schema,
    {"machine", &machine_field, AT(schema, machine), .layout = &machine_layout},
    {"start", &real_field, AT(schema, start_unix_s)},
    {"command", &words_field, AT(schema, command)},
    {"label", &text_field, AT(schema, label)},
    {"scope", SCOPE, AT(schema, scope)},
    {"mode", MODE, AT(schema, mode)},
    {"target", &text_field, AT(schema, target)},
    {"measured", &cpu_list_field, AT(schema, measured)},
    {"pinned", &cpuset_field, AT(schema, pinned)},
    {"readings", &u64_field, AT(schema, reading_count)},
    {"presence", &by_cpu_field, AT(schema, presence_of_cpu)},
    {"channels", LIST(channel, CHANNEL_LIMIT), AT(schema, channels),
     COUNT_AT(schema, channel_count)},
    {"groups", LIST(bound_group, GROUP_LIMIT), AT(schema, groups), COUNT_AT(schema, group_count)},
    {"evidence", &object_field, AT(schema, evidence), .layout = &bound_group_layout});
/* clang-format on */

char *schema_to_json(const struct schema *schema)
{
    struct arena scratch = {0};
    const struct json_codec codec = {.arena = &scratch, .schema = schema};
    json_t *const json = layout_write(&codec, &schema_layout, schema);
    char *const text = must_have(json_dumps(json, JSON_COMPACT));

    json_decref(json);
    arena_free(&scratch);
    return text;
}

/* Those inside strings, as around a formula's {cache-misses}, open nothing. */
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
    json_t *const json = field_charge(&codec, sizeof(*schema) + sizeof(struct machine) + length)
                             ? parse(text, length, error)
                             : NULL;
    const bool valid =
        json && layout_read(&codec, &schema_layout, json, schema) && schema_check(schema, error);

    json_decref(json);
    if (!valid)
        error_prefix(error, "the schema%s", *error->text == '\'' ? "'s " : " ");
    return valid ? schema : NULL;
}
