#include "fields.h"

#include <math.h>
#include <string.h>

#include "percore/base/number.h"

#define LONGEST_S 1e9

enum {
    TEXT_LIMIT_BYTES = 1 << 20,
};

static bool is_missing(const json_t *value)
{
    return !value || json_is_null(value);
}

bool fields_refuse(const struct json_fields *fields, const char *key, const char *wanted)
{
    return !fields->error->status &&
           error_set(fields->error, STATUS_BAD_INPUT, "'%s' must be %s", key, wanted);
}

const char *fields_text(const struct json_fields *fields, const json_t *value, const char *key,
                        const char *otherwise)
{
    if (json_is_string(value) && json_string_length(value) <= TEXT_LIMIT_BYTES)
        return arena_strdup(fields->arena, json_string_value(value));
    if (!is_missing(value) || !otherwise)
        fields_refuse(fields, key, "a text of at most 1 MiB");
    return otherwise ?: "";
}

double fields_number(const struct json_fields *fields, const json_t *value, const char *key,
                     double otherwise)
{
    if (!json_is_number(value) && !is_missing(value))
        fields_refuse(fields, key, "a number");
    return json_is_number(value) ? json_number_value(value) : otherwise;
}

uint32_t fields_whole(const struct json_fields *fields, const json_t *value, const char *key,
                      uint32_t limit, uint32_t otherwise)
{
    const double number = fields_number(fields, value, key, NAN);

    if (number >= 0 && number < limit && number == trunc(number))
        return (uint32_t)number;
    if (!isnan(number))
        fields_refuse(fields, key, arena_printf(fields->arena, "a whole number below %u", limit));
    return otherwise;
}

uint32_t fields_choice(const struct json_fields *fields, const json_t *value, const char *key,
                       const char *const *names, uint32_t count, uint32_t otherwise)
{
    for (uint32_t i = 0; json_is_string(value) && i < count; i++)
        if (names[i] && strcmp(names[i], json_string_value(value)) == 0)
            return i;
    if (!is_missing(value) || otherwise == count)
        fields_refuse(fields, key, "one of the names that this release of percore knows");
    return otherwise < count ? otherwise : 0;
}

uint64_t fields_time_ns(const struct json_fields *fields, const json_t *value, const char *key)
{
    const double seconds = fields_number(fields, value, key, 0);

    if (seconds >= 0 && seconds <= LONGEST_S)
        return (uint64_t)llround(seconds * (double)NS_PER_S);
    fields_refuse(fields, key, "a time from 0 to 1e9 s");
    return 0;
}

struct cpu_list fields_cpus(const struct json_fields *fields, const json_t *value, const char *key)
{
    const struct cpu_list list = {ARENA_NEW(fields->arena, uint32_t, json_array_size(value)),
                                  json_array_size(value)};

    if (!is_missing(value) && (!json_is_array(value) || list.count > CPU_LIMIT))
        fields_refuse(fields, key, "a list of CPUs");
    for (size_t i = 0; i < list.count; i++)
        list.cpus[i] = fields_whole(fields, json_array_get(value, i), key, CPU_LIMIT, 0);
    return list;
}

const json_t *fields_list(const struct json_fields *fields, const json_t *object, const char *key,
                          size_t count)
{
    const json_t *const list = json_object_get(object, key);

    if (json_is_array(list) && (count == SIZE_MAX || json_array_size(list) == count))
        return list;
    fields_refuse(fields, key,
                  count == SIZE_MAX ? "a list"
                                    : arena_printf(fields->arena, "a list of %zu items", count));
    return NULL;
}
