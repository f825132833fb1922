#include "format.h"

bool pstate_format_parse(const char *text, struct pstate_format *format)
{
    enum {
        FROM,
        TO,
        STATE,
        MPERF,
        TSC,
        FREQ,
        FIELD_COUNT
    };
    static const char *const names[FIELD_COUNT] = {"from", "to", "state", "mperf", "tsc", "freq"};
    struct tracepoint_field fields[FIELD_COUNT];
    uint64_t id;

    tracepoint_format_parse(text, &id, names, fields, FIELD_COUNT);
    *format = (struct pstate_format){
        .id = id,
        .from = fields[FROM],
        .to = fields[TO].bytes ? fields[TO] : fields[STATE],
        .mperf = fields[MPERF],
        .tsc = fields[TSC],
        .khz = fields[FREQ],
    };
    return format->to.bytes && format->mperf.bytes && format->khz.bytes;
}

bool pstate_format_decode(const struct pstate_format *format, const unsigned char *raw,
                          size_t raw_bytes, struct pstate_record *record)
{
    record->has_from = format->from.bytes;
    return tracepoint_field_take(&format->from, raw, raw_bytes, &record->from) &&
           tracepoint_field_take(&format->to, raw, raw_bytes, &record->to) &&
           tracepoint_field_take(&format->mperf, raw, raw_bytes, &record->mperf) &&
           tracepoint_field_take(&format->tsc, raw, raw_bytes, &record->tsc) &&
           tracepoint_field_take(&format->khz, raw, raw_bytes, &record->khz);
}
