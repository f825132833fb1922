#include "json_codec.h"

#include <inttypes.h>
#include <string.h>

#include "percore/base/cpuset.h"
#include "percore/base/text.h"

bool field_refuse(const struct json_codec *codec, const char *what)
{
    return error_set(codec->error, STATUS_BAD_INPUT, "is not %s", what);
}

bool field_read_integer(const struct json_codec *codec, json_t *json, uint64_t highest,
                        uint64_t *value)
{
    *value = (uint64_t)json_integer_value(json);
    return !json || (json_is_integer(json) && json_integer_value(json) >= 0 && *value <= highest) ||
           error_set(codec->error, STATUS_BAD_INPUT, "is not a whole number from 0 to %" PRIu64,
                     highest);
}

WRITER(write_text)
{
    const char *const text = *(const char *const *)place;

    return text ? json_string(text_valid(codec->arena, text)) : json_null();
}

READER(read_text)
{
    const char *const missing = field->type == &text_or_null_field ? NULL : "";

    *(const char **)place =
        json_is_string(json) ? arena_strdup(codec->arena, json_string_value(json)) : missing;
    return !json || json_is_string(json) || field_refuse(codec, "text");
}

WRITER(write_words)
{
    char *const *word = *(char *const *const *)place;
    json_t *const words = word ? json_array() : json_null();

    for (; word && *word; word++)
        json_array_append_new(words, write_text(codec, field, word));
    return words;
}

READER(read_words)
{
    const size_t count = json_array_size(json);
    char **const words = count ? ARENA_NEW(codec->arena, char *, count + 1) : NULL;

    *(char ***)place = words;
    for (size_t i = 0; i < count; i++)
        if (!read_text(codec, field, json_array_get(json, i), &words[i]))
            return false;
    return !json || json_is_array(json) || field_refuse(codec, "a list");
}

WRITER(write_flag)
{
    return json_boolean(*(const bool *)place);
}

READER(read_flag)
{
    *(bool *)place = json_is_true(json);
    return !json || json_is_boolean(json) || field_refuse(codec, "true or false");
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
    return !json || field_refuse(codec, "a name that this release knows");
}

WRITER(write_u32)
{
    return json_integer(*(const uint32_t *)place);
}

READER(read_u32)
{
    uint64_t value;
    const bool valid = field_read_integer(codec, json, UINT32_MAX, &value);

    *(uint32_t *)place = (uint32_t)value;
    return valid;
}

WRITER(write_u64)
{
    return json_integer(*(const json_int_t *)place);
}

READER(read_u64)
{
    return field_read_integer(codec, json, INT64_MAX, place);
}

WRITER(write_real)
{
    return json_real(*(const double *)place) ?: json_null();
}

READER(read_real)
{
    *(double *)place = json_number_value(json);
    return !json || json_is_number(json) || field_refuse(codec, "a number");
}

WRITER(write_cpuset)
{
    return json_string(cpuset_format(codec->arena, place));
}

READER(read_cpuset)
{
    return !json || (json_is_string(json) && cpuset_parse(json_string_value(json), place)) ||
           field_refuse(codec, "a list of CPUs");
}

WRITER(write_object)
{
    const void *const item = *(const void *const *)place;

    return item ? layout_write(codec, field->layout, item) : json_null();
}

READER(read_object)
{
    if (!json)
        return true;
    *(void **)place = arena_alloc(codec->arena, 1, field->layout->bytes);
    return layout_read(codec, field->layout, json, *(void **)place);
}

static size_t *count_of_list(const struct field *field, const void *place)
{
    return (size_t *)((const char *)place - field->offset + field->count_offset);
}

WRITER(write_list)
{
    return layout_write_list(codec, field->layout, *(const void *const *)place,
                             *count_of_list(field, place));
}

READER(read_list)
{
    *count_of_list(field, place) = json_array_size(json);
    return layout_read_list(codec, field->layout, json, field->limit, place);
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

json_t *layout_write(const struct json_codec *codec, const struct object_layout *layout,
                     const void *item)
{
    json_t *const object = must_have(json_object());

    for (const struct field *field = layout->fields; field->key; field++)
        json_object_set_new(
            object, field->key,
            must_have(field->type->write(codec, field, (const char *)item + field->offset)));
    return object;
}

json_t *layout_write_list(const struct json_codec *codec, const struct object_layout *layout,
                          const void *items, size_t count)
{
    json_t *const list = must_have(json_array());

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list,
                              layout_write(codec, layout, (const char *)items + i * layout->bytes));
    return list;
}

bool layout_read(const struct json_codec *codec, const struct object_layout *layout, json_t *json,
                 void *item)
{
    if (!json_is_object(json))
        return field_refuse(codec, "an object");
    for (const struct field *field = layout->fields; field->key; field++) {
        json_t *const value = json_object_get(json, field->key);

        if (!field->type->read(codec, field, json_is_null(value) ? NULL : value,
                               (char *)item + field->offset))
            return error_prefix(codec->error, "'%s' ", field->key);
    }
    return true;
}

bool layout_read_list(const struct json_codec *codec, const struct object_layout *layout,
                      json_t *json, size_t limit, void **items)
{
    const size_t count = json_array_size(json);

    if ((json && !json_is_array(json)) || count > limit)
        return error_set(codec->error, STATUS_BAD_INPUT, "is not a list of at most %zu", limit);
    *items = arena_alloc(codec->arena, count, layout->bytes);
    for (size_t i = 0; i < count; i++)
        if (!layout_read(codec, layout, json_array_get(json, i),
                         (char *)*items + i * layout->bytes))
            return false;
    return true;
}
