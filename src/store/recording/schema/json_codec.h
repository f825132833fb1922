/* Converts a schema's structures to JSON and back. One table of fields serves both directions. */
#pragma once

#include <jansson.h>

#include "percore/snapshot/schema.h"

/* Owns the schemas that have been read from one file. A zeroed cache is empty. */
struct schema_cache {
    struct arena arena;
    uint64_t charged_bytes; /* an estimate of the arena's size */
    /* Schemas share each group that they have in common, as they do in a live run. */
    struct cached_group {
        const char *json;
        const struct group *group;
    } * groups;
    size_t group_count;
};

struct json_codec {
    struct arena *arena;
    struct error *error;
    const struct schema *schema; /* as far as it has been read; its machine is read first */
    struct schema_cache *cache;  /* NULL while writing */
};

enum json_field_type {
    FIELD_TEXT, /* "" if the key is missing */
    FIELD_TEXT_OR_NULL,
    FIELD_WORDS, /* an array of strings that ends with NULL */
    FIELD_FLAG,
    FIELD_ENUM,
    FIELD_U32,
    FIELD_U64,
    FIELD_REAL,
    FIELD_CPUSET,
    FIELD_CPU_LIST,
    FIELD_READING_BY_CPU, /* an index into a snapshot, or NO_READING, for each CPU */
    FIELD_FORMULA,
    FIELD_METRIC_INPUTS, /* the input that each name in a bound_metric's formula stands for */
    FIELD_OBJECT,        /* a pointer to a structure, or NULL */
    FIELD_REQUIRED_OBJECT,
    FIELD_SHARED_GROUP, /* a pointer to a group that the cache holds */
    FIELD_LIST,         /* an array of structures, whose length is another member */
    FIELD_LIST_BY_CORE_TYPE,
    FIELD_MACHINE_CPUS, /* a machine's `cpus` and `cpu_limit` */
};

/* Ties a key of a JSON object to a member of a structure. */
struct json_field {
    const char *key;
    enum json_field_type type;
    size_t offset;
    size_t limit;                       /* the most items of a list, or the names of an enum */
    const char *const *names;           /* for an enum */
    const struct object_layout *layout; /* for an object, or the items of a list */
    size_t count_offset;                /* for a list: where its length is, as a size_t */
};

struct object_layout {
    size_t bytes;
    const struct json_field *fields; /* ended by a field without a key */
};

json_t *json_codec_write(const struct json_codec *codec, const struct object_layout *layout,
                         const void *item);

/* Fills a zeroed structure. Unknown keys are ignored, and missing keys give zero or empty. */
bool json_codec_read(const struct json_codec *codec, const struct object_layout *layout,
                     json_t *json, void *item);

/* Accounts for memory that is about to be allocated, and fails past the cache's limit. */
bool json_codec_charge(const struct json_codec *codec, uint64_t bytes);
