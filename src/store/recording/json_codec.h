/* Structures as JSON. One table of fields serves both ways, so that the two cannot differ. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "percore/base/arena.h"

struct json_codec {
    struct arena *arena;
    struct error *error;
    const struct schema *schema; /* as far as it has been read; its machine comes first */
    struct schema_cache *cache;  /* NULL while writing */
};

struct field;

/* `place` is the field within its structure. */
struct field_type {
    json_t *(*write)(const struct json_codec *codec, const struct field *field, const void *place);
    /* `json` is NULL for a key that is missing or null, which gives zero or an empty value. */
    bool (*read)(const struct json_codec *codec, const struct field *field, json_t *json,
                 void *place);
};

/* These begin the two functions of a field type. */
#define WRITER(name)                                                            \
    static json_t *name(__attribute__((unused)) const struct json_codec *codec, \
                        __attribute__((unused)) const struct field *field, const void *place)
#define READER(name)                                 \
    static bool name(const struct json_codec *codec, \
                     __attribute__((unused)) const struct field *field, json_t *json, void *place)

struct object_layout {
    size_t bytes;
    const struct field *fields; /* ended by one without a key */
};

struct field {
    const char *key;
    const struct field_type *type;
    size_t offset;
    size_t limit;             /* of a list's items, or the number of an enum's names */
    const char *const *names; /* of an enum */
    const struct object_layout *layout;
    size_t count_offset; /* of a list's size_t */
};

extern const struct field_type text_field, text_or_null_field, words_field, flag_field, enum_field;
extern const struct field_type u32_field, u64_field, real_field, cpuset_field;
extern const struct field_type object_field; /* a pointer, or NULL */
extern const struct field_type list_field;

json_t *layout_write(const struct json_codec *codec, const struct object_layout *layout,
                     const void *item);
json_t *layout_write_list(const struct json_codec *codec, const struct object_layout *layout,
                          const void *items, size_t count);

/* Unknown keys are passed over. */
bool layout_read(const struct json_codec *codec, const struct object_layout *layout, json_t *json,
                 void *item);
bool layout_read_list(const struct json_codec *codec, const struct object_layout *layout,
                      json_t *json, size_t limit, void **items);

/* Fails with "is not WHAT". */
bool field_refuse(const struct json_codec *codec, const char *what);
bool field_read_integer(const struct json_codec *codec, json_t *json, uint64_t highest,
                        uint64_t *value);

/* schema_fields.c. The offset of cpus_field and inputs_field is 0: they take their whole structure.
 */
extern const struct field_type by_cpu_field, by_type_field, cpu_list_field, cpus_field;
extern const struct field_type machine_field, formula_field, inputs_field, shared_group_field;

/* Counts memory that is about to be taken; fails past the shelf's limit. */
bool field_charge(const struct json_codec *codec, uint64_t bytes);
