#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define MSR_TEMPERATURE_TARGET 0x1a2

static bool applies(const struct msr *msr, const struct machine *machine)
{
    return msr->vendor == machine->vendor &&
           (!msr->models || machine_is_intel_model(machine, msr->models));
}

struct availability msr_open(const struct source_context *context, struct polled_value *value)
{
    const struct msr *msr = value->quantity->detail;
    char path[32];

    if (sysroot_is_set())
        return availability_unsupported(SYSROOT_OPENS_NOTHING);
    for (; !applies(msr, context->machine); msr++)
        if (!msr->address)
            return availability_unsupported("this CPU has no register for it");
    value->detail = msr;
    value->forbidden = passive_forbids(context, value->cpu);
    snprintf(path, sizeof(path), "/dev/cpu/%u/msr", value->cpu);
    value->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (value->fd < 0 && !is_refusal(errno) && !context->machine->virtual_machine)
        return (struct availability){ABSENT_UNSUPPORTED, "there is no /dev/cpu/N/msr",
                                     REMEDY_COMMAND("sudo modprobe msr")};
    return polled_check_open(value, "this virtual machine has no /dev/cpu/N/msr",
                             "/dev/cpu/N/msr needs root");
}

static enum polled_result read_address(const struct polled_value *value, uint32_t address,
                                       uint64_t *raw)
{
    if (pread(value->fd, raw, sizeof(*raw), (off_t)address) == sizeof(*raw))
        return POLLED_OK;
    return errno == ENXIO ? POLLED_LOST : POLLED_FAILED;
}

enum polled_result msr_read(const struct polled_value *value, uint64_t *raw)
{
    const struct msr *const msr = value->detail;
    const enum polled_result result = read_address(value, msr->address, raw);

    if (value->modulus)
        *raw %= value->modulus;
    return result;
}

uint64_t msr_value(const struct polled_value *value, uint32_t address)
{
    uint64_t raw;

    return read_address(value, address, &raw) == POLLED_OK ? raw : 0;
}

uint64_t msr_tjmax(const struct polled_value *value)
{
    return msr_value(value, MSR_TEMPERATURE_TARGET) >> 16 & 0xff;
}

enum polled_result msr_decode_temperature(uint64_t status, uint64_t tjmax, uint64_t *degrees)
{
    const uint64_t below_tjmax = status >> 16 & 0x7f;

    *degrees = tjmax - below_tjmax;
    return below_tjmax <= tjmax ? POLLED_OK : POLLED_FAILED;
}
