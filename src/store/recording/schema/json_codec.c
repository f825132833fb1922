#include "json_codec.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/text.h"

enum {
    SCHEMA_CACHE_LIMIT_BYTES = 512 << 20,
    FORMULA_BYTES_PER_CHARACTER = 64, /* once it is parsed */
};

static json_t *write_text(const struct json_codec *codec, const char *text)
{
    return text ? json_string(text_valid(codec->arena, text)) : json_null();
}

static json_t *write_words(const struct json_codec *codec, char *const *word)
{
    json_t *const list = word ? json_array() : json_null();

    for (; word && *word; word++)
        json_array_append_new(list, write_text(codec, *word));
    return list;
}

static json_t *write_indexes(const uint32_t *indexes, size_t count)
{
    json_t *const list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list,
                              indexes[i] == NO_READING ? json_null() : json_integer(indexes[i]));
    return list;
}

static void append_input(const struct formula *leaf, void *list)
{
    json_array_append_new(list, json_integer((json_int_t)leaf->input));
}

static json_t *write_inputs(const struct bound_metric *metric)
{
    json_t *const list = json_array();

    formula_visit(metric->formula, append_input, list);
    return list;
}

static json_t *write_list(const struct json_codec *codec, const struct object_layout *layout,
                          const char *items, size_t count)
{
    json_t *const list = must_have(json_array());

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_codec_write(codec, layout, items + i * layout->bytes));
    return list;
}

static json_t *write_field(const struct json_codec *codec, const struct json_field *field,
                           const void *item)
{
    const void *const member = (const char *)item + field->offset;
    const void *const *const pointer = member;
    const struct machine *const machine = codec->schema->machine;

    switch (field->type) {
    case FIELD_TEXT:
    case FIELD_TEXT_OR_NULL:
        return write_text(codec, *pointer);
    case FIELD_WORDS:
        return write_words(codec, *pointer);
    case FIELD_FLAG:
        return json_boolean(*(const bool *)member);
    case FIELD_ENUM:
        return json_string(field->names[*(const unsigned *)member]);
    case FIELD_U32:
        return json_integer(*(const uint32_t *)member);
    case FIELD_U64:
        return json_integer(*(const json_int_t *)member);
    case FIELD_REAL:
        return json_real(*(const double *)member) ?: json_null();
    case FIELD_CPUSET:
        return json_string(cpuset_format(codec->arena, member));
    case FIELD_CPU_LIST:
        return write_indexes(((const struct cpu_list *)member)->cpus,
                             ((const struct cpu_list *)member)->count);
    case FIELD_READING_BY_CPU:
        return write_indexes(*pointer, machine->cpu_limit);
    case FIELD_FORMULA:
        return write_text(codec, formula_format(codec->arena, *pointer, NULL));
    case FIELD_METRIC_INPUTS:
        return write_inputs(item);
    case FIELD_OBJECT:
    case FIELD_REQUIRED_OBJECT:
    case FIELD_SHARED_GROUP:
        return *pointer ? json_codec_write(codec, field->layout, *pointer) : json_null();
    case FIELD_LIST:
        return write_list(codec, field->layout, *pointer,
                          *(const size_t *)((const char *)item + field->count_offset));
    case FIELD_LIST_BY_CORE_TYPE:
        return write_list(codec, field->layout, *pointer, machine->core_type_count);
    case FIELD_MACHINE_CPUS:
        return write_list(codec, field->layout, *pointer, machine->cpu_limit);
    }
    abort();
}

json_t *json_codec_write(const struct json_codec *codec, const struct object_layout *layout,
                         const void *item)
{
    json_t *const object = must_have(json_object());

    for (const struct json_field *field = layout->fields; field->key; field++)
        json_object_set_new(object, field->key, must_have(write_field(codec, field, item)));
    return object;
}

bool json_codec_charge(const struct json_codec *codec, uint64_t bytes)
{
    return (codec->cache->charged_bytes += bytes) <= SCHEMA_CACHE_LIMIT_BYTES ||
           error_set(codec->error, STATUS_BAD_INPUT,
                     "takes the file's schemas past their limit of %d MiB",
                     SCHEMA_CACHE_LIMIT_BYTES >> 20);
}

static bool refuse(const struct json_codec *codec, const char *expected)
{
    return error_set(codec->error, STATUS_BAD_INPUT, "is not %s", expected);
}

