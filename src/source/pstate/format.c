#include "format.h"

#include <string.h>
#include <traceevent/event-parse.h>

static struct pstate_field find_field(struct tep_event *event, const char *name)
{
    const struct tep_format_field *const field = tep_find_field(event, name);

    if (!field || field->offset < 0 || field->size < 1 || field->size > (int)sizeof(uint64_t))
        return (struct pstate_field){0};
    return (struct pstate_field){(size_t)field->offset, (size_t)field->size};
}

bool pstate_format_parse(const char *text, struct pstate_format *format)
{
    struct tep_handle *const parser = must_have(tep_alloc());
    struct tep_event *event = NULL;

    *format = (struct pstate_format){0};
    tep_set_loglevel(TEP_LOG_NONE);
    if (tep_parse_format(parser, &event, text, strlen(text), "power") == 0 && event) {
        const struct pstate_field to = find_field(event, "to");

        *format = (struct pstate_format){
            .id = (uint64_t)event->id,
            .from = find_field(event, "from"),
            .to = to.bytes ? to : find_field(event, "state"),
            .mperf = find_field(event, "mperf"),
            .tsc = find_field(event, "tsc"),
            .khz = find_field(event, "freq"),
        };
    }
    tep_free(parser);
    return format->to.bytes && format->mperf.bytes && format->khz.bytes;
}

static bool take(const struct pstate_field *field, const unsigned char *raw, size_t raw_bytes,
                 uint64_t *value)
{
    *value = 0;
    if (field->offset + field->bytes > raw_bytes)
        return false;
    memcpy(value, raw + field->offset,
           field->bytes); /* The driver runs only on little-endian x86. */
    return true;
}

bool pstate_format_decode(const struct pstate_format *format, const unsigned char *raw,
                          size_t raw_bytes, struct pstate_record *record)
{
    record->has_from = format->from.bytes;
    return take(&format->from, raw, raw_bytes, &record->from) &&
           take(&format->to, raw, raw_bytes, &record->to) &&
           take(&format->mperf, raw, raw_bytes, &record->mperf) &&
           take(&format->tsc, raw, raw_bytes, &record->tsc) &&
           take(&format->khz, raw, raw_bytes, &record->khz);
}
