#include "attributes.h"

#include <stddef.h>

#include "percore/source/sources.h"
#include "record.h"

/* The flag `ksymbol`, which the headers before Linux 5.1 lack. The flags follow `read_format`. */
#define KSYMBOL_FLAG (UINT64_C(1) << 29)

enum {
    MOST_PRECISE_IP = 3,
};

static uint64_t *flags_of(struct perf_event_attr *attr)
{
    return (uint64_t *)((char *)attr + offsetof(struct perf_event_attr, read_format) +
                        sizeof(attr->read_format));
}

static bool is_software(const struct perf_event_attr *attr, uint64_t config)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* An event that needs a leader, as the top-down shares do, cannot be sampled. */
static bool may_be_sampled(const struct request *request, uint32_t cpu)
{
    const struct encoding *const encoding = &request->encoding;
    const struct channel *const channel = &request->channel;

    return request->source == &perf_source && channel->domain == DOMAIN_CPU && !channel->level &&
           channel->aggregation == AGGREGATE_SUM && channel->reading_of_cpu[cpu] != NO_READING &&
           encoding->pmus[0]->kind != PMU_SHARED && !encoding->leader && !perf_is_clock(encoding);
}

struct channel_list channels_to_sample(struct arena *arena, const struct tracker_context *context,
                                       uint32_t cpu)
{
    const struct schema *const schema = context->schema;
    bool *const is_shown = ARENA_NEW(arena, bool, schema->channel_count);
    struct channel_list list = {0};

    for (const struct bound_group *group = schema->groups;
         group < schema->groups + schema->group_count; group++) {
        for (size_t i = 0; i < group->event_count; i++) {
            const struct binding *const binding =
                &group->events[i].bindings[schema->machine->cpus[cpu].type];

            for (size_t j = 0; j < binding->term_count; j++)
                is_shown[binding->terms[j].channel] = true;
        }
    }
    for (uint32_t i = 0; i < schema->channel_count; i++)
        if (is_shown[i] && may_be_sampled(context->requests[i], cpu))
            *ARENA_PUSH(arena, list.channels, list.count) = i;
    return list;
}

struct perf_event_attr ring_attributes(void)
{
    return perf_attributes(&perf_dummy, MODE_USER, &(struct perf_location){0}, true);
}

/* The clock sees every mode if it may. Else idle time would look like time that was not sampled. */
struct perf_event_attr sampled_attributes(const struct tracker_context *context, uint32_t counter,
                                          const struct perf_location *location,
                                          uint32_t frequency_hz)
{
    const bool is_channel = counter != SIDE_BAND && counter != KEY_TIME_NS;
    const struct encoding *const encoding =
        is_channel ? &context->requests[counter - KEY_FIRST_CHANNEL]->encoding : &perf_dummy;
    const enum mode mode = is_channel             ? context->target->mode
                           : counter == SIDE_BAND ? MODE_USER
                                                  : MODE_ALL;
    struct perf_event_attr attr = perf_attributes(encoding, mode, location, true);

    attr.inherit_stat = false;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.sample_type = PROFILE_SAMPLE_TYPE;
    attr.sample_id_all = true;
    if (counter == SIDE_BAND) {
        attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = true;
        *flags_of(&attr) |= KSYMBOL_FLAG;
        return attr;
    }
    attr.config = is_channel ? attr.config : PERF_COUNT_SW_CPU_CLOCK;
    attr.freq = true;
    attr.sample_freq = frequency_hz;
    attr.precise_ip = encoding->pmus[0]->kind == PMU_CORE ? MOST_PRECISE_IP : 0;
    return attr;
}

bool attributes_ask_less(struct perf_event_attr *attr, enum mode run_mode)
{
    if (attr->precise_ip)
        attr->precise_ip = (attr->precise_ip - 1U) & MOST_PRECISE_IP;
    else if (*flags_of(attr) & KSYMBOL_FLAG)
        *flags_of(attr) &= ~KSYMBOL_FLAG;
    else if (is_software(attr, PERF_COUNT_SW_CPU_CLOCK) && run_mode == MODE_USER &&
             !attr->exclude_kernel)
        attr->exclude_kernel = attr->exclude_hv = true;
    else
        return false;
    return true;
}