static bool check_integer(const struct json_codec *codec, json_t *json, uint64_t highest)
{
    return !json || (json_is_integer(json) && (uint64_t)json_integer_value(json) <= highest) ||
           error_set(codec->error, STATUS_BAD_INPUT, "is not a whole number from 0 to %" PRIu64,
                     highest);
}

static bool read_text(const struct json_codec *codec, json_t *json, const char *fallback,
                      const char **text)
{
    *text = json_is_string(json) ? arena_strdup(codec->arena, json_string_value(json)) : fallback;
    return !json || json_is_string(json) || refuse(codec, "text");
}

static bool read_words(const struct json_codec *codec, json_t *json, const char ***words)
{
    const size_t count = json_array_size(json);

    *words = count ? ARENA_NEW(codec->arena, const char *, count + 1) : NULL;
    for (size_t i = 0; i < count; i++)
        if (!read_text(codec, json_array_get(json, i), "", &(*words)[i]))
            return false;
    return !json || json_is_array(json) || refuse(codec, "a list");
}

static bool read_enum(const struct json_codec *codec, const struct json_field *field, json_t *json,
                      unsigned *value)
{
    for (*value = 0; json_is_string(json) && *value < field->limit; ++*value)
        if (strcmp(json_string_value(json), field->names[*value]) == 0)
            return true;
    return !json || refuse(codec, "a name that this release knows");
}

/* Reads a list that must have exactly `count` indexes. A null stands for NO_READING. */
static bool read_indexes(const struct json_codec *codec, json_t *json, size_t count,
                         uint32_t **indexes)
{
    if (!json_is_array(json) || json_array_size(json) != count)
        return error_set(codec->error, STATUS_BAD_INPUT, "is not a list of %zu", count);
    *indexes = ARENA_NEW(codec->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        json_t *const item = json_array_get(json, i);

        if (!json_is_null(item) && !check_integer(codec, item, INT32_MAX))
            return false;
        (*indexes)[i] = json_is_null(item) ? NO_READING : (uint32_t)json_integer_value(item);
    }
    return true;
}

static bool read_formula(const struct json_codec *codec, json_t *json,
                         const struct formula **formula)
{
    if (!json_is_string(json))
        return refuse(codec, "a formula");
    return json_codec_charge(codec, json_string_length(json) * FORMULA_BYTES_PER_CHARACTER) &&
           (*formula = formula_parse_expanded(codec->arena, json_string_value(json), codec->error));
}

/* Gives the names in a formula their inputs, from left to right, and lists the events in use. */
struct input_assignment {
    struct arena *arena;
    uint32_t *inputs;
    size_t input_count, next;
    size_t *events;
    size_t event_count;
};

static const struct formula *assign_input(const struct formula *node, void *context)
{
    struct input_assignment *const state = context;

    if (node->kind != FORMULA_NAME || state->next == state->input_count)
        return NULL;

    const struct formula input = {FORMULA_INPUT, .name = node->name,
                                  .input = state->inputs[state->next++]};
    const size_t event = input.input - INPUT_FIRST_EVENT;
    size_t known = 0;

    while (known < state->event_count && state->events[known] != event)
        known++;
    if (known == state->event_count && input.input >= INPUT_FIRST_EVENT)
        *ARENA_PUSH(state->arena, state->events, state->event_count) = event;
    return ARENA_COPY(state->arena, &input, 1);
}

/* Completes a metric whose name and formula have been read. */
static bool read_inputs(const struct json_codec *codec, json_t *json, struct bound_metric *metric)
{
    struct input_assignment state = {codec->arena, .input_count = json_array_size(json)};

    if (!read_indexes(codec, json, state.input_count, &state.inputs))
        return false;
    metric->formula = formula_rewrite(codec->arena, metric->formula, assign_input, &state);
    metric->label = metric_label_parse(codec->arena, metric->name, metric->label.unit);
    metric->events = state.events;
    metric->event_count = state.event_count;
    return (metric->formula && state.next == state.input_count) ||
           refuse(codec, "a list with an item for each name in the formula");
}

static bool read_object(const struct json_codec *codec, const struct json_field *field,
                        json_t *json, void **item)
{
    *item = arena_alloc(codec->arena, 1, field->layout->bytes);
    return json_codec_read(codec, field->layout, json, *item);
}

