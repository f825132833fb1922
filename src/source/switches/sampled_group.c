#include "sampled_group.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "percore/base/number.h"

/* PERF_SAMPLE_CGROUP, which the headers before Linux 5.7 lack */
#define SAMPLE_CGROUP (UINT64_C(1) << 21)
/* A burst may cost this much, which is 0.15 % of the shortest interval. */
#define BURST_COST_NS (150 * NS_PER_US)
#define LEAST_SAMPLING_COST_NS NS_PER_US
#define SHORTEST_BURST 8

void tap_place_members(const struct perf_tap *tap, const struct schema *schema,
                       struct cpu_account *cpu, size_t *places)
{
    for (size_t member = 0; member < tap->member_count; member++) {
        const uint32_t reading = tap->readings[member];

        places[member] = 0;
        for (uint32_t i = 0; i < schema->channel_count && reading != NO_READING; i++)
            if (schema->channels[i].reading_of_cpu[cpu->number] == reading)
                places[member] = accounting_place_channel(cpu, KEY_FIRST_CHANNEL + i);
        if (places[member])
            cpu->channels[places[member] - TASK_QUANTITY_COUNT].adds_up = !tap->multiplexed;
    }
}

bool tap_list_has(const struct perf_tap_list *list, const struct perf_tap *tap)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == tap)
            return true;
    return false;
}

static void open_sampler(struct sampled_group *group, const struct rings *rings, bool is_enabled)
{
    const struct perf_tap *const tap = group->tap;
    struct perf_event_attr attr = rings_attributes(PERF_COUNT_SW_CONTEXT_SWITCHES);

    attr.sample_period = 1;
    attr.sample_type |= PERF_SAMPLE_READ | SAMPLE_CGROUP;
    attr.read_format = RECORD_READ_FORMAT;
    attr.disabled = !is_enabled;
    group->fds[SAMPLER] = -1;
    group->sample_shortfall_ns = 0;
    group->pause.has_lag = false;
    group->last[tap->member_count + SAMPLER] = 0;
    for (int attempt = 0; attempt < 2 && group->fds[CLOCK] >= 0 && group->fds[SAMPLER] < 0;
         attempt++, attr.sample_type &= ~SAMPLE_CGROUP)
        group->fds[SAMPLER] = rings_attach(rings, &attr, &tap->where, tap->fds[0]);
    if (group->fds[SAMPLER] >= 0)
        ioctl(group->fds[SAMPLER], PERF_EVENT_IOC_ID, &group->sampler_id);
}

void sampled_group_open(struct sampled_group *group, const struct rings *rings,
                        const struct perf_tap *tap, uint32_t serial, bool is_enabled)
{
    struct perf_event_attr clock = rings_attributes(PERF_COUNT_SW_CPU_CLOCK);

    *group = (struct sampled_group){tap, serial, .takes_turns = tap->multiplexed,
                                    .saw_storm = !is_enabled};
    group->places = must_have(calloc(tap->member_count, sizeof(*group->places)));
    group->last = must_have(calloc(3 * group_value_count(group), sizeof(*group->last)));
    group->burst_last = group->last + group_value_count(group);
    group->gains = group->burst_last + group_value_count(group);
    pause_init(&group->pause, tap);
    group->fds[CLOCK] = rings_attach(rings, &clock, &tap->where, tap->fds[0]);
    open_sampler(group, rings, is_enabled);
}

void sampled_group_close(const struct sampled_group *group)
{
    for (size_t i = TAP_SPARE_MEMBERS; i-- > 0;)
        if (group->fds[i] >= 0)
            close(group->fds[i]);
    free(group->places);
    free(group->last);
    pause_free(&group->pause);
}

/* What is left of a burst would later disable the sampler, so a new one takes its place. */
void sampled_group_enable(struct sampled_group *group, const struct rings *rings, bool is_enabled)
{
    if (group->fds[SAMPLER] < 0)
        return;
    if (is_enabled) {
        close(group->fds[SAMPLER]);
        open_sampler(group, rings, true);
        group->replaced_ns = clock_now_ns();
    } else {
        ioctl(group->fds[SAMPLER], PERF_EVENT_IOC_DISABLE, 0);
    }
    group->saw_storm = true;
    group->burst_left = 0;
    group->burst_last[group->tap->member_count + SAMPLER] =
        group->last[group->tap->member_count + SAMPLER];
}

void sampled_group_start_burst(struct sampled_group *group, uint64_t sample_cost_ns)
{
    const uint64_t length =
        MAX(BURST_COST_NS / MAX(sample_cost_ns, LEAST_SAMPLING_COST_NS), SHORTEST_BURST);

    /* The kernel adds the length to what is left of the last burst. */
    if (group->burst_left > length)
        return;
    ioctl(group->fds[SAMPLER], PERF_EVENT_IOC_REFRESH, length);
    group->burst_left += length;
    group->burst_start_ns = clock_now_ns();
    group->pause.has_lag = false;
}
