#include "format.h"

#include <errno.h>
#include <string.h>

#include "percore/base/libraries/traceevent.h"
#include "source/common.h"

const char *tracefs_text(struct arena *arena, const char *path)
{
    static const char *const mounts[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};

    for (size_t i = 0; i < COUNT_OF(mounts); i++) {
        const char *const text = sysfs_text(arena, "%s/%s", mounts[i], path);

        if (text)
            return arena_printf(arena, "%s\n", text);
        if (is_refusal(errno))
            break;
    }
    return NULL;
}

static struct tracepoint_field find_field(struct tep_event *event, const char *name)
{
    const struct tep_format_field *const field = libtraceevent()->tep_find_field(event, name);

    if (!field || field->offset < 0 || field->size < 1 || field->size > (int)sizeof(uint64_t))
        return (struct tracepoint_field){0};
    return (struct tracepoint_field){(size_t)field->offset, (size_t)field->size};
}

bool tracepoint_format_parse(const char *text, uint64_t *id, const char *const *names,
                             struct tracepoint_field *fields, size_t field_count)
{
    struct tep_handle *const parser = must_have(libtraceevent()->tep_alloc());
    struct tep_event *event = NULL;

    libtraceevent()->tep_set_loglevel(TEP_LOG_NONE);

    const bool is_parsed =
        libtraceevent()->tep_parse_format(parser, &event, text, strlen(text), "") == 0 && event;

    *id = is_parsed ? (uint64_t)event->id : 0;
    for (size_t i = 0; i < field_count; i++)
        fields[i] = is_parsed ? find_field(event, names[i]) : (struct tracepoint_field){0};
    libtraceevent()->tep_free(parser);
    return is_parsed;
}

bool tracepoint_field_take(const struct tracepoint_field *field, const unsigned char *raw,
                           size_t raw_bytes, uint64_t *value)
{
    *value = 0;
    if (field->offset + field->bytes > raw_bytes)
        return false;
    memcpy(value, raw + field->offset, field->bytes); /* percore runs only on little-endian CPUs. */
    return true;
}
