/* Reads a core's thermal status register, once for all quantities, as each read interrupts it. */
#include <string.h>

#include "device.h"

#define READOUT_IS_VALID BIT(31)
#define STATUS_REGISTER REGISTERS(INTEL(0x19c))

/* The `code` of a flag is its mask. */
static const struct quantity quantities[] = {
    {"msrdev.temperature", "Temperature of the CPU's core", "C", 1, DOMAIN_CPU, AGGREGATE_MAX,
     .level = true, STATUS_REGISTER},
    {"msrdev.heat_limit", "1 while the core is slowed by its own heat or by PROCHOT", "", 1,
     DOMAIN_CPU, AGGREGATE_MEAN, .level = true, .code = BIT(0) | BIT(2), STATUS_REGISTER},
    {"msrdev.power_limit", "1 while a power limit holds the core below the requested clock", "", 1,
     DOMAIN_CPU, AGGREGATE_MEAN, .level = true, .code = BIT(10), STATUS_REGISTER},
};

struct readout {
    bool fresh; /* The register has been read in this round. */
    enum polled_result result;
    uint64_t bits;
};

struct readouts {
    uint32_t cpu_limit;
    struct readout *of_cpu;
};

static void *prepare(struct arena *arena, const struct source_context *context)
{
    const uint32_t cpu_limit = context->machine->cpu_limit;
    const struct readouts statuses = {cpu_limit, ARENA_NEW(arena, struct readout, cpu_limit)};

    return ARENA_COPY(arena, &statuses, 1);
}

static enum polled_result refresh(void *shared, const struct polled_file *file)
{
    const struct readouts *const statuses = shared;

    (void)file;
    memset(statuses->of_cpu, 0, statuses->cpu_limit * sizeof(struct readout));
    return POLLED_OK;
}

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    const struct availability availability = msr_open(context, value);

    if (availability.absence)
        return availability;
    value->constant = msr_tjmax(value);
    value->is_flag = value->quantity->code;
    return value->constant ? availability : availability_unsupported(MSR_UNREADABLE);
}

static enum polled_result read_value(const struct polled_value *value, uint64_t *raw)
{
    struct readout *const status = &((struct readouts *)value->shared)->of_cpu[value->cpu];

    if (!status->fresh)
        status->result = msr_read(value, &status->bits);
    status->fresh = true;
    if (status->result != POLLED_OK)
        return status->result;
    if (!(status->bits & READOUT_IS_VALID))
        return POLLED_FAILED;
    *raw = status->bits & value->quantity->code;
    return value->is_flag ? POLLED_OK : msr_decode_temperature(status->bits, value->constant, raw);
}

const struct source therm_source = {
    "/dev/cpu/N/msr",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    .reads_all_at_once = true,
    POLLER(.prepare = prepare, .refresh = refresh, .open = open_value, .read = read_value,
           .unreadable_cause = MSR_UNREADABLE),
};
