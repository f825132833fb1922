#include "fields.h"

#include <inttypes.h>
#include <string.h>

#include "percore/base/cpuset.h"
#include "percore/base/text.h"

bool field_refuse(const struct coder *coder, const char *what)
{
    return error_set(coder->error, STATUS_BAD_INPUT, "is not %s", what);
}

bool field_read_integer(const struct coder *coder, json_t *json, uint64_t highest, uint64_t *value)
{
    *value = (uint64_t)json_integer_value(json);
    return !json || (json_is_integer(json) && json_integer_value(json) >= 0 && *value <= highest) ||
           error_set(coder->error, STATUS_BAD_INPUT, "is not a whole number from 0 to %" PRIu64,
                     highest);
}

WRITER(write_text)
{
    const char *const text = *(const char *const *)place;

    return text ? json_string(text_valid(coder->arena, text)) : json_null();
}

READER(read_text)
{
    const char *const missing = field->type == &text_or_null_field ? NULL : "";

    *(const char **)place =
        json_is_string(json) ? arena_strdup(coder->arena, json_string_value(json)) : missing;
    return !json || json_is_string(json) || field_refuse(coder, "text");
}

WRITER(write_words)
{
    char *const *word = *(char *const *const *)place;
    json_t *const words = word ? json_array() : json_null();

    for (; word && *word; word++)
        json_array_append_new(words, write_text(coder, field, word));
    return words;
}

READER(read_words)
{
    const size_t count = json_array_size(json);
    char **const words = count ? ARENA_NEW(coder->arena, char *, count + 1) : NULL;

    *(char ***)place = words;
    for (size_t i = 0; i < count; i++)
        if (!read_text(coder, field, json_array_get(json, i), &words[i]))
            return false;
    return !json || json_is_array(json) || field_refuse(coder, "a list");
}

WRITER(write_flag)
{
    return json_boolean(*(const bool *)place);
}

READER(read_flag)
{
    *(bool *)place = json_is_true(json);
    return !json || json_is_boolean(json) || field_refuse(coder, "true or false");
}

WRITER(write_enum)
{
    return json_string(field->names[*(const unsigned *)place]);
}

READER(read_enum)
{
    for (unsigned i = 0; i < field->limit && json_is_string(json); i++) {
        *(unsigned *)place = i;
        if (strcmp(json_string_value(json), field->names[i]) == 0)
            return true;
    }
    return !json || field_refuse(coder, "a name that this release knows");
}

WRITER(write_u32)
{
    return json_integer(*(const uint32_t *)place);
}

READER(read_u32)
{
    uint64_t value;
    const bool valid = field_read_integer(coder, json, UINT32_MAX, &value);

    *(uint32_t *)place = (uint32_t)value;
    return valid;
}

WRITER(write_u64)
{
    return json_integer(*(const json_int_t *)place);
}

READER(read_u64)
{
    return field_read_integer(coder, json, INT64_MAX, place);
}

WRITER(write_real)
{
    return json_real(*(const double *)place) ?: json_null();
}

READER(read_real)
{
    *(double *)place = json_number_value(json);
    return !json || json_is_number(json) || field_refuse(coder, "a number");
}

WRITER(write_cpuset)
{
    return json_string(cpuset_format(coder->arena, place));
}

READER(read_cpuset)
{
    return !json || (json_is_string(json) && cpuset_parse(json_string_value(json), place)) ||
           field_refuse(coder, "a list of CPUs");
}

WRITER(write_object)
{
    const void *const item = *(const void *const *)place;

    return item ? shape_write(coder, field->shape, item) : json_null();
}

READER(read_object)
{
    if (!json)
        return true;
    *(void **)place = arena_alloc(coder->arena, 1, field->shape->bytes);
    return shape_read(coder, field->shape, json, *(void **)place);
}

static size_t *count_of_list(const struct field *field, const void *place)
{
    return (size_t *)((const char *)place - field->offset + field->count_offset);
}

WRITER(write_list)
{
    return shape_write_list(coder, field->shape, *(const void *const *)place,
                            *count_of_list(field, place));
}

READER(read_list)
{
    *count_of_list(field, place) = json_array_size(json);
    return shape_read_list(coder, field->shape, json, field->limit, place);
}

const struct field_type text_field = {write_text, read_text};
const struct field_type text_or_null_field = {write_text, read_text};
const struct field_type words_field = {write_words, read_words};
const struct field_type flag_field = {write_flag, read_flag};
const struct field_type enum_field = {write_enum, read_enum};
const struct field_type u32_field = {write_u32, read_u32};
const struct field_type u64_field = {write_u64, read_u64};
const struct field_type real_field = {write_real, read_real};
const struct field_type cpuset_field = {write_cpuset, read_cpuset};
const struct field_type object_field = {write_object, read_object};
const struct field_type list_field = {write_list, read_list};

json_t *shape_write(const struct coder *coder, const struct shape *shape, const void *item)
{
    json_t *const object = must_have(json_object());

    for (const struct field *field = shape->fields; field->key; field++)
        json_object_set_new(
            object, field->key,
            must_have(field->type->write(coder, field, (const char *)item + field->offset)));
    return object;
}

json_t *shape_write_list(const struct coder *coder, const struct shape *shape, const void *items,
                         size_t count)
{
    json_t *const list = must_have(json_array());

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list,
                              shape_write(coder, shape, (const char *)items + i * shape->bytes));
    return list;
}

bool shape_read(const struct coder *coder, const struct shape *shape, json_t *json, void *item)
{
    if (!json_is_object(json))
        return field_refuse(coder, "an object");
    for (const struct field *field = shape->fields; field->key; field++) {
        json_t *const value = json_object_get(json, field->key);

        if (!field->type->read(coder, field, json_is_null(value) ? NULL : value,
                               (char *)item + field->offset))
            return error_prefix(coder->error, "'%s' ", field->key);
    }
    return true;
}

bool shape_read_list(const struct coder *coder, const struct shape *shape, json_t *json,
                     size_t limit, void **items)
{
    const size_t count = json_array_size(json);

    if ((json && !json_is_array(json)) || count > limit)
        return error_set(coder->error, STATUS_BAD_INPUT, "is not a list of at most %zu", limit);
    *items = arena_alloc(coder->arena, count, shape->bytes);
    for (size_t i = 0; i < count; i++)
        if (!shape_read(coder, shape, json_array_get(json, i), (char *)*items + i * shape->bytes))
            return false;
    return true;
}
