/* Adds new values to JSON objects and arrays, or exits if there was no memory for the value. */
#pragma once

#include <jansson.h>

#include "percore/base/arena.h"

static inline void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, must_have(value));
}

static inline void append(json_t *array, json_t *value)
{
    json_array_append_new(array, must_have(value));
}