static bool read_shared_group(const struct json_codec *codec, const struct json_field *field,
                              json_t *json, const struct group **group)
{
    struct schema_cache *const cache = codec->cache;

    if (!json_is_object(json))
        return refuse(codec, "an object");

    char *const text = must_have(json_dumps(json, JSON_COMPACT));

    for (size_t i = 0; i < cache->group_count && !*group; i++)
        if (strcmp(cache->groups[i].json, text) == 0)
            *group = cache->groups[i].group;

    const bool known = *group, valid = known || read_object(codec, field, json, (void **)group);

    for (size_t i = 0; valid && !known && i < (*group)->metric_count; i++)
        (*group)->metrics[i].label = metric_label_parse(codec->arena, (*group)->metrics[i].name,
                                                        (*group)->metrics[i].label.unit);
    if (valid && !known && cache->group_count < GROUP_MEMBER_LIMIT)
        *ARENA_PUSH(codec->arena, cache->groups, cache->group_count) =
            (struct cached_group){arena_strdup(codec->arena, text), *group};
    free(text);
    return valid;
}

static bool read_list(const struct json_codec *codec, const struct json_field *field, json_t *json,
                      void **items)
{
    const size_t count = json_array_size(json), bytes = field->layout->bytes;

    if ((json && !json_is_array(json)) || count > field->limit)
        return error_set(codec->error, STATUS_BAD_INPUT, "is not a list of at most %zu",
                         field->limit);
    *items = arena_alloc(codec->arena, count, bytes);
    for (size_t i = 0; i < count; i++)
        if (!json_codec_read(codec, field->layout, json_array_get(json, i),
                             (char *)*items + i * bytes))
            return false;
    return true;
}

/* `json` is NULL for a key that is missing or null. */
static bool read_field(const struct json_codec *codec, const struct json_field *field, json_t *json,
                       void *item)
{
    void *const member = (char *)item + field->offset;
    const size_t count = json_array_size(json);

    switch (field->type) {
    case FIELD_TEXT:
    case FIELD_TEXT_OR_NULL:
        return read_text(codec, json, field->type == FIELD_TEXT ? "" : NULL, member);
    case FIELD_WORDS:
        return read_words(codec, json, member);
    case FIELD_FLAG:
        *(bool *)member = json_is_true(json);
        return !json || json_is_boolean(json) || refuse(codec, "true or false");
    case FIELD_ENUM:
        return read_enum(codec, field, json, member);
    case FIELD_U32:
        *(uint32_t *)member = (uint32_t)json_integer_value(json);
        return check_integer(codec, json, UINT32_MAX);
    case FIELD_U64:
        *(uint64_t *)member = (uint64_t)json_integer_value(json);
        return check_integer(codec, json, INT64_MAX);
    case FIELD_REAL:
        *(double *)member = json_number_value(json);
        return !json || json_is_number(json) || refuse(codec, "a number");
    case FIELD_CPUSET:
        return !json || (json_is_string(json) && cpuset_parse(json_string_value(json), member)) ||
               refuse(codec, "a list of CPUs");
    case FIELD_CPU_LIST:
        ((struct cpu_list *)member)->count = count;
        return read_indexes(codec, json, count, &((struct cpu_list *)member)->cpus);
    case FIELD_READING_BY_CPU:
        return read_indexes(codec, json, codec->schema->machine->cpu_limit, member);
    case FIELD_FORMULA:
        return read_formula(codec, json, member);
    case FIELD_METRIC_INPUTS:
        return read_inputs(codec, json, item);
    case FIELD_OBJECT:
        return !json || read_object(codec, field, json, member);
    case FIELD_REQUIRED_OBJECT:
        return json ? read_object(codec, field, json, member) : refuse(codec, "there");
    case FIELD_SHARED_GROUP:
        return read_shared_group(codec, field, json, member);
    case FIELD_LIST:
        *(size_t *)((char *)item + field->count_offset) = count;
        return read_list(codec, field, json, member);
    case FIELD_LIST_BY_CORE_TYPE:
        return count == codec->schema->machine->core_type_count
                   ? read_list(codec, field, json, member)
                   : refuse(codec, "a list with an item for each core type");
    case FIELD_MACHINE_CPUS:
        ((struct machine *)item)->cpu_limit = (uint32_t)count;
        return read_list(codec, field, json, member);
    }
    abort();
}

bool json_codec_read(const struct json_codec *codec, const struct object_layout *layout,
                     json_t *json, void *item)
{
    if (!json_is_object(json))
        return refuse(codec, "an object");
    for (const struct json_field *field = layout->fields; field->key; field++) {
        json_t *const value = json_object_get(json, field->key);

        if (!read_field(codec, field, json_is_null(value) ? NULL : value, item))
            return error_prefix(codec->error, "'%s' ", field->key);
    }
    return true;
}
