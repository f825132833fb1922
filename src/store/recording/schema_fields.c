/* The types of field that only a schema has. */
#include <stdlib.h>
#include <string.h>

#include "json_codec.h"
#include "percore/base/text.h"
#include "schema_json.h"

enum {
    FORMULA_BYTES_PER_CHARACTER = 64, /* once parsed */
};

bool field_charge(const struct json_codec *codec, uint64_t bytes)
{
    return (codec->cache->charged_bytes += bytes) <= SCHEMA_CACHE_LIMIT_BYTES ||
           error_set(codec->error, STATUS_BAD_INPUT,
                     "takes the file's schemas past their limit of %d MiB",
                     SCHEMA_CACHE_LIMIT_BYTES >> 20);
}

static json_t *write_indexes(const uint32_t *indexes, size_t count)
{
    json_t *const list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list,
                              indexes[i] == NO_READING ? json_null() : json_integer(indexes[i]));
    return list;
}

/* NULL unless there are `count`. */
static uint32_t *read_indexes(const struct json_codec *codec, json_t *json, size_t count)
{
    if (!json_is_array(json) || json_array_size(json) != count) {
        error_set(codec->error, STATUS_BAD_INPUT, "is not a list of %zu", count);
        return NULL;
    }

    uint32_t *const indexes = ARENA_NEW(codec->arena, uint32_t, count);

    for (size_t i = 0; i < count; i++) {
        json_t *const item = json_array_get(json, i);
        uint64_t index = NO_READING;

        if (!json_is_null(item) && !field_read_integer(codec, item, INT32_MAX, &index))
            return NULL;
        indexes[i] = (uint32_t)index;
    }
    return indexes;
}

WRITER(write_by_cpu)
{
    return write_indexes(*(const uint32_t *const *)place, codec->schema->machine->cpu_limit);
}

READER(read_by_cpu)
{
    return (*(uint32_t **)place = read_indexes(codec, json, codec->schema->machine->cpu_limit));
}

WRITER(write_cpu_list)
{
    const struct cpu_list *const list = place;

    return write_indexes(list->cpus, list->count);
}

READER(read_cpu_list)
{
    struct cpu_list *const list = place;

    list->count = json_array_size(json);
    return (list->cpus = read_indexes(codec, json, list->count));
}

WRITER(write_cpus)
{
    const struct machine *const machine = place;

    return layout_write_list(codec, field->layout, machine->cpus, machine->cpu_limit);
}

READER(read_cpus)
{
    struct machine *const machine = place;

    machine->cpu_limit = (uint32_t)json_array_size(json);
    return layout_read_list(codec, field->layout, json, CPU_LIMIT, (void **)&machine->cpus);
}

READER(read_machine)
{
    return json ? object_field.read(codec, field, json, place) : field_refuse(codec, "there");
}

WRITER(write_by_type)
{
    return layout_write_list(codec, field->layout, *(const void *const *)place,
                             codec->schema->machine->core_type_count);
}

READER(read_by_type)
{
    return json_array_size(json) == codec->schema->machine->core_type_count
               ? layout_read_list(codec, field->layout, json, SIZE_MAX, place)
               : field_refuse(codec, "a list with an item for each core type");
}

WRITER(write_formula)
{
    const char *const text =
        formula_format(codec->arena, *(const struct formula *const *)place, NULL);

    return json_string(text_valid(codec->arena, text));
}

READER(read_formula)
{
    const struct formula **const formula = place;

    if (!json_is_string(json))
        return field_refuse(codec, "a formula");
    return field_charge(codec, json_string_length(json) * FORMULA_BYTES_PER_CHARACTER) &&
           (*formula = formula_parse_expanded(codec->arena, json_string_value(json), codec->error));
}

static void append_input(const struct formula *leaf, void *list)
{
    json_array_append_new(list, json_integer((json_int_t)leaf->input));
}

/* What each name in a metric's formula stands for, from left to right. */
WRITER(write_inputs)
{
    json_t *const list = json_array();

    formula_visit(((const struct bound_metric *)place)->formula, append_input, list);
    return list;
}

struct numbering {
    struct arena *arena;
    const uint32_t *inputs;
    size_t input_count, next;
    size_t *events;
    size_t event_count;
};

static const struct formula *number_name(const struct formula *node, void *context)
{
    struct numbering *const numbering = context;

    if (node->kind != FORMULA_NAME || numbering->next == numbering->input_count)
        return NULL;

    const struct formula input = {FORMULA_INPUT, .name = node->name,
                                  .input = numbering->inputs[numbering->next++]};
    const size_t event = input.input - INPUT_FIRST_EVENT;
    size_t known = 0;

    while (known < numbering->event_count && numbering->events[known] != event)
        known++;
    if (known == numbering->event_count && input.input >= INPUT_FIRST_EVENT)
        *ARENA_PUSH(numbering->arena, numbering->events, numbering->event_count) = event;
    return ARENA_COPY(numbering->arena, &input, 1);
}

READER(read_inputs)
{
    struct bound_metric *const metric = place;
    struct numbering numbering = {codec->arena, read_indexes(codec, json, json_array_size(json)),
                                  .input_count = json_array_size(json)};

    if (!numbering.inputs)
        return false;
    metric->formula = formula_rewrite(codec->arena, metric->formula, number_name, &numbering);
    metric->label = metric_label_parse(codec->arena, metric->name);
    metric->events = numbering.events;
    metric->event_count = numbering.event_count;
    return (metric->formula && numbering.next == numbering.input_count) ||
           field_refuse(codec, "a list with an item for each name in the formula");
}

READER(read_shared_group)
{
    struct schema_cache *const cache = codec->cache;
    const struct group **const group = place;

    if (!json_is_object(json))
        return field_refuse(codec, "an object");

    char *const text = must_have(json_dumps(json, JSON_COMPACT));

    for (size_t i = 0; i < cache->group_count && !*group; i++)
        if (strcmp(cache->groups[i].json, text) == 0)
            *group = cache->groups[i].group;

    const bool known = *group, valid = known || object_field.read(codec, field, json, place);

    for (size_t i = 0; valid && !known && i < (*group)->metric_count; i++)
        (*group)->metrics[i].label = metric_label_parse(codec->arena, (*group)->metrics[i].name);
    if (valid && !known && cache->group_count < GROUP_MEMBER_LIMIT)
        *ARENA_PUSH(codec->arena, cache->groups, cache->group_count) =
            (struct cached_group){arena_strdup(codec->arena, text), *group};
    free(text);
    return valid;
}

WRITER(write_pointed_to)
{
    return object_field.write(codec, field, place);
}

const struct field_type by_cpu_field = {write_by_cpu, read_by_cpu};
const struct field_type cpu_list_field = {write_cpu_list, read_cpu_list};
const struct field_type cpus_field = {write_cpus, read_cpus};
const struct field_type machine_field = {write_pointed_to, read_machine};
const struct field_type by_type_field = {write_by_type, read_by_type};
const struct field_type formula_field = {write_formula, read_formula};
const struct field_type inputs_field = {write_inputs, read_inputs};
const struct field_type shared_group_field = {write_pointed_to, read_shared_group};
