/* Takes checked values out of one line of percore's JSON. Only the first failure is reported. */
#pragma once

#include <jansson.h>

#include "percore/base/cpuset.h"

/* After a failure each function gives a harmless value, so only loops need to look at `error`. */
struct json_fields {
    struct arena *arena;
    struct error *error;
};

bool fields_refuse(const struct json_fields *fields, const char *key, const char *wanted);

/* These give `otherwise` for null or a missing value. A text must be there if that is NULL. */
const char *fields_text(const struct json_fields *fields, const json_t *value, const char *key,
                        const char *otherwise);
double fields_number(const struct json_fields *fields, const json_t *value, const char *key,
                     double otherwise);
uint32_t fields_whole(const struct json_fields *fields, const json_t *value, const char *key,
                      uint32_t limit, uint32_t otherwise);
/* Returns the index of the name. With `otherwise` at `count` it must be there. */
uint32_t fields_choice(const struct json_fields *fields, const json_t *value, const char *key,
                       const char *const *names, uint32_t count, uint32_t otherwise);
/* Turns seconds into nanoseconds. A missing time is 0. */
uint64_t fields_time_ns(const struct json_fields *fields, const json_t *value, const char *key);
struct cpu_list fields_cpus(const struct json_fields *fields, const json_t *value, const char *key);

/* Returns an object's list, which must have `count` items unless that is SIZE_MAX. */
const json_t *fields_list(const struct json_fields *fields, const json_t *object, const char *key,
                          size_t count);

/* Stands for the two arguments `value` and `key`. */
#define MEMBER(object, key) json_object_get(object, key), key
