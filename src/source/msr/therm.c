/* A core's thermal status register, read once for all that it tells: each read is an interrupt. */
#include <string.h>

#include "device.h"

#define READOUT_IS_VALID BIT(31)
#define STATUS_REGISTER REGISTERS(INTEL(0x19c))

/* A flag's code is its mask. */
static const struct quantity quantities[] = {
    {"msrdev.temperature", "Temperature of the CPU's core", "C", 1, DOMAIN_CPU, AGGREGATE_MAX,
     .level = true, STATUS_REGISTER},
    {"msrdev.heat_limit", "1 while the core is slowed by its own heat or by PROCHOT", "", 1,
     DOMAIN_CPU, AGGREGATE_MEAN, .level = true, .code = BIT(0) | BIT(2), STATUS_REGISTER},
    {"msrdev.power_limit", "1 while a power limit holds the core below the requested clock", "", 1,
     DOMAIN_CPU, AGGREGATE_MEAN, .level = true, .code = BIT(10), STATUS_REGISTER},
};

struct readout {
    bool fresh;
    enum tap_result result;
    uint64_t bits;
};

struct statuses {
    uint32_t cpu_limit;
    struct readout *of_cpu;
};

static void *prepare(struct arena *arena, const struct source_context *setting, int *fd)
{
    const uint32_t cpu_limit = setting->machine->cpu_limit;
    const struct statuses statuses = {cpu_limit, ARENA_NEW(arena, struct readout, cpu_limit)};

    *fd = -1;
    return ARENA_COPY(arena, &statuses, 1);
}

static enum tap_result refresh(void *state)
{
    const struct statuses *const statuses = state;

    memset(statuses->of_cpu, 0, statuses->cpu_limit * sizeof(struct readout));
    return TAP_VALUE;
}

static struct availability open_tap(const struct source_context *setting, struct tap *tap)
{
    const struct availability availability = msr_open(setting, tap);

    if (availability.absence)
        return availability;
    tap->constant = msr_tjmax(tap);
    tap->is_flag = tap->quantity->code;
    return tap->constant ? availability : availability_unsupported(MSR_UNREADABLE);
}

static enum tap_result read_tap(void *state, const struct tap *tap, uint64_t *value)
{
    struct readout *const status = &((struct statuses *)state)->of_cpu[tap->cpu];

    if (!status->fresh)
        status->result = msr_read(tap, &status->bits);
    status->fresh = true;
    if (status->result != TAP_VALUE)
        return status->result;
    if (!(status->bits & READOUT_IS_VALID))
        return TAP_NOTHING;
    *value = status->bits & tap->quantity->code;
    return tap->is_flag ? TAP_VALUE : msr_decode_temperature(status->bits, tap->constant, value);
}

static const struct poller poller = {
    .interrupts = true,
    .prepare = prepare,
    .refresh = refresh,
    .open = open_tap,
    .read = read_tap,
    .unreadable = MSR_UNREADABLE,
};

const struct source therm_source = {"/dev/cpu/N/msr", QUANTITIES(quantities),
                                    .reads_each_cpu = true, .reads_all_at_once = true,
                                    POLLED_BY(poller)};
