/* Structures as JSON. One table of fields serves both ways, so that the two cannot differ. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "percore/base/arena.h"

struct coder {
    struct arena *arena;
    struct error *error;
    const struct schema *schema; /* as far as it has been read; its machine comes first */
    struct schema_shelf *shelf;  /* NULL while writing */
};

struct field;

/* `place` is the field within its structure. */
struct field_type {
    json_t *(*write)(const struct coder *coder, const struct field *field, const void *place);
    /* `json` is NULL for a key that is missing or null, which gives zero or an empty value. */
    bool (*read)(const struct coder *coder, const struct field *field, json_t *json, void *place);
};

/* These begin the two functions of a field type. */
#define WRITER(name)                                                       \
    static json_t *name(__attribute__((unused)) const struct coder *coder, \
                        __attribute__((unused)) const struct field *field, const void *place)
#define READER(name)                                                                               \
    static bool name(const struct coder *coder, __attribute__((unused)) const struct field *field, \
                     json_t *json, void *place)

struct shape {
    size_t bytes;
    const struct field *fields; /* ended by one without a key */
};

struct field {
    const char *key;
    const struct field_type *type;
    size_t offset;
    size_t limit;             /* of a list's items, or the number of an enum's names */
    const char *const *names; /* of an enum */
    const struct shape *shape;
    size_t count_offset; /* of a list's size_t */
};

extern const struct field_type text_field, text_or_null_field, words_field, flag_field, enum_field;
extern const struct field_type u32_field, u64_field, real_field, cpuset_field;
extern const struct field_type object_field; /* a pointer, or NULL */
extern const struct field_type list_field;

json_t *shape_write(const struct coder *coder, const struct shape *shape, const void *item);
json_t *shape_write_list(const struct coder *coder, const struct shape *shape, const void *items,
                         size_t count);

/* Unknown keys are passed over. */
bool shape_read(const struct coder *coder, const struct shape *shape, json_t *json, void *item);
bool shape_read_list(const struct coder *coder, const struct shape *shape, json_t *json,
                     size_t limit, void **items);

/* Fails with "is not WHAT". */
bool field_refuse(const struct coder *coder, const char *what);
bool field_read_integer(const struct coder *coder, json_t *json, uint64_t highest, uint64_t *value);

/* schema_fields.c. The offset of cpus_field and inputs_field is 0: they take their whole structure.
 */
extern const struct field_type by_cpu_field, by_type_field, cpu_list_field, cpus_field;
extern const struct field_type machine_field, formula_field, inputs_field, shared_group_field;

/* Counts memory that is about to be taken; fails past the shelf's limit. */
bool field_charge(const struct coder *coder, uint64_t bytes);
